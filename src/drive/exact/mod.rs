//! The exact odds of every outcome, from the same rules that give one run.
//!
//! [`expand`] runs a round from a state once for each outcome of its draws. [`graph`] merges equal
//! states and remembers where each leads. [`flow`] pushes probability through that graph round by
//! round, expanding each state the first time that any reaches it. [`endless`] finds the states
//! from which no run finishes.

mod endless;
mod expand;
mod flow;
mod graph;
mod results;
mod summary;

use super::shape::Shape;
use super::{Control, Outputs};
use crate::engine::{Limits, Needs, Odds, Outcome, Recipe, Simulation};
use crate::input::Error;
use crate::scenario::Scenario;

/// A state must say which agent is which, or equal states could not be told from unequal ones.
const NEEDS: Needs = Needs { identities: Some("exact mode"), reuse: false };

/// A model's solver and the general explorer take turns within each of these amounts of memory,
/// before either may use all that is allowed. So a game takes about what the thriftier one needs.
/// In a turn, the solver may make about as many multiplications as it has bytes.
const TRIAL_BYTES: [u64; 3] = [1 << 24, 1 << 26, 1 << 28];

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
        most_bytes: Limits::bytes_for(settings.max_states),
        most_work: u64::MAX,
        stop: &control.stop,
    };
    let simulation = recipe.build(NEEDS)?;
    let shape = Shape::of(&simulation);
    let (odds, states) = solve(recipe, simulation, limits, control)?;
    Ok(Outcome {
        states,
        ..summary::outcome(scenario, &shape, odds, outputs, limits.is_interrupted())
    })
}

/// The odds, and how many states were found if the explorer found them. Only the explorer refuses.
fn solve(
    recipe: &Recipe,
    simulation: Simulation,
    limits: Limits,
    control: &Control,
) -> Result<(Odds, Option<u64>), Error> {
    let explore = |simulation, limits| {
        flow::explore(recipe, simulation, limits, control)
            .map(|(odds, states)| (odds, Some(states)))
    };
    if let Some(solver) = &simulation.contest().solver {
        let trials =
            TRIAL_BYTES.map(|bytes| Limits { most_bytes: bytes, most_work: bytes, ..limits });
        for (turn, trial) in trials.into_iter().chain([limits]).enumerate() {
            match solver(trial) {
                Ok(Some(odds)) => return Ok((odds, None)),
                Err(_) if turn < trials.len() => {
                    if let Ok(found) = explore(recipe.build(NEEDS)?, trial) {
                        return Ok(found);
                    }
                }
                Ok(None) | Err(_) => break,
            }
        }
    }
    explore(simulation, limits)
}
