//! Ways to drive any model.

pub mod conformance;
mod control;
mod exact;
mod fields;
mod profile;
mod record;
mod sample;
mod single;
mod trace;
mod worlds;

pub(crate) use control::Control;
use fields::flatten;
pub(crate) use profile::profile_with;
pub use profile::{PlainSeconds, Profile, StageProfile, Timing, profile};
pub(crate) use record::Outputs;

use crate::engine::{Mode, Outcome};
use crate::input::Error;
use crate::scenario::Scenario;

/// Drives a scenario as its `mode` says, on the current rayon pool.
pub fn run(scenario: &Scenario) -> Result<Outcome, Error> {
    run_with(scenario, &Outputs::default(), &Control::default())
}

pub(crate) fn run_with(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    outputs.check_mode(scenario.recipe.mode)?;
    let outcome = match scenario.recipe.mode {
        Mode::Run => single::run(scenario, outputs, control),
        Mode::Sample => sample::run(scenario, outputs, control),
        Mode::Exact => exact::run(scenario, outputs, control),
    };
    outcome.map_err(|error| scenario.locate(error))
}

/// An outcome of `scenario` with nothing in it yet.
fn blank_outcome(scenario: &Scenario) -> Outcome {
    Outcome {
        model: scenario.recipe.model.name.to_owned(),
        mode: scenario.recipe.mode,
        seed: scenario.recipe.seed,
        rounds: 0,
        finished: false,
        interrupted: false,
        result: Default::default(),
        reports: Vec::new(),
        states: None,
        views: Vec::new(),
    }
}
