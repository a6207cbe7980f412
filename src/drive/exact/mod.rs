//! The exact odds of every outcome, from the same rules that give one run.
//!
//! [`expand`] runs a round from a state once for each outcome of its draws. [`graph`] merges equal
//! states and remembers where each leads. [`flow`] pushes probability through that graph round by
//! round, expanding each state the first time that any reaches it.

mod expand;
mod flow;
mod graph;
mod results;
mod summary;

use super::shape::Shape;
use super::{Control, Outputs};
use crate::engine::{Limits, Needs, Outcome};
use crate::input::Error;
use crate::scenario::Scenario;

/// A state must say which agent is which, or equal states could not be told from unequal ones.
const NEEDS: Needs = Needs { identities: Some("exact mode"), reuse: false };

pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    let (settings, recipe) = (&scenario.settings, &scenario.recipe);
    if !settings.report_at.is_empty() {
        recipe.inputs.notes.add("exact mode has no reports by round, so `report_at` is not used");
    }
    let limits = Limits {
        rounds: settings.rounds,
        tolerance: settings.tolerance,
        max_states: settings.max_states,
        stop: &control.stop,
    };
    let simulation = recipe.build(NEEDS)?;
    let (shape, solver) = (Shape::of(&simulation), &simulation.contest().solver);
    let (odds, states) = match solver.as_ref().map(|solver| solver(limits)).transpose()?.flatten() {
        Some(odds) => (odds, None),
        None => flow::explore(recipe, simulation, limits, control)
            .map(|(odds, states)| (odds, Some(states)))?,
    };
    Ok(Outcome {
        states,
        ..summary::outcome(scenario, &shape, odds, outputs, limits.is_interrupted())
    })
}
