//! A command that a program gives, with no terminal and no signals.

use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use clap::Parser;
use serde_json::{Value, json};

use super::args::{Arguments, Command};
use super::progress::ProgressKind;
use crate::base::{Error, Notes};
use crate::drive::sweep::{self, Shard};
use crate::drive::{Checkpoint, Control, Outputs, run_from};
use crate::engine::{Fields, Mode, Outcome, Registry};
use crate::output::{Page, describe_outcome};
use crate::scenario::Scenario;

/// Does what `run`, `resume`, `sweep`, `collect`, `profile` or `conform` does, and returns what it would print.
///
/// It works on the current rayon pool, and another thread may watch it or cancel it.
///
/// ```
/// use spinney::cli::Job;
///
/// let answer = Job::default().run(&spinney::models::builtin(), ["run", "elves", "--set", "grid=##"])?;
/// assert_eq!(answer.json["result"]["elves"], 2);
/// # Ok::<(), spinney::Error>(())
/// ```
#[derive(Default)]
pub struct Job {
    control: Control,
    notes: Notes,
}

/// What came of a [`Job`].
#[derive(Debug, Default)]
pub struct Answer {
    /// What `--json` prints, or null where there is no such flag. After `sweep` or `collect`,
    /// `text_columns` says for each table which of its first columns hold text. The rest hold none.
    pub json: Value,
    /// What is printed otherwise.
    pub text: String,
    /// Each expectation that was not met, or what says that runs of a sweep failed.
    pub failures: Vec<Error>,
    shown: Option<(Outcome, Fields)>,
}

impl Answer {
    /// The page of `--report`, without a replay or metrics, if this is the answer to `run` or `resume`.
    pub fn page(&self) -> Result<Option<String>, Error> {
        let page = |(outcome, scenario): &(_, Fields)| {
            Ok(Page::of_outcome(outcome, None, &[])?.finish(scenario))
        };
        self.shown.as_ref().map(page).transpose()
    }
}

pub(super) fn conform(scenario: &Scenario) -> Result<&'static str, Error> {
    crate::drive::conformance::check(scenario).map_err(|error| scenario.locate(error))?;
    Ok("ok: the same bytes in every test")
}

impl Job {
    /// `arguments` are those that follow the program's name. Only `profile` heeds `--threads`.
    pub fn run(
        &self,
        registry: &Registry,
        arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Result<Answer, Error> {
        let arguments = ["spinney".into()].into_iter().chain(arguments.into_iter().map(Into::into));
        let parsed = Arguments::try_parse_from::<_, OsString>(arguments).map_err(|error| {
            let message = error.to_string();
            Error::input(
                message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "),
            )
        })?;
        let (notes, control) = (self.notes.clone(), &self.control);
        match parsed.command {
            Command::Run(run) => self.drive(
                run.execution.limit(run.open(registry, notes)?),
                run.wanted.outputs(),
                None,
            ),
            Command::Resume(resume) => {
                let (scenario, outputs, checkpoint) = resume.open(registry, notes)?;
                self.drive(resume.execution.limit(scenario), outputs, Some(checkpoint))
            }
            Command::Sweep(own) => {
                let scenario = own.execution.limit(own.selection.open_with(registry, notes)?);
                let request = own.request()?;
                let shard = request.shard;
                sweep::sweep(&scenario, &own.out, request, control)?;
                if shard == Shard::WHOLE { self.collect(&own.out) } else { Ok(Answer::default()) }
            }
            Command::Collect { folder } => self.collect(&folder),
            Command::Profile(own) => {
                let measured = super::profile::measure(
                    own.selection.open_with(registry, notes)?,
                    &own,
                    control,
                )?;
                let (json, text) =
                    measured.ok_or_else(|| Error::run("the profile was cancelled"))?;
                Ok(Answer { json, text, ..Answer::default() })
            }
            Command::Conform(selection) => {
                let text = conform(&selection.open_with(registry, notes)?)?.to_owned();
                Ok(Answer { text, ..Answer::default() })
            }
            _ => Err(Error::input(
                "a job is `run`, `resume`, `sweep`, `collect`, `profile` or `conform`",
            )),
        }
    }

    fn drive(
        &self,
        scenario: Scenario,
        outputs: Outputs,
        from: Option<Checkpoint>,
    ) -> Result<Answer, Error> {
        if scenario.spec.mode != Mode::Exact {
            self.control.set_total(ProgressKind::of(&scenario).total);
        }
        let outcome = run_from(&scenario, &outputs, &self.control, from)?;
        let failures =
            if outcome.interrupted { Vec::new() } else { scenario.unmet_expectations(&outcome) };
        let (json, text) = (json!(outcome), describe_outcome(&outcome));
        Ok(Answer { json, text, failures, shown: Some((outcome, scenario.spelt_out())) })
    }

    fn collect(&self, folder: &Path) -> Result<Answer, Error> {
        let collected = sweep::collect(folder, &self.notes, &self.control)?;
        let kinds = collected.text_columns.iter().map(|(name, are_text)| (*name, json!(are_text)));
        let json = json!({ "text_columns": Value::from_iter(kinds) });
        let (text, failure) = super::sweep::describe(folder, collected);
        Ok(Answer { json, text, failures: failure.into_iter().collect(), ..Answer::default() })
    }

    /// Stops it as SIGINT would. A run still saves its checkpoint, and a sweep keeps its runs.
    pub fn cancel(&self) {
        self.control.stop.store(true, Relaxed);
    }

    /// The rounds, runs or states that are done, and how many there will be, if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (self.control.done(), Some(self.control.total()).filter(|&total| total > 0))
    }

    /// The notes so far, which the command line would print to standard error.
    pub fn notes(&self) -> Vec<String> {
        self.notes.to_vec()
    }
}
