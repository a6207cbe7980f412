//! Swarm's heatbugs, which huddle or scatter to find the warmth that each likes.
//!
//! `cargo run --release --example heatbugs -- run heatbugs --animation bugs.gif`

use spinney::prelude::*;

parameters! {
    /// Heat spreads and fades. Then, one at a time, each bug steps nearer its ideal and warms its cell.
    struct Heatbugs {
        /// How many bugs there are.
        bugs: usize = 5000,
        /// The board's width and height. It wraps.
        side: u32 = 200,
    }
}

state! {
    #[resource]
    struct Heat(Layer<f32>);

    struct Bug {
        ideal: f32,
        output: f32,
    }
}

fn hatch(draws: &mut Draws) -> Bug {
    Bug { ideal: draws.between(10.0, 40.0) as f32, output: draws.between(5.0, 25.0) as f32 }
}

fn spread(mut heat: ResMut<Heat>, mut layers: Layers) {
    layers.diffuse(&mut heat.0, Moore(1), 0.9, 0.06);
}

fn seek_comfort(mut bugs: Each<&Bug>, mut heat: ResMut<Heat>) {
    bugs.in_turn(|me, bug| {
        let cell = me.best_cell(Moore(1), |cell| -(heat.0[cell] - bug.ideal).abs());
        me.move_to(cell);
        heat.0[cell] += bug.output;
    });
}

/// How far a bug is from its ideal, on average.
fn unhappiness(bugs: Query<(&Bug, &Position)>, heat: Res<Heat>) -> Option<f64> {
    let gaps = bugs.iter().map(|(bug, at)| f64::from((heat.0[at.cell()] - bug.ideal).abs()));
    (!bugs.is_empty()).then(|| gaps.sum::<f64>() / bugs.count() as f64)
}

impl Model for Heatbugs {
    const NAME: &'static str = "heatbugs";
    const ROUNDS: u64 = 200;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = Edges::wrap(self.side, self.side)?;
        plan.grid(Board::new(edges), Clash::Withdraw).spawn(self.bugs, hatch);
        plan.insert(Heat(Layer::new(edges, 0.0)));
        plan.add(Stage::Propose, spread).add(Stage::Move, seek_comfort);
        plan.measure("unhappiness", unhappiness).shade("heat", 0.0..=60.0, |heat: &Heat| &heat.0);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Heatbugs>())
}
