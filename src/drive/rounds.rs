//! The loop that runs a simulation's rounds, and reads its result in those that are to be reported.

use std::collections::BTreeSet;

use super::Control;
use crate::base::Error;
use crate::engine::{Report, Simulation};
use crate::scenario::Scenario;

/// The rounds to report: those in `report_at`, and any more that `[expect]` names.
pub(super) fn rounds_to_report(scenario: &Scenario) -> BTreeSet<u64> {
    scenario.settings.report_at.iter().copied().chain(scenario.expectations.rounds()).collect()
}

/// Runs rounds until the model finishes, round `last` ends or an interrupt comes. `step` runs each.
/// Adds to `reports` those of `report_at` that it lacks, and returns false on an interrupt.
pub(super) fn play(
    simulation: &mut Simulation,
    last: u64,
    control: &Control,
    report_at: &BTreeSet<u64>,
    reports: &mut Vec<Report>,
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
