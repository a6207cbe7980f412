//! The odds of the result as it stands after each round in `report_at`.
//!
//! They come from a pass of their own, so that asking for them leaves the result as it is.

use std::collections::BTreeSet;

use super::expand::Expander;
use super::graph::Kind;
use super::results::Results;
use super::summary;
use super::world::{KeyedWorld, Keys};
use crate::base::{DoubleDouble, Error};
use crate::drive::Control;
use crate::engine::{Limits, Report, RunSpec, Stepper};

/// Adds a report for each round that is `due`, as far as the limits let it go.
pub(super) fn add(
    (due, reports): (&BTreeSet<u64>, &mut Vec<Report>),
    spec: &RunSpec,
    (world, keys): (KeyedWorld, Keys),
    limits: Limits,
    control: &Control,
) -> Result<(), Error> {
    let mut finished = Results::new(world.simulation.results_read_the_round());
    let (expander, mut graph) = Expander::new(spec, (world, keys), limits, None)?;
    let (mut running, mut stepper) = (graph.first_distribution(), Stepper::default());
    let (mut round, mut unresolved) = (0, DoubleDouble::ONE);
    reports.clear();
    for &due in due {
        while round < due && unresolved.get() > limits.tolerance {
            if round == limits.rounds {
                return Ok(());
            }
            expander.expand_all(&mut graph, &running, round, control)?;
            if limits.is_interrupted() {
                return Ok(());
            }
            running = stepper.step(&running, graph.len(), |state| graph.successors(state));
            let ended = running
                .extract_if(.., |&mut (state, _)| graph.kinds[state as usize] == Kind::Finished);
            ended.for_each(|(state, weight)| finished.reach(state, weight));
            (round, unresolved) = (round + 1, running.iter().map(|&(_, weight)| weight).sum());
            finished.end_round(&graph, &expander, round)?;
        }
        finished.settle(&graph, &expander, round)?;
        let mut all = finished.clone();
        running.iter().for_each(|&(state, weight)| all.reach(state, weight));
        all.settle(&graph, &expander, round)?;
        reports.push(Report { round: due, result: summary::report(all.by_field(), unresolved) });
    }
    Ok(())
}
