//! Schelling's segregation: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example schelling -- run schelling --animation schelling.gif`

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
        #[schemars(extend("changeable" = true))]
        wanted: usize = 8,
    }
}

state! {
    #[kind] struct Red;
    #[kind] struct Blue;
}

fn jump(mut all: Each, town: Parameters<Town>) {
    all.in_turn(|me, ()| {
        if me.near(Moore(town.radius)).alike().count() < town.wanted
            && let Some(cell) = me.free_cell(Anywhere)
        {
            me.move_to(cell);
        }
    });
}

fn content(mut all: EachView, town: Parameters<Town>) -> usize {
    all.count(|me, ()| me.near(Moore(town.radius)).alike().count() >= town.wanted)
}

impl Model for Town {
    const NAME: &'static str = "schelling";
    const ROUNDS: u64 = 20;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.grid(Board::new(Edges::walls(self.side, self.side)?), Clash::Withdraw);
        plan.spawn(self.agents.div_ceil(2), |_| Red).spawn(self.agents / 2, |_| Blue);
        plan.add(Stage::Move, jump).measure("content", content);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Town>())
}
