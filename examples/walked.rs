//! An observer that measures how far each elf has walked. It only reads, so the kernels still run.
//!
//! `cargo run --release --example walked -- run elves --agents walked.csv`

use spinney::prelude::*;

state! {
    #[derive(Default)]
    struct Walked {
        last_seen: Option<IVec2>,
        steps: u64,
    }
}

fn measure(mut elves: Query<(&Position, &mut Walked)>) {
    for (position, mut walked) in &mut elves {
        let before = walked.last_seen.replace(position.cell());
        walked.steps += u64::from(before.is_some_and(|cell| cell != position.cell()));
    }
}

fn total_steps(elves: Query<&Walked>) -> u64 {
    elves.iter().map(|walked| walked.steps).sum()
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().extend("elves", |plan| {
        plan.attach::<Walked>();
        plan.setup(measure).add(Stage::Observe, measure);
        plan.measure("total_steps", total_steps);
        plan.column("steps", |walked: &Walked| walked.steps);
    }))
}
