//! Spinney's command line, with a fence post on every eighth cell each way that elves keep off.
//!
//! `cargo run --release --example fenced_elves -- run elves --set rounds=100`

use spinney::prelude::*;

fn keep_off_posts(mut elves: Masks) -> Result {
    elves.withdraw_onto(rule!(|near| near.columns(8, 0) & near.rows(8, 0)))
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().extend("elves", |plan| {
        // A quiet round no longer means the end, so the run goes on until `rounds`.
        plan.add(Stage::Propose, keep_off_posts).finish_when(|| false);
    }))
}
