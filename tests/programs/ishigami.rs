//! The test function of Ishigami and Homma (1990), whose Sobol indices are known.

use serde::Deserialize;
use spinney::prelude::*;

/// sin x1 + 7 sin² x2 + 0.1 x3⁴ sin x1, in one round.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Ishigami {
    x1: f64,
    x2: f64,
    x3: f64,
    /// The most that chance adds or takes away.
    noise: f64,
}

fn y(at: Parameters<Ishigami>, chance: Res<Chance>) -> f64 {
    let noise = at.noise * (2.0 * chance.shared("noise").uniform() - 1.0);
    libm::sin(at.x1) * (1.0 + 0.1 * at.x3.powi(4)) + 7.0 * libm::sin(at.x2).powi(2) + noise
}

impl Model for Ishigami {
    const NAME: &'static str = "ishigami";
    const ROUNDS: u64 = 1;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.measure("y", y);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(Registry::default().with::<Ishigami>())
}
