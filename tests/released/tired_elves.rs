//! Spinney's command line, with elves that rest every fifth round.
//!
//! `cargo run --release --example tired_elves -- run elves --set rounds=100`

use spinney::prelude::*;

fn rest(mut elves: Query<(&AgentId, &mut Proposal)>, round: Res<Round>) {
    for (id, mut proposal) in &mut elves {
        if (id.get() + round.get()).is_multiple_of(5) {
            proposal.withdraw();
        }
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().extend("elves", |plan| {
        // A quiet round no longer means the end, so the run goes on until `rounds`.
        plan.add(Stage::Propose, rest).finish_when(|| false);
    }))
}
