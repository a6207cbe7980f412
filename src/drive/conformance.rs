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

use super::audit::{Audit, Observed};
use super::{Control, run};
use crate::base::{Error, thread_pool};
use crate::engine::{Backend, Fields, Mode, Needs, Simulation, Tier};
use crate::scenario::Scenario;

/// How many rounds of a run are compared one by one.
const ROUNDS: usize = 100;

/// Runs a scenario many times over, so give it a small one. It checks that:
///
/// - the outcome is the same each time, at 1, 2 and 7 threads, on each back end and on each tier;
/// - all that the rules write is registered;
/// - saving and restoring at any of the first 100 rounds changes nothing;
/// - a world that is reused for another replicate behaves like a fresh one.
///
/// An error names the system at fault. `spinney conform` does the same from the command line.
pub fn check(scenario: &Scenario) -> Result<(), Error> {
    let expected = json!(run(scenario)?);
    let single = as_single_run(scenario);
    let single = super::best::prepare(&single, &Control::default())?;
    let same = |variation: &str, varied: Scenario, threads: usize| {
        let pool = thread_pool(threads).build();
        let pool = pool.map_err(|error| Error::run(error.to_string()))?;
        if json!(pool.install(|| run(&varied))?) == expected {
            return Ok(());
        }
        let mut one = single.simulation()?;
        let mut other = as_single_run(&varied).simulation()?;
        let fault = first_difference(scenario, &mut one, &mut other, &pool).ok().flatten();
        let fault = fault.map_or(String::new(), |fault| format!(": {fault}"));
        Err(Error::run(format!("the outcome changes {variation}{fault}"))
            .help("take all randomness from `Chance`, and let no order of a `HashMap` matter"))
    };
    same("when the scenario is run again", scenario.clone(), 0)?;
    for threads in [1, 2, 7] {
        same(&format!("on {threads} threads"), scenario.clone(), threads)?;
    }
    for backend in Backend::available().chain([Backend::one_cell()]) {
        same(
            &format!("on the {} back end", backend.name()),
            scenario.clone().with_backend(backend),
            0,
        )?;
    }
    for tier in [Tier::Entities, Tier::Tracked] {
        same(&format!("on the {} tier", tier.name()), scenario.clone().with_fastest_tier(tier), 0)?;
    }
    let audit = Audit { runs: 1, rounds: ROUNDS, is_thorough: true };
    audit.run(&single, &Control::default())?.map_or(Ok(()), Err)?;
    check_reuse(&single)
}

fn as_single_run(scenario: &Scenario) -> Scenario {
    let mut single = scenario.clone();
    single.spec.mode = Mode::Run;
    single
}

/// Runs two simulations side by side, the second in `pool`, and says where they first differ.
fn first_difference(
    scenario: &Scenario,
    one: &mut Simulation,
    other: &mut Simulation,
    pool: &rayon::ThreadPool,
) -> Result<Option<String>, Error> {
    if one.snapshot()? != other.snapshot()? {
        return Ok(Some("set-up does otherwise".to_owned()));
    }
    while !one.is_finished() && one.round() < scenario.settings.rounds.min(ROUNDS as u64) {
        let theirs = pool.install(|| Observed::next_round(other, true))?;
        if let Some(fault) = Observed::next_round(one, true)?.difference(&theirs, one) {
            return Ok(Some(fault));
        }
    }
    Ok(None)
}

fn check_reuse(scenario: &Scenario) -> Result<(), Error> {
    let mut spec = scenario.spec.clone();
    let needs = Needs { identities: Some("the conformance suite"), reuse: true };
    let mut reused = spec.build(needs)?;
    for _ in 0..scenario.settings.rounds.min(ROUNDS as u64) {
        reused.step()?;
    }
    reused.result()?;
    spec.replicate += 1;
    if !reused.start_again(spec.seed, spec.replicate)? {
        return Ok(());
    }
    let pool = thread_pool(0).build().map_err(|error| Error::run(error.to_string()))?;
    match first_difference(scenario, &mut reused, &mut spec.build(needs)?, &pool)? {
        Some(fault) => Err(Error::run(format!("in a world that is reused for another replicate, {fault}"))
            .help("keep no state in a system that `plan.stateless()` vouches for, nor behind a `Mutex` or an atomic")),
        None => Ok(()),
    }
}

/// One run as text to keep as a golden file: its systems, then its agents and metrics after each of
/// the first `rounds` rounds, then its result.
#[doc(hidden)]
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
    let round = simulation.round();
    let digest = simulation.digest()?;
    _ = writeln!(
        text,
        "\nafter round {round}, digest {digest:016x}\n{}",
        Value::from(simulation.result()?)
    );
    Ok(text)
}
