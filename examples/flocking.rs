//! Flocking: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example flocking -- run flocking --animation birds.gif`

use spinney::prelude::*;

parameters! {
    /// One at a time, birds steer towards those that they see, away from the closest, and with their heading.
    struct Sky {
        /// How many birds there are.
        birds: usize = 400,
        /// Its width and height. It wraps.
        side: f64 = 150.0,
        /// How far a bird sees.
        sight: f64 = 15.0,
    }
}

const COHESION: f64 = 0.03;
const SEPARATION: f64 = 0.015;
const MATCHING: f64 = 0.05;

fn hatch(mut birds: Each) {
    birds.by_id(|me, ()| {
        let heading = dvec2(me.between(-1.0, 1.0), me.between(-1.0, 1.0));
        me.turn(heading);
    });
}

fn fly(mut birds: Each, sky: Parameters<Sky>) {
    birds.in_turn(|me, ()| {
        let (mut seen, mut pull) = (0.0, DVec2::ZERO);
        me.near(sky.sight).for_each(|other| {
            let shyness = if other.offset.length_squared() < 1.0 { SEPARATION } else { 0.0 };
            pull += (COHESION - shyness) * other.offset + MATCHING * other.heading;
            seen += 1.0;
        });
        me.turn((me.heading() + pull / f64::max(seen, 1.0)).normalize_or_zero());
        me.move_to(me.place() + me.heading());
    });
}

/// The length of the mean heading.
fn alignment(birds: Query<&Point>) -> f64 {
    let sum: DVec2 = birds.iter().map(Point::heading).sum();
    sum.length() / birds.count().max(1) as f64
}

impl Model for Sky {
    const NAME: &'static str = "flocking";
    const ROUNDS: u64 = 100;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.space(Region::wrap(self.side, self.side)?).spawn(self.birds, |_| ()).setup(hatch);
        plan.add(Stage::Move, fly).measure("alignment", alignment);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Sky>())
}
