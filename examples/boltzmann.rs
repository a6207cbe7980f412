//! Boltzmann's wealth model, in which inequality grows out of random gifts.
//!
//! `cargo run --release --example boltzmann -- run boltzmann --report wealth.html`

use spinney::prelude::*;

parameters! {
    /// One at a time, each agent takes a step, and gives a coin to another on its cell.
    struct Market {
        /// How many agents there are. Each starts with one coin.
        agents: usize = 20_000,
        /// Its width and height. It wraps.
        side: u32 = 100,
    }
}

state! { struct Coins(u32); }

fn step_and_give(mut all: Each<&mut Coins>) {
    all.in_turn(|me, coins| {
        let cell = me.random_cell(Moore(1)).unwrap_or(me.cell());
        me.move_to(cell);
        if coins.0 > 0
            && let Some(other) = me.near(Here).pick()
        {
            coins.0 -= 1;
            me.get_mut(other).0 += 1;
        }
    });
}

/// 0 if all are as rich, and near 1 if one has everything.
fn gini(all: Query<&Coins>) -> f64 {
    let mut coins: Vec<u32> = all.iter().map(|coins| coins.0).collect();
    coins.sort_unstable();
    let count = coins.len().max(1) as f64;
    let gaps = (1..).zip(coins).map(|(rank, own)| (f64::from(2 * rank - 1) - count) * own as f64);
    gaps.sum::<f64>() / (count * count)
}

impl Model for Market {
    const NAME: &'static str = "boltzmann";
    const ROUNDS: u64 = 100;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.grid(Board::new(Edges::wrap(self.side, self.side)?), Clash::Share);
        plan.spawn(self.agents, |_| Coins(1)).add(Stage::Move, step_and_give).measure("gini", gini);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Market>())
}
