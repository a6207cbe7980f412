//! Spinney's command line, with elves that rest every fifth round.
//!
//! `cargo run --release --example tired_elves -- run elves --set rounds=100`

use spinney::prelude::*;

fn rest(mut elves: Each, round: Res<Round>) {
    elves.at_once(|me, ()| {
        if (me.id().get() + round.get()).is_multiple_of(5) {
            me.withdraw();
        }
    });
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().extend("elves", |plan| {
        // A quiet round no longer means the end, so the run goes on until `rounds`.
        plan.add(Stage::Propose, rest).finish_when(|| false);
    }))
}
