//! Checks that a model keeps the engine's promises. Every built-in model passes them; run them on
//! yours from a test.
//!
//! ```
//! use spinney::{Scenario, conformance, models};
//!
//! let scenario = Scenario::open(&models::builtin(), "dice", &["die=fair"])?;
//! conformance::check(&scenario)?;
//! # Ok::<(), spinney::Error>(())
//! ```

use std::fmt::Write;

use serde_json::{Value, json};

use super::run;
use crate::engine::{Backend, Fields, Mode, Needs, Outcome, Simulation, Snapshot, Tier};
use crate::input::Error;
use crate::scenario::Scenario;

/// How many rounds of a run are saved and restored.
const RESTORED_ROUNDS: usize = 100;

const HIDDEN_STATE: &str = "keep what a system remembers in registered state, not in a `Local` or a captured variable; \
                            do not use change filters, or let query order matter";

/// Runs a scenario many times over, so give it a small one. It checks that:
///
/// - the outcome is the same each time, at 1, 2 and 7 threads, on each back end and on each tier;
/// - all that the rules write is registered;
/// - saving and restoring at any of the first 100 rounds changes nothing;
/// - a world that is reused for another replicate behaves like a fresh one.
pub fn check(scenario: &Scenario) -> Result<(), Error> {
    let expected = json!(run(scenario)?);
    let same = |variation: &str, outcome: Result<Outcome, Error>| match json!(outcome?) == expected
    {
        true => Ok(()),
        false => Err(Error::run(format!("the outcome changes {variation}"))
            .help("take all randomness from `Chance`, and key it on `AgentId`")),
    };
    same("when the scenario is run again", run(scenario))?;
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(|error| Error::run(error.to_string()))?;
        same(&format!("on {threads} threads"), pool.install(|| run(scenario)))?;
    }
    for backend in Backend::available() {
        let outcome = run(&scenario.clone().with_backend(backend));
        same(&format!("on the {} back end", backend.name()), outcome)?;
    }
    for tier in [Tier::Entities, Tier::Tracked] {
        same(
            &format!("on the {} tier", tier.name()),
            run(&scenario.clone().with_fastest_tier(tier)),
        )?;
    }
    let single = as_single_run(scenario);
    check_restoring(&single)?;
    check_reuse(&single)
}

fn as_single_run(scenario: &Scenario) -> Scenario {
    let mut single = scenario.clone();
    single.recipe.mode = Mode::Run;
    single
}

/// The state and the result after each of the next rounds, and before them.
fn history(simulation: &mut Simulation, last_round: u64) -> Result<Vec<(Snapshot, Fields)>, Error> {
    let mut history = vec![(simulation.snapshot()?, simulation.result()?)];
    while history.len() <= RESTORED_ROUNDS
        && !simulation.is_finished()
        && simulation.round() < last_round
    {
        simulation.step()?;
        history.push((simulation.snapshot()?, simulation.result()?));
    }
    Ok(history)
}

fn check_restoring(scenario: &Scenario) -> Result<(), Error> {
    let unbroken = history(&mut scenario.simulation()?, scenario.settings.rounds)?;
    let mut used = scenario.simulation()?;
    for (round, (snapshot, _)) in unbroken.iter().enumerate().rev() {
        let ahead = &unbroken[round..unbroken.len().min(round + 4)];
        for simulation in [&mut scenario.simulation()?, &mut used] {
            simulation.restore(snapshot)?;
            if history(simulation, (round + ahead.len() - 1) as u64)? != ahead {
                return Err(Error::run(format!(
                    "the run changes if it is saved and restored after round {round}"
                ))
                .help(HIDDEN_STATE));
            }
        }
    }
    Ok(())
}

fn check_reuse(scenario: &Scenario) -> Result<(), Error> {
    let (mut recipe, rounds) = (scenario.recipe.clone(), scenario.settings.rounds);
    let needs = Needs { identities: Some("the conformance suite"), reuse: true };
    let mut reused = recipe.build(needs)?;
    history(&mut reused, rounds)?;
    recipe.replicate += 1;
    if reused.start_again(recipe.seed, recipe.replicate)?
        && history(&mut reused, rounds)? != history(&mut recipe.build(needs)?, rounds)?
    {
        return Err(Error::run(
            "a world that is reused for another replicate differs from a fresh one",
        )
        .help(HIDDEN_STATE));
    }
    Ok(())
}

/// One run as text to keep as a golden file: its systems, then its agents and metrics after each of
/// the first `rounds` rounds, then its result.
pub fn playthrough(scenario: &Scenario, rounds: u64) -> Result<String, Error> {
    let mut simulation = as_single_run(scenario).simulation()?;
    let mut text = String::new();
    for (stage, system) in simulation.schedule() {
        _ = writeln!(text, "{}: {system}", stage.name());
    }
    _ = writeln!(text, "agents: {}", simulation.column_names().join(" "));
    let mut metrics = Fields::new();
    loop {
        if simulation.round() <= rounds {
            _ = writeln!(text, "\nround {} {}", simulation.round(), Value::from(metrics));
            simulation.agent_rows(None, |row| {
                _ = writeln!(
                    text,
                    "  {}",
                    row.iter().map(Value::to_string).collect::<Vec<_>>().join(" ")
                );
                Ok(())
            })?;
        }
        if simulation.is_finished() || simulation.round() >= scenario.settings.rounds {
            break;
        }
        metrics = simulation.step_with_metrics()?;
    }
    let (round, digest) = (simulation.round(), simulation.digest()?);
    _ = writeln!(
        text,
        "\nafter round {round}, digest {digest:016x}\n{}",
        Value::from(simulation.result()?)
    );
    Ok(text)
}
