//! The exact odds of every outcome, from the same rules that give one run.
//!
//! [`starts`] follows the draws of set-up. [`expand`] runs a round from a state once for each outcome of its draws. [`graph`] merges equal
//! states and remembers where each leads. [`flow`] pushes probability through that graph round by
//! round, expanding each state the first time that any reaches it. [`endless`] finds the states
//! from which no run finishes. Once the graph has stopped growing, [`dense`] does the pushing.
//! [`best`] tries every option of each choice too.

pub(super) mod best;
mod dense;
mod endless;
mod expand;
mod expansion;
mod flow;
mod graph;
mod reports;
mod results;
mod starts;
mod summary;
mod world;

use self::world::{KeyedWorld, Keys};
use super::conformance::audit::Audit;
use super::result_shape::ResultShape;
use super::single::rounds_to_report;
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
    let (spec, limits) = (&scenario.spec, limits_of(scenario, control));
    if spec.warm_up.is_some() {
        return Err(Error::input("exact mode has no rounds for `warm_up` to average over")
            .about("warm_up")
            .help("delete it, or set `samples`"));
    }
    let simulation = spec.build(NEEDS)?;
    admit(scenario, &simulation, control)?;
    let shape = ResultShape::of(&simulation);
    let (odds, states) = solve(spec, simulation, limits, control)?;
    let reports = report_by_round(scenario, limits, control)?;
    let outcome =
        summary::outcome(scenario, &shape, (odds, reports), outputs, limits.is_interrupted());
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
        (simulation, keys) = (spec.build(NEEDS)?, mended);
    }
}

/// A round that cannot be reached costs its report, and not the result.
fn report_by_round(
    scenario: &Scenario,
    limits: Limits,
    control: &Control,
) -> Result<Vec<Report>, Error> {
    let (spec, due, mut reports) = (&scenario.spec, rounds_to_report(scenario), Vec::new());
    if due.is_empty() {
        return Ok(reports);
    }
    let add = |world| reports::add((&due, &mut reports), spec, world, limits, control);
    match (with_keys(spec, spec.build(NEEDS)?, add), due.iter().nth(reports.len())) {
        (Err(error), _) if error.is_transient() => return Err(error),
        (Err(error), Some(round)) => spec
            .inputs
            .notes
            .add(format!("warning: there is no report from round {round} on: {}", error.message())),
        _ => {}
    }
    Ok(reports)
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

/// The odds, and how many states were found if the explorer found them. Only the explorer refuses.
fn solve(
    spec: &RunSpec,
    simulation: Simulation,
    limits: Limits,
    control: &Control,
) -> Result<(Odds, Option<u64>), Error> {
    let explore = |simulation: Simulation, limits| {
        let found =
            with_keys(spec, simulation, |world| flow::explore(spec, world, limits, control));
        found.map(|(odds, states)| (odds, Some(states)))
    };
    if let Some(solver) = &simulation.game().solver {
        let trials =
            TRIAL_BYTES.map(|bytes| Limits { most_bytes: bytes, most_work: bytes, ..limits });
        for (turn, trial) in trials.into_iter().chain([limits]).enumerate() {
            match solver(trial) {
                Ok(Some(odds)) => return Ok((odds, None)),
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
