//! The exact odds of every outcome, from the same rules that give one run.
//!
//! [`starts`] follows the draws of set-up, and [`successors`] runs a round from a state once for each
//! outcome. Those make a [`graph`], which is searched for its strong [`components`].
//!
//! | Pass | Finds |
//! |---|---|
//! | [`flow`], and [`dense`] once the [`chain`] has stopped growing | The distribution after each round, by forward iteration. It has [`expand`] run each state the first time that any reaches it. |
//! | [`endless`] | The states from which no run finishes, by reachability |
//! | [`reports`] | The result after chosen rounds, by forward iteration again |
//! | [`best`] | Values and best options, by backward induction and interval iteration |

pub(super) mod best;
mod chain;
mod components;
mod dense;
mod endless;
mod expand;
mod expansion;
mod flow;
mod graph;
mod reports;
mod results;
mod starts;
mod successors;
mod summary;
mod world;

use std::collections::BTreeSet;
use std::time::Instant;

use self::expand::Expander;
use self::world::{KeyedWorld, Keys};
use super::audit::Audit;
use super::result_shape::ResultShape;
use super::rounds::rounds_to_report;
use super::{Control, Outputs};
use crate::base::Error;
use crate::engine::{Footprint, Limits, Needs, Odds, Outcome, Report, RunSpec, Simulation};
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
    let spec = &scenario.spec;
    let limits = limits_of(scenario, control);
    if spec.warm_up.is_some() {
        return Err(Error::input("exact mode has no rounds for `warm_up` to average over")
            .about("warm_up")
            .help("delete it, or set `samples`"));
    }
    let simulation = spec.build(NEEDS)?;
    admit(scenario, &simulation, control)?;
    let shape = ResultShape::of(&simulation);
    let (odds, reports, states) =
        solve(spec, &rounds_to_report(scenario), simulation, limits, control)?;
    let outcome =
        summary::outcome(scenario, &shape, odds, reports, outputs, limits.is_interrupted());
    Ok(Outcome { states, ..outcome })
}

fn limits_of<'a>(Scenario { settings, .. }: &Scenario, control: &'a Control) -> Limits<'a> {
    Limits {
        rounds: settings.rounds,
        tolerance: settings.tolerance,
        max_states: settings.max_states,
        most_bytes: Limits::bytes_for(settings.max_states),
        most_work: u64::MAX,
        stop: &control.stop,
    }
}

/// Does `work` with the smallest keys, and again with larger ones if those turn out too small.
fn with_keys<T>(
    spec: &RunSpec,
    mut simulation: Simulation,
    mut work: impl FnMut((KeyedWorld, Keys)) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut keys = Keys::least_for(&simulation);
    loop {
        let done = work((KeyedWorld::new(simulation, keys)?, keys));
        let Some(mended) = done.as_ref().err().and_then(|error| keys.mended_after(error)) else {
            return done;
        };
        simulation = spec.build(NEEDS)?;
        keys = mended;
    }
}

/// Refuses rules that could remember more than their registered state, or are seen to.
fn admit(scenario: &Scenario, first: &Simulation, control: &Control) -> Result<(), Error> {
    first.check_registered()?;
    first.refuse_hidden_state()?;
    // Spinney's tests audit the built-in models, over random parameters.
    if scenario.spec.model.code.is_built_in() {
        return Ok(());
    }
    let is_in_doubt = |system: &Footprint| system.rests_on_a_vouch() || system.writes_anything();
    let (runs, rounds) =
        if first.footprints.round.iter().any(is_in_doubt) { (512, 20_000) } else { (16, 2000) };
    // Exact mode meets any failure of the rules itself, and in its own terms.
    let fault = Audit { runs, rounds, is_thorough: false }.run(scenario, control).ok().flatten();
    fault.map_or(Ok(()), Err)
}

/// The odds, their reports, and how many states were found if the explorer found the odds.
type Solved = (Odds, Vec<Report>, Option<u64>);

/// Finds the odds with the model's own solver if it has one, or else with the general explorer. If
/// the solver fails, the explorer is tried, so any error is the explorer's.
fn solve(
    spec: &RunSpec,
    due: &BTreeSet<u64>,
    simulation: Simulation,
    limits: Limits,
    control: &Control,
) -> Result<Solved, Error> {
    let explore = |simulation: Simulation, trial: Limits| {
        with_keys(spec, simulation, |world| {
            let started = Instant::now();
            let (mut expander, mut chain) = Expander::new(spec, world, trial)?;
            let (odds, states) = flow::odds(&mut chain, &mut expander, control)?;
            expander.limits = Limits { most_bytes: limits.most_bytes, ..trial };
            let reports = reports::by_round(due, &mut chain, &expander, control)?;
            if let Some(sink) = &spec.timings_sink {
                sink.add_search("exact odds", states as usize, chain.exploring, started.elapsed());
            }
            Ok((odds, reports, Some(states)))
        })
    };
    let report = |world| {
        let (expander, mut chain) = Expander::new(spec, world, limits)?;
        reports::by_round(due, &mut chain, &expander, control)
    };
    if let Some(solver) = &simulation.game().solver {
        let trials =
            TRIAL_BYTES.map(|bytes| Limits { most_bytes: bytes, most_work: bytes, ..limits });
        for (turn, trial) in trials.into_iter().chain([limits]).enumerate() {
            match solver(trial) {
                Ok(Some(odds)) if due.is_empty() => return Ok((odds, Vec::new(), None)),
                Ok(Some(odds)) => {
                    return Ok((odds, with_keys(spec, spec.build(NEEDS)?, report)?, None));
                }
                Err(_) if turn < trials.len() => {
                    if let Ok(found) = explore(spec.build(NEEDS)?, trial) {
                        return Ok(found);
                    }
                }
                Ok(None) | Err(_) => break,
            }
        }
    }
    explore(simulation, limits)
}
