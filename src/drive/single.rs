//! One run, from set-up to its result.

use std::collections::BTreeSet;

use super::fields::Shape;
use super::record::Recorder;
use super::{Control, Outputs, blank_outcome};
use crate::engine::{Outcome, Report, Simulation};
use crate::input::Error;
use crate::scenario::Scenario;

/// The rounds to report: those in `report_at`, and any more that `[expect]` names.
pub(super) fn rounds_to_report(scenario: &Scenario) -> BTreeSet<u64> {
    scenario.settings.report_at.iter().copied().chain(scenario.expectations.rounds()).collect()
}

/// Runs rounds until the model finishes, round `last` ends or an interrupt comes. `step` runs each.
/// Adds to `reports` those of `report_at` that it lacks, and returns false on an interrupt.
pub(super) fn play(
    simulation: &mut Simulation,
    (last, control): (u64, &Control),
    (report_at, reports): (&BTreeSet<u64>, &mut Vec<Report>),
    mut step: impl FnMut(&mut Simulation, &[Report]) -> Result<(), Error>,
) -> Result<bool, Error> {
    let first = reports.last().map_or(0, |report| report.round + 1).max(simulation.round());
    let mut due = report_at.range(first..).copied().peekable();
    loop {
        let round = simulation.round();
        while let Some(round) = due.next_if(|&due| due == round || simulation.is_finished()) {
            reports.push(Report { round, result: simulation.result()? });
        }
        if simulation.is_finished() || round >= last {
            return Ok(true);
        }
        if control.should_stop() {
            return Ok(false);
        }
        step(simulation, reports)?;
    }
}

pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    let mut simulation = scenario.recipe.build(outputs.needs())?;
    let recorder = Recorder::open(outputs, scenario)?;
    let mut outcome = blank_outcome(scenario);
    let step = |simulation: &mut Simulation, _: &[Report]| {
        control.set_done(simulation.round());
        simulation.step()
    };
    let reports = (&rounds_to_report(scenario), &mut outcome.reports);
    outcome.interrupted =
        !play(&mut simulation, (scenario.settings.rounds, control), reports, step)?;
    (outcome.rounds, outcome.finished) = (simulation.round(), simulation.is_finished());
    outcome.result = simulation.result()?;
    if outputs.views {
        outcome.views = Shape::of(&simulation).views(Some(outcome.rounds as f64), &outcome.result);
        outcome.views.extend(simulation.views()?);
    }
    recorder.finish(&mut simulation)?;
    Ok(outcome)
}
