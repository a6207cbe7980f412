//! Elves spread over a plane with no edge, until each has room.
//!
//! The rules are `propose`, `resolve_clashes`, `move_agents` and `rotate`, and the finishing
//! condition is `settled`.

mod report;
mod rules;
mod start;

use bevy_ecs::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::engine::{Model, Plan, Stage};
use crate::grid::{Board, Clash, Direction, Edges, Meanings, move_agents, resolve_clashes};
use crate::input::InputPath;

/// Elves spread over a plane with no edge, until each has room.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Elves {
    /// A file with `#` for an elf and `.` for ground, or a PNG with black and white.
    map: Option<InputPath>,
    /// The same, written out in the scenario.
    grid: Option<String>,
    /// A map drawn from the seed.
    random: Option<start::RandomMap>,
    /// What else stands for `elf` and `ground`, as symbols or as a list of a PNG's colours.
    legend: Option<Meanings>,
    /// How many pixels of a PNG make the side of a cell.
    #[schemars(range(min = 1))]
    cell_pixels: Option<u32>,
    /// The directions that elves try in round 1, each once.
    #[serde(default = "north_south_west_east")]
    order: [Direction; 4],
}

fn north_south_west_east() -> [Direction; 4] {
    Direction::ALL
}

/// Marks an elf.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Elf;

/// The directions that elves try in this round, first to last.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order(pub [Direction; 4]);

impl Order {
    fn check(self) -> Result<(), Error> {
        if Direction::ALL.iter().all(|direction| self.0.contains(direction)) {
            return Ok(());
        }
        Err(Error::param("order", "`order` names a direction twice")
            .help("list north, south, west and east once each"))
    }
}

impl Model for Elves {
    const NAME: &'static str = "elves";
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[&["map", "grid", "random"]];
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("elves", include_str!("elves.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        Order(self.order).check()?;
        plan.grid(Board::new(Edges::GROW), Clash::Withdraw);
        plan.insert(Order(self.order)).insert(rules::SettledRound(None));
        plan.state::<Elf>().state::<Order>().state::<rules::SettledRound>();
        start::add(self, plan)?;

        plan.add(Stage::Propose, rules::propose)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents)
            .add(Stage::Rotate, rules::rotate)
            .finish_when(rules::settled);

        report::add(plan);
        Ok(())
    }
}
