//! Whether cost follows the work where agents crowd: `cargo bench --bench crowds`.
//!
//! Each case runs at two sizes. A cost that grew with the square of the size would show as ten
//! times as much for an agent.

mod common;

use common::seconds;
use spinney::prelude::*;

parameters! {
    /// One round of a case.
    struct Crowd {
        /// Which case it is.
        case: String = String::new(),
        /// How many agents it has.
        agents: usize = 0,
    }
}

fn jump(mut all: Each) {
    all.in_turn(|me, ()| {
        if let Some(cell) = me.free_cell(Anywhere) {
            me.move_to(cell);
        }
    });
}

fn shed_leaves(mut all: Each) {
    all.in_turn(|me, ()| {
        if me.id().get() > 0 {
            me.die();
        }
    });
}

/// They are one to a unit of area.
fn gather(mut all: Each, crowd: Parameters<Crowd>) {
    let side = (crowd.agents as f64).sqrt();
    all.at_once(|me, ()| {
        let place = dvec2(me.between(0.0, side), me.between(0.0, side));
        me.propose(place);
    });
}

fn lonely(mut all: EachView) -> usize {
    all.count(|me, ()| me.near(1.0).count() == 0)
}

impl Model for Crowd {
    const NAME: &'static str = "crowd";
    const ROUNDS: u64 = 1;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let agents = self.agents;
        match self.case.as_str() {
            "full_board" => plan
                .grid(Board::new(Edges::wrap(100, agents as u32 / 99)?), Clash::Withdraw)
                .spawn(agents, |_| ())
                .add(Stage::Move, jump),
            "hub" => plan
                .network(Graph::listed(agents + 1, (1..=agents).map(|leaf| (0, leaf, 1.0)))?)
                .add(Stage::Move, shed_leaves),
            _ => plan
                .space(Region::walls(1e6, 1e6)?)
                .spawn(agents, |_| ())
                .add(Stage::Propose, gather)
                .result("lonely", lonely),
        };
        Ok(())
    }
}

fn main() -> Result {
    let registry = Registry::default().with::<Crowd>();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    println!("case          agents       ms  ns an agent");
    for (case, most) in [("full_board", 99_000), ("hub", 300_000), ("corner", 100_000)] {
        for agents in [most / 10, most] {
            let overrides: [&str; 2] = [&format!("case={case}"), &format!("agents={agents}")];
            let scenario = Scenario::open(&registry, "crowd", &overrides)?;
            let run = |_| seconds(|| _ = pool.install(|| spinney::run(&scenario)).unwrap());
            let best = (0..5).map(run).fold(f64::INFINITY, f64::min);
            println!(
                "{case:10} {agents:9} {:8.1} {:12.0}",
                1e3 * best,
                1e9 * best / f64::from(agents)
            );
        }
    }
    Ok(())
}
