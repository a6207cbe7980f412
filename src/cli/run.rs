//! `run`, `watch`, `resume`, `profile` and `check`.

use super::args::Check;
use super::progress::ProgressKind;
use super::start_threads;
use super::terminal::{
    Exit, interruptible, print, print_error, print_json, print_note, program_name,
};
use crate::base::{Error, Notes};
use crate::drive::{Control, Outputs, run_with};
use crate::engine::{Needs, Outcome, Registry};
use crate::job::profile::measure;
use crate::job::{Execution, Profile, Resume, Run, Selection, Work};
use crate::output::describe_outcome;
use crate::scenario::Scenario;

pub(super) fn open(registry: &Registry, selection: &Selection) -> Result<Scenario, Error> {
    selection.open_with(registry, Notes::heard_by(print_note))
}

pub(super) fn run(registry: &Registry, arguments: &Run) -> Result<Exit, Error> {
    let work = arguments.open(registry, Notes::heard_by(print_note))?;
    drive(work, &arguments.execution, &interruptible())
}

#[cfg(feature = "watch")]
pub(super) fn watch(registry: &Registry, arguments: &crate::job::Watch) -> Result<Exit, Error> {
    let scenario = open(registry, &arguments.selection)?;
    start_threads(&arguments.execution)?;
    // Watching has nothing to save, so a signal may end it at once.
    arguments.serve(registry, scenario, &Control::default(), |url| {
        _ = print(url);
        print_note("Ctrl-C stops it");
    })?;
    Ok(Exit::Done)
}

pub(super) fn resume(registry: &Registry, arguments: &Resume) -> Result<Exit, Error> {
    let control = interruptible();
    drive(arguments.open(registry, Notes::heard_by(print_note))?, &arguments.execution, &control)
}

fn drive(mut work: Work, execution: &Execution, control: &Control) -> Result<Exit, Error> {
    start_threads(execution)?;
    let outcome = ProgressKind::of(&work.scenario).during(control, || work.carry_out(control))?;
    let Work { scenario, outputs, .. } = work;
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

pub(super) fn profile(registry: &Registry, arguments: &Profile) -> Result<Exit, Error> {
    let scenario = open(registry, &arguments.selection)?;
    let control = interruptible();
    let progress = ProgressKind::of(&scenario);
    let Some((json, text)) =
        progress.during(&control, || measure(scenario, arguments, &control))?
    else {
        print_note("interrupted, so there is no profile: part of a job would mislead");
        return Ok(Exit::Interrupted);
    };
    if arguments.json { print_json(&json) } else { print(&text) }
}

pub(super) fn check(registry: &Registry, arguments: &Check) -> Result<Exit, Error> {
    start_threads(&arguments.execution)?;
    let control = interruptible();
    let mut worst = Exit::Done;
    for name in &arguments.scenarios {
        control.forced_exit.allow();
        let opened = open(registry, &Selection { scenario: name.clone(), ..Selection::default() });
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
