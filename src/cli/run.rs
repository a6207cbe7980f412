//! `run` and `check`.

use super::args::{Check, Effort, Run, Selection};
use super::progress::Gauge;
use super::terminal::{Exit, interruptible, print, print_error, print_json, print_note};
use crate::drive::{Control, Outputs, run_with};
use crate::engine::{Backend, Needs, Outcome, Registry, Tier};
use crate::input::{Error, Inputs, Notes};
use crate::output::{describe_outcome, plain};
use crate::scenario::Scenario;

/// The back end that `SPINNEY_BACKEND` asks for.
fn backend() -> Result<Backend, Error> {
    match std::env::var_os("SPINNEY_BACKEND").filter(|name| !name.is_empty()) {
        None => Ok(Backend::best()),
        Some(name) if name == "portable" => Ok(Backend::portable()),
        Some(name) if name == Backend::best().name() => Ok(Backend::best()),
        Some(name) => {
            Err(Error::input(format!("SPINNEY_BACKEND cannot be `{}` on this CPU", name.display()))
                .help("set it to `portable`, or unset it"))
        }
    }
}

impl Selection {
    pub fn open(&self, registry: &Registry) -> Result<Scenario, Error> {
        let overrides: Vec<&str> = self.set.iter().map(String::as_str).collect();
        let inputs = Inputs::with_notes(Notes::heard_by(print_note));
        let scenario = Scenario::open_with(registry, &self.scenario, &overrides, inputs)?;
        // Someone may be typing, so read it before there is a progress bar or a signal handler.
        if scenario.recipe.params.values().any(|value| value == "-") {
            scenario.recipe.inputs.bytes("-")?;
        }
        Ok(scenario.with_backend(backend()?))
    }
}

impl Effort {
    /// Starts rayon's pool with this thread in it, so that handing out work needs no wake-up.
    pub fn start_threads(&self) -> Result<(), Error> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0));
        match (pool.use_current_thread().build_global(), self.threads) {
            (Err(error), Some(threads)) => {
                Err(Error::run(format!("cannot start {threads} threads: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn limit(&self, scenario: Scenario) -> Scenario {
        if self.no_shortcuts { scenario.with_fastest_tier(Tier::Entities) } else { scenario }
    }
}

pub(super) fn run(registry: &Registry, arguments: &Run) -> Result<Exit, Error> {
    let scenario = arguments.effort.limit(arguments.selection.open(registry)?);
    arguments.effort.start_threads()?;
    let outputs = Outputs { views: !arguments.json, agents: arguments.agents.clone() };
    let control = interruptible();
    let outcome =
        Gauge::of(&scenario).during(&control, || run_with(&scenario, &outputs, &control))?;
    if let Some(states) = outcome.states {
        print_note(&format!("explored {states} states"));
    }
    if arguments.json { print_json(&outcome) } else { print(&describe_outcome(&outcome)) }?;
    Ok(judge(&scenario, &outcome))
}

/// Prints each expectation that failed, and returns the exit code.
fn judge(scenario: &Scenario, outcome: &Outcome) -> Exit {
    if outcome.interrupted {
        return Exit::Interrupted;
    }
    scenario.unmet_expectations(outcome).iter().map(print_error).max().unwrap_or(Exit::Done)
}

pub(super) fn check(registry: &Registry, arguments: &Check) -> Result<Exit, Error> {
    arguments.effort.start_threads()?;
    let control = interruptible();
    let mut worst = Exit::Done;
    for name in &arguments.scenarios {
        let opened = Selection { scenario: name.clone(), set: Vec::new() }.open(registry);
        let checked =
            opened.and_then(|scenario| check_one(&arguments.effort.limit(scenario), &control));
        let (exit, detail) = checked.unwrap_or_else(|error| (print_error(&error), String::new()));
        match exit {
            Exit::Interrupted => return Ok(exit),
            Exit::Done => print(&format!("ok      {} ({detail})", plain(name))),
            Exit::Failed | Exit::BadInput => print(&format!("FAILED  {}", plain(name))),
        }?;
        worst = worst.max(exit);
    }
    Ok(worst)
}

fn check_one(scenario: &Scenario, control: &Control) -> Result<(Exit, String), Error> {
    let count = scenario.expectations.count();
    if count == 0 {
        scenario.recipe.build(Needs::default()).map_err(|error| scenario.locate(error))?;
        return Ok((Exit::Done, "valid; no [expect], so not run".to_owned()));
    }
    let outcome =
        Gauge::of(scenario).during(control, || run_with(scenario, &Outputs::default(), control))?;
    Ok((judge(scenario, &outcome), format!("{count} of {count} expectations met")))
}
