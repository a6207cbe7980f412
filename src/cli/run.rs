//! `run`, `resume` and `check`.

use super::args::{Check, Execution, OutputFlags, Resume, Run, Selection};
use super::progress::ProgressKind;
use super::terminal::{
    Exit, interruptible, print, print_error, print_json, print_note, program_name,
};
use crate::base::{Error, Notes, listed, thread_pool};
use crate::drive::{Checkpoint, Control, Outputs, run_from, run_with};
use crate::engine::{Backend, Needs, Outcome, Registry, Tier};
use crate::input::Inputs;
use crate::output::describe_outcome;
use crate::scenario::Scenario;

/// The back end that `SPINNEY_BACKEND` asks for.
fn backend() -> Result<Backend, Error> {
    let Some(name) = std::env::var_os("SPINNEY_BACKEND").filter(|name| !name.is_empty()) else {
        return Ok(Backend::best());
    };
    Backend::available().find(|backend| name == backend.name()).ok_or_else(|| {
        let names = listed(Backend::available().map(Backend::name), "or");
        Error::input(format!("SPINNEY_BACKEND cannot be `{}` on this CPU", name.display()))
            .help(format!("set it to {names}, or unset it"))
    })
}

impl Selection {
    pub fn open(&self, registry: &Registry) -> Result<Scenario, Error> {
        self.open_with(registry, Notes::heard_by(print_note))
    }

    pub fn open_with(&self, registry: &Registry, notes: Notes) -> Result<Scenario, Error> {
        let overrides: Vec<&str> = self.set.iter().map(String::as_str).collect();
        let inputs = Inputs::with_notes(notes);
        let scenario = Scenario::open_with(registry, &self.scenario, &overrides, inputs)?;
        // Someone may be typing, so read it before there is a progress bar or a signal handler.
        if scenario.spec.params.values().any(|value| value == "-" || value["path"] == "-") {
            scenario.spec.inputs.bytes("-")?;
        }
        Ok(scenario.with_backend(backend()?))
    }
}

impl Execution {
    /// Starts rayon's pool with this thread in it, so that handing out work needs no wake-up.
    pub fn start_threads(&self) -> Result<(), Error> {
        let pool = thread_pool(self.threads.unwrap_or(0));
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

impl OutputFlags {
    pub fn outputs(&self) -> Outputs {
        let Self { json, metrics_ends, metrics_every, agents_every, checkpoint_every, .. } = *self;
        Outputs {
            views: !json,
            metrics: self.metrics.clone(),
            metrics_every,
            metrics_ends,
            agents: self.agents.clone(),
            agents_every,
            image: self.image.clone(),
            animation: self.animation.clone(),
            report: self.report.clone(),
            checkpoint: self.checkpoint.clone(),
            checkpoint_every,
            choices: self.choices.clone(),
        }
    }
}

impl Run {
    pub fn open(&self, registry: &Registry, notes: Notes) -> Result<Scenario, Error> {
        let scenario = self.selection.open_with(registry, notes.clone())?;
        if !scenario.design.is_empty() {
            notes.add(
                "`run` passes over `[sweep]`, `[[case]]` and `design`; `spinney sweep` runs them",
            );
        }
        Ok(scenario)
    }
}

impl Resume {
    pub fn open(
        &self,
        registry: &Registry,
        notes: Notes,
    ) -> Result<(Scenario, Outputs, Checkpoint), Error> {
        let mut checkpoint = Checkpoint::read(&self.from)?;
        checkpoint.is_trusted = self.trust;
        let overrides: Vec<&str> = self.set.iter().map(String::as_str).collect();
        let (scenario, outputs) =
            checkpoint.open((registry, &self.from), &overrides, self.wanted.outputs(), notes)?;
        Ok((scenario.with_backend(backend()?), outputs, checkpoint))
    }
}

pub(super) fn run(registry: &Registry, arguments: &Run) -> Result<Exit, Error> {
    let scenario = arguments.open(registry, Notes::heard_by(print_note))?;
    drive(scenario, (&arguments.execution, interruptible()), &arguments.wanted.outputs(), None)
}

pub(super) fn resume(registry: &Registry, arguments: &Resume) -> Result<Exit, Error> {
    let control = interruptible();
    let (scenario, outputs, checkpoint) = arguments.open(registry, Notes::heard_by(print_note))?;
    drive(scenario, (&arguments.execution, control), &outputs, Some(checkpoint))
}

fn drive(
    scenario: Scenario,
    (execution, control): (&Execution, Control),
    outputs: &Outputs,
    from: Option<Checkpoint>,
) -> Result<Exit, Error> {
    execution.start_threads()?;
    let scenario = execution.limit(scenario);
    let outcome = ProgressKind::of(&scenario)
        .during(&control, || run_from(&scenario, outputs, &control, from))?;
    if let Some(path) = outputs.checkpoint.as_ref().filter(|_| outcome.interrupted) {
        print_note(&format!("`{} resume {}` goes on from here", program_name(), path.display()));
    }
    if let Some(states) = outcome.states {
        print_note(&format!("explored {states} states"));
    }
    if outputs.views { print(&describe_outcome(&outcome)) } else { print_json(&outcome) }?;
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
    arguments.execution.start_threads()?;
    let control = interruptible();
    let mut worst = Exit::Done;
    for name in &arguments.scenarios {
        control.forced_exit.allow();
        let opened = Selection { scenario: name.clone(), set: Vec::new() }.open(registry);
        let checked =
            opened.and_then(|scenario| check_one(&arguments.execution.limit(scenario), &control));
        let (exit, detail) = checked.unwrap_or_else(|error| (print_error(&error), String::new()));
        match exit {
            Exit::Interrupted => return Ok(exit),
            Exit::Done => print(&format!("ok      {name} ({detail})")),
            Exit::Failed | Exit::BadInput => print(&format!("FAILED  {name}")),
        }?;
        worst = worst.max(exit);
    }
    Ok(worst)
}

fn check_one(scenario: &Scenario, control: &Control) -> Result<(Exit, String), Error> {
    let count = scenario.expectations.count();
    if !scenario.design.is_empty() {
        scenario.describe_sweep()?;
    }
    if count == 0 {
        scenario
            .at_point(0)?
            .spec
            .build(Needs::default())
            .map_err(|error| scenario.locate(error))?;
        return Ok((Exit::Done, "valid; no [expect], so not run".to_owned()));
    }
    let outcome = ProgressKind::of(scenario)
        .during(control, || run_with(scenario, &Outputs::default(), control))?;
    Ok((judge(scenario, &outcome), format!("{count} of {count} expectations met")))
}
