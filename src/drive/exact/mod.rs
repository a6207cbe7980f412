//! The exact odds of every outcome.

mod summary;

use super::{Control, Outputs};
use crate::engine::{Limits, Needs, Outcome};
use crate::input::Error;
use crate::scenario::Scenario;

pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    let settings = &scenario.settings;
    let limits = Limits {
        rounds: settings.rounds,
        tolerance: settings.tolerance,
        max_states: settings.max_states,
        stop: &control.stop,
    };
    let simulation = scenario.recipe.build(Needs::default())?;
    let Some(solver) = &simulation.contest().solver else {
        return Err(Error::input("only plain dice can be solved exactly").about("mode"));
    };
    let odds = solver(limits)?;
    Ok(summary::outcome(scenario, &simulation, odds, outputs, limits.is_interrupted()))
}
