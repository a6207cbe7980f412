//! One run, from set-up to its result.

use std::collections::BTreeSet;

use super::record::Recorder;
use super::{Control, Outputs, blank_outcome};
use crate::engine::{Outcome, Report};
use crate::input::Error;
use crate::scenario::Scenario;

/// The rounds to report: those in `report_at`, and any more that `[expect]` names.
pub(super) fn rounds_to_report(scenario: &Scenario) -> BTreeSet<u64> {
    scenario.settings.report_at.iter().copied().chain(scenario.expectations.rounds()).collect()
}

pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    let mut simulation = scenario.recipe.build(outputs.needs())?;
    let recorder = Recorder::open(outputs, scenario)?;
    let mut outcome = blank_outcome(scenario);
    let mut due = rounds_to_report(scenario).into_iter().peekable();
    loop {
        let round = simulation.round();
        if due.next_if_eq(&round).is_some() {
            outcome.reports.push(Report { round, result: simulation.result()? });
        }
        if simulation.is_finished() || round >= scenario.settings.rounds {
            break;
        }
        if control.should_stop() {
            outcome.interrupted = true;
            break;
        }
        simulation.step()?;
        control.set_done(round + 1);
    }
    (outcome.rounds, outcome.finished) = (simulation.round(), simulation.is_finished());
    outcome.result = simulation.result()?;
    if outcome.finished {
        outcome.reports.extend(due.map(|round| Report { round, result: outcome.result.clone() }));
    }
    if outputs.views {
        outcome.views = simulation.views()?;
    }
    recorder.finish(&mut simulation)?;
    Ok(outcome)
}
