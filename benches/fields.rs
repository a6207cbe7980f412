//! How rules over a layer of numbers scale with cells and threads: `cargo bench --bench fields`.

mod common;

use common::control_speed_up;
use spinney::prelude::*;

parameters! {
    /// Two fields that act on each other, and one that only diffuses.
    struct Fields {
        /// Their width and height.
        side: u32 = 0,
        /// Whether they wrap, or have walls.
        wraps: bool = true,
    }
}

#[derive(Resource)]
struct Amounts([Layer<f32>; 3]);

fn diffuse(mut amounts: ResMut<Amounts>, mut layers: Layers) {
    layers.diffuse(&mut amounts.0[0], Moore(1), 0.9, 0.001);
}

/// One half of Gray and Scott's reaction.
fn react(mut amounts: ResMut<Amounts>, mut layers: Layers) {
    let [_, food, catalyst] = &mut amounts.0;
    layers.recompute(food, |near| {
        let (own, other) = (near.here(), near.of(catalyst));
        own + 0.2 * (near.sum(VonNeumann(1)) - 4.0 * own) - own * other * other + 0.04 * (1.0 - own)
    });
}

/// A wider neighbourhood.
fn blur(mut amounts: ResMut<Amounts>, mut layers: Layers) {
    layers.recompute(&mut amounts.0[2], |near| (near.here() + near.sum(Moore(2))) / 25.0);
}

impl Model for Fields {
    const NAME: &'static str = "fields";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = if self.wraps { Edges::wrap } else { Edges::walls }(self.side, self.side)?;
        plan.insert(Amounts([1.0, 0.5, 0.25].map(|fill| Layer::new(edges, fill))));
        plan.add(Stage::Propose, diffuse).add(Stage::Resolve, react).add(Stage::Move, blur);
        Ok(())
    }
}

fn main() -> Result {
    let cases = [(256, true, 1), (256, false, 1), (4096, true, 1), (4096, true, 2)];
    let mut best = [[f64::INFINITY; 3]; 4];
    for (case, (side, wraps, threads)) in
        cases.into_iter().enumerate().cycle().take(5 * cases.len())
    {
        let overrides = [&format!("side={side}"), &format!("wraps={wraps}"), "rounds=20"];
        let scenario = Scenario::open(&Registry::default().with::<Fields>(), "fields", &overrides)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let profile = pool.install(|| spinney::profile(&scenario, 1))?;
        for (best, stage) in best[case].iter_mut().zip(&profile.stages) {
            *best = best.min(stage.total.median_seconds * 1e9 / f64::from(side * side));
        }
    }
    println!(" side wraps threads  diffuse    react     blur  (ns a cell a round)");
    for ((side, wraps, threads), [diffuse, react, blur]) in cases.into_iter().zip(best) {
        println!("{side:5} {wraps:5} {threads:7} {diffuse:8.3} {react:8.3} {blur:8.3}");
    }
    let (own, control) = (best[2][0] / best[3][0], control_speed_up());
    println!(
        "diffusion's speed-up {own:.2}, or {:.0}% of the control's {control:.2}",
        100.0 * own / control
    );
    Ok(())
}
