//! Schelling's segregation: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example schelling -- run schelling --animation schelling.gif`

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// One at a time, agents with too few of their own group nearby jump to a random empty cell.
    struct Town {
        /// Its width and height.
        side: u32 = 100,
        /// How many agents there are, in two equal groups.
        agents: usize = 8000,
        /// How many cells away an agent looks, diagonals included.
        radius: u16 = 2,
        /// How many of its own group an agent wants to see.
        wanted: u32 = 8,
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Red;

#[derive(Component, Serialize, Deserialize)]
struct Blue;

type Agent = (Entity, &'static Position, Has<Blue>);

fn is_content(town: &Town, board: &Board, position: &Position, is_blue: bool) -> bool {
    let own = [board.kind::<Red>(), board.kind::<Blue>()][usize::from(is_blue)];
    own.count_near(position.cell(), Neighbourhood::Moore(town.radius)) >= town.wanted
}

fn settle(mut grid: Grid, town: Parameters<Town>, chance: Res<Chance>) -> Result {
    grid.scatter(town.agents.div_ceil(2), &mut chance.shared("red"), |_| Red)?;
    Ok(grid.scatter(town.agents / 2, &mut chance.shared("blue"), |_| Blue)?)
}

fn jump(all: InTurn<Agent>, mut grid: Grid, town: Parameters<Town>, lot: Res<Chance>) -> Result {
    let mut draws = lot.shared("moves");
    for (agent, position, is_blue) in all.shuffled(&mut draws) {
        if !is_content(&town, &grid, position, is_blue)
            && let Some(cell) = grid.random_free_cell(&mut draws)
        {
            grid.relocate(agent, cell)?;
        }
    }
    Ok(())
}

fn content(all: Query<Agent>, board: Res<Board>, town: Parameters<Town>) -> usize {
    all.iter().filter(|&(_, at, is_blue)| is_content(&town, &board, at, is_blue)).count()
}

impl Model for Town {
    const NAME: &'static str = "schelling";
    const ROUNDS: u64 = 20;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.grid(Board::new(Edges::walls(self.side, self.side)?), Clash::Withdraw);
        plan.state::<Red>().kind::<Red>().state::<Blue>().kind::<Blue>();
        plan.setup(settle).add(Stage::Move, jump).measure("content", content);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Town>())
}
