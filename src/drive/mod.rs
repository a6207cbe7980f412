//! Ways to drive any model. Start at `single.rs`, which runs one from set-up to its result.
//!
//! | Room | Its job |
//! |---|---|
//! | `single.rs` | One run |
//! | `rounds.rs`, `outputs.rs`, `record.rs` | The loop over rounds, the outputs that are wanted, and their recorder |
//! | `checkpoint/` | Saving that run (`save.rs`) and taking it up again |
//! | `replicates/` | One run after another, from remembered transitions where it can |
//! | `sample/`, `statistics/` | Many replicates, summed up |
//! | `exact/` | The odds of every outcome, and best play (`best/`) |
//! | `sweep/` | Many runs over a design, kept in a folder |
//! | `profile/` | What each system costs |
//! | `conformance.rs`, `audit.rs` | Whether a model gives the same bytes however it is run |
//! | `inspect.rs` | What a caller can see of a simulation between rounds |
//!
//! The other files are small helpers that the drivers share.

mod audit;
mod checkpoint;
pub mod conformance;
mod control;
mod exact;
mod in_order;
mod inspect;
mod keying;
mod outputs;
mod profile;
mod record;
mod replicates;
mod result_shape;
mod rounds;
mod same_rules;
mod sample;
mod single;
mod statistics;
pub(crate) mod sweep;
mod worlds;

pub(crate) use self::checkpoint::Checkpoint;
pub(crate) use self::control::Control;
pub(crate) use self::outputs::Outputs;
pub(crate) use self::profile::{Baseline, Change, profile_with};
pub use self::profile::{PlainSeconds, Profile, StageProfile, Timing, profile};
pub(crate) use self::single::views_of;

use self::exact::best::{self, Findings};
use crate::base::Error;
use crate::engine::{Mode, Needs, Outcome, Simulation};
use crate::output::{Chart, OutputFile, Page};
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
    run_from(scenario, outputs, control, None)
}

pub(crate) fn run_from(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
    checkpoint: Option<Checkpoint>,
) -> Result<Outcome, Error> {
    outputs.check_flags(scenario.spec.mode)?;
    let outputs = &Outputs { views: outputs.views || outputs.report.is_some(), ..outputs.clone() };
    let drive = || {
        let (ready, findings) = best::prepare_and_report(scenario, outputs, control)?;
        let many = match scenario.spec.mode {
            Mode::Run => return single::run(&ready, findings, outputs, control, checkpoint),
            Mode::Sample => sample::run,
            Mode::Exact => |scenario: &_, outputs: &_, control: &_| {
                Ok((exact::run(scenario, outputs, control)?, Vec::new()))
            },
        };
        with_report(scenario, outputs, || {
            let (mut outcome, charts) = many(&ready, outputs, control)?;
            add_findings(&mut outcome, findings);
            Ok((outcome, charts))
        })
    };
    drive().map_err(|error| scenario.locate(error))
}

impl Scenario {
    /// Builds one run of the model, set up and ready for its first [`step`](Simulation::step).
    pub fn simulation(&self) -> Result<Simulation, Error> {
        self.simulation_with(&Control::default())
    }

    pub(crate) fn simulation_with(&self, control: &Control) -> Result<Simulation, Error> {
        let needs = Needs { identities: Some("the caller"), reuse: false };
        let ready = best::prepare(self, control);
        ready.and_then(|ready| ready.spec.build(needs)).map_err(|error| self.locate(error))
    }
}

/// Puts what is known of best play before the other views.
fn add_findings(outcome: &mut Outcome, findings: Option<Findings>) {
    if let Some((best_play, views)) = findings {
        outcome.best_play = Some(best_play);
        outcome.views.splice(..0, views);
    }
}

/// Drives many runs, and writes their report if one is wanted.
fn with_report(
    scenario: &Scenario,
    outputs: &Outputs,
    drive: impl FnOnce() -> Result<(Outcome, Vec<Chart>), Error>,
) -> Result<Outcome, Error> {
    let Some(path) = &outputs.report else {
        outputs.check_files(scenario)?;
        return Ok(drive()?.0);
    };
    // Only a model that has been built has read its inputs.
    scenario.spec.build(Needs::default())?;
    outputs.check_files(scenario)?;
    let file = OutputFile::create(path)?;
    let (outcome, charts) = drive()?;
    let page = Page::of_outcome(&outcome, None, &charts)?;
    file.put(page.finish(&scenario.spelt_out()).as_bytes()).map(|()| outcome)
}

/// An outcome of `scenario` with nothing in it yet.
fn blank_outcome(scenario: &Scenario) -> Outcome {
    Outcome {
        model: scenario.spec.model.name.to_owned(),
        mode: scenario.spec.mode,
        seed: scenario.spec.seed,
        rounds: 0,
        finished: false,
        interrupted: false,
        result: Default::default(),
        reports: Vec::new(),
        best_play: None,
        states: None,
        is_open_ended: false,
        views: Vec::new(),
        first_views: Vec::new(),
        drawing: None,
    }
}
