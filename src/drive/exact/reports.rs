//! The odds of the result as it stands after each round in `report_at`.
//!
//! This pass comes after the one that finds the result, so that asking for reports cannot change
//! the result.

use std::collections::BTreeSet;

use super::chain::{Chain, Kind};
use super::expand::Expander;
use super::results::Results;
use super::summary;
use crate::base::{DoubleDouble, Error};
use crate::drive::Control;
use crate::engine::{Report, Stepper};

/// Makes the reports that are `due`. If a round cannot be reached, it warns and leaves the later
/// ones out.
pub(super) fn by_round(
    due: &BTreeSet<u64>,
    chain: &mut Chain,
    expander: &Expander,
    control: &Control,
) -> Result<Vec<Report>, Error> {
    let mut reports = Vec::new();
    match (add(due, &mut reports, chain, expander, control), due.iter().nth(reports.len())) {
        (Err(error), _) if error.is_transient() || expander.keys.mended_after(&error).is_some() => {
            return Err(error);
        }
        (Err(error), Some(round)) => expander
            .spec
            .inputs
            .notes
            .add(format!("warning: there is no report from round {round} on: {}", error.message())),
        _ => {}
    }
    Ok(reports)
}

/// Adds a report for each round that is `due`, as far as the limits let it go.
fn add(
    due: &BTreeSet<u64>,
    reports: &mut Vec<Report>,
    chain: &mut Chain,
    expander: &Expander,
    control: &Control,
) -> Result<(), Error> {
    let by_round = expander.with_world(|world| Ok(world.simulation.results_read_the_round()))?;
    let mut finished = Results::new(by_round);
    let limits = expander.limits;
    let mut running = chain.first_distribution();
    let mut stepper = Stepper::default();
    let mut round = 0;
    let mut unresolved = DoubleDouble::ONE;
    for &due in due {
        while round < due && unresolved.get() > limits.tolerance {
            if round == limits.rounds {
                return Ok(());
            }
            expander.expand_all(chain, &running, round, control)?;
            if limits.is_interrupted() {
                return Ok(());
            }
            running = stepper.step(&running, chain.len(), |state| chain.successors(state));
            let ended = running
                .extract_if(.., |&mut (state, _)| chain.kinds[state as usize] == Kind::Finished);
            ended.for_each(|(state, weight)| finished.reach(state, weight));
            round += 1;
            unresolved = running.iter().map(|&(_, weight)| weight).sum();
            finished.end_round(chain, expander, round)?;
        }
        finished.settle(chain, expander, round)?;
        let mut all = finished.clone();
        running.iter().for_each(|&(state, weight)| all.reach(state, weight));
        all.settle(chain, expander, round)?;
        reports.push(Report { round: due, result: summary::report(all.by_field(), unresolved) });
    }
    Ok(())
}
