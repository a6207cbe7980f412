//! How a rule for one agent scales with agents and threads: `cargo bench --bench agents`.

mod common;

use common::control_speed_up;
use spinney::prelude::*;

parameters! {
    /// Walkers on a board that wraps and is a quarter full.
    struct Walk {
        /// How many there are.
        agents: usize = 0,
    }
}

/// Each walker steps at random, the likelier the more neighbours it has.
fn fidget(mut all: Each) {
    all.at_once(|me, ()| {
        let company = me.near(Moore(2)).count();
        if me.flip((company + 1) as f64 / 25.0) {
            let step = Direction::ALL[me.below(4)].step();
            me.propose(me.cell() + step);
        }
    });
}

impl Model for Walk {
    const NAME: &'static str = "walk";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let side = (4 * self.agents).isqrt() as u32;
        plan.grid(Board::new(Edges::wrap(side, side)?), Clash::Random);
        plan.spawn(self.agents, |_| ()).add(Stage::Propose, fidget);
        Ok(())
    }
}

fn main() -> Result {
    let (cases, mut best) =
        ([(10_000, 1), (1_000_000, 1), (1_000_000, 2)], [[f64::INFINITY; 3]; 3]);
    for (case, (agents, threads)) in cases.into_iter().enumerate().cycle().take(3 * cases.len()) {
        let overrides = [&format!("agents={agents}"), "rounds=10"];
        let scenario = Scenario::open(&Registry::default().with::<Walk>(), "walk", &overrides)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let profile = pool.install(|| spinney::profile(&scenario, 1))?;
        for (best, stage) in best[case].iter_mut().zip(&profile.stages) {
            *best = best.min(stage.total.nanoseconds_per_agent_round);
        }
    }
    println!("   agents threads  propose  resolve     move  (ns an agent a round)");
    for ((agents, threads), [propose, resolve, step]) in cases.into_iter().zip(best) {
        println!("{agents:9} {threads:7} {propose:8.1} {resolve:8.1} {step:8.1}");
    }
    let (own, control) = (best[1][0] / best[2][0], control_speed_up());
    println!(
        "propose's speed-up {own:.2}, or {:.0}% of the control's {control:.2}",
        100.0 * own / control
    );
    Ok(())
}
