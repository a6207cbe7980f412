//! The sea cucumbers of Advent of Code 2021, day 25: two herds on a sea floor that wraps.
//!
//! `cargo run --release --example cucumbers -- run cucumbers --set map=scenarios/inputs/herds.txt`

use serde::{Deserialize, Serialize};
use spinney::grid::Moved;
use spinney::prelude::*;

/// Every `>` with a free cell ahead steps east, and then every `v` south, until none can.
#[derive(Deserialize, JsonSchema)]
struct Cucumbers {
    /// A file of `>`, `v` and `.`.
    map: InputPath,
}

#[derive(Component, Default, Serialize, Deserialize)]
struct Eastbound;

#[derive(Component, Default, Serialize, Deserialize)]
struct Southbound;

/// The first round in which none moved.
#[derive(Resource, Serialize, Deserialize)]
struct SettledRound(Option<u64>);

fn step_east(mut herd: Masks<Eastbound>) -> Result {
    herd.propose(rule!(|near| Steps::towards(Direction::East, near.all())))
}

fn step_south(mut herd: Masks<Southbound>) -> Result {
    herd.propose(rule!(|near| Steps::towards(Direction::South, near.all())))
}

fn settled(moved: Res<Moved>, round: Res<Round>, mut settled: ResMut<SettledRound>) -> bool {
    settled.0 = (moved.count() == 0).then_some(round.get());
    settled.0.is_some()
}

impl Model for Cucumbers {
    const NAME: &'static str = "cucumbers";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let [east, south] = plan.read_map("map", &self.map, *b">v", Edges::wrap)?;
        plan.grid(Board::new(east.edges()), Clash::Withdraw);
        plan.place::<Eastbound>(east).place::<Southbound>(south);
        // Resolving withdraws each step onto a cell that is taken.
        plan.add(Stage::Propose, step_east)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
        plan.add(Stage::Move, step_south)
            .add(Stage::Move, resolve_clashes)
            .add(Stage::Move, move_agents);
        plan.insert(SettledRound(None)).state::<SettledRound>().finish_when(settled);
        plan.result("settled_round", |settled: Res<SettledRound>| settled.0);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Cucumbers>())
}
