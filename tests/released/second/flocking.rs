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
        #[schemars(range(min = 0))]
        sight: f64 = 15.0,
    }
}

const COHESION: f64 = 0.03;
const SEPARATION: f64 = 0.015;
const MATCHING: f64 = 0.05;

fn hatch(mut space: Space, sky: Parameters<Sky>, chance: Res<Chance>) -> Result {
    let any_way =
        |draws: &mut Draws| (dvec2(draws.between(-1.0, 1.0), draws.between(-1.0, 1.0)), ());
    Ok(space.scatter(sky.birds, &mut chance.shared("start"), any_way)?)
}

fn fly(
    birds: InTurn<(Entity, &Point)>,
    mut space: Space,
    sky: Parameters<Sky>,
    chance: Res<Chance>,
) -> Result {
    for (bird, point) in birds.shuffled(&mut chance.shared("order")) {
        let seen = space.agents_near(bird, sky.sight);
        let (count, mut pull) = (seen.len().max(1), DVec2::ZERO);
        for other in seen {
            let is_close = other.offset.length_squared() < 1.0;
            pull += if is_close { COHESION - SEPARATION } else { COHESION } * other.offset
                + MATCHING * other.heading;
        }
        let heading = (point.heading() + pull / count as f64).normalize_or_zero();
        space.turn(bird, heading)?;
        space.relocate(bird, point.place() + heading)?;
    }
    Ok(())
}

/// The length of the mean heading. A sum of decimals depends on its order, so it goes by id.
fn alignment(birds: Query<(&AgentId, &Point)>) -> f64 {
    let sum: DVec2 = birds.iter().sort::<&AgentId>().map(|(_, point)| point.heading()).sum();
    sum.length() / birds.count().max(1) as f64
}

impl Model for Sky {
    const NAME: &'static str = "flocking";
    const ROUNDS: u64 = 100;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.space(Region::wrap(self.side, self.side)?).setup(hatch).add(Stage::Move, fly);
        plan.measure("alignment", alignment);
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Sky>())
}
