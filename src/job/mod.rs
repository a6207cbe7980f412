//! Runs, resumes, sweeps and profiles for a program, with no terminal and no signals.
//!
//! The command line parses its flags into the same requests, and Python fills them from keywords.

// `requests.rs` has what can be asked, and `open.rs` what each request means.
pub(crate) mod collected;
mod open;
pub(crate) mod profile;
mod profile_text;
mod requests;
pub(crate) mod scheduler;

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

pub(crate) use self::open::Work;
#[cfg(feature = "watch")]
pub use self::requests::Watch;
pub use self::requests::{
    Execution, OutputFlags, Profile, Recorded, Resume, Run, Selection, Sweep,
};
use crate::base::{Error, Notes};
use crate::drive::Control;
use crate::drive::sweep::{self, Shard};
use crate::engine::{Fields, Mode, Outcome, Registry, Values};
use crate::output::{Page, describe_outcome};
use crate::scenario::Scenario;

/// Does what a command does, and returns what that would print.
///
/// It works on the current rayon pool, so only a profile heeds `threads`. Another thread may watch it or
/// cancel it.
///
/// ```
/// use spinney::job::{Job, Run};
///
/// let mut request = Run::default();
/// request.selection.scenario = "elves".to_owned();
/// request.selection.values.insert("grid".to_owned(), "##".into());
/// let answer = Job::default().run(&spinney::models::builtin(), &request)?;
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
    /// What `--json` prints, or null where there is no such flag. After a sweep, `text_columns` says
    /// for each table which of its first columns hold text. The rest hold none.
    pub json: Value,
    /// What is printed otherwise.
    pub text: String,
    /// Each expectation that was not met, or what says that runs of a sweep failed.
    pub failures: Vec<Error>,
    /// The tables that were to be recorded, a column at a time.
    pub tables: Vec<(Recorded, Vec<(String, Values)>)>,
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

pub(crate) fn conform(scenario: &Scenario) -> Result<&'static str, Error> {
    crate::drive::conformance::check(scenario).map_err(|error| scenario.locate(error))?;
    Ok("ok: the same bytes in every test")
}

/// How many rounds, runs or states a scenario may take, or 0 if there is no telling.
pub(crate) fn total_of(scenario: &Scenario) -> u64 {
    match scenario.spec.mode {
        // A model that has been left to finish by itself gives no hint of how far it has to go.
        Mode::Run if scenario.settings.rounds >= 1_000_000 => 0,
        Mode::Run => scenario.settings.rounds,
        Mode::Sample => scenario.settings.sample_count(),
        Mode::Exact => scenario.settings.max_states,
    }
}

impl Job {
    /// As `spinney run`.
    pub fn run(&self, registry: &Registry, request: &Run) -> Result<Answer, Error> {
        self.drive(request.open(registry, self.notes.clone())?)
    }

    /// As `spinney resume`.
    pub fn resume(&self, registry: &Registry, request: &Resume) -> Result<Answer, Error> {
        self.drive(request.open(registry, self.notes.clone())?)
    }

    /// As `spinney sweep`. A shard's answer is empty.
    pub fn sweep(&self, registry: &Registry, request: &Sweep) -> Result<Answer, Error> {
        let folder = &request.out;
        let (scenario, request) = request.open(registry, self.notes.clone())?;
        let is_whole = request.shard == Shard::WHOLE;
        sweep::sweep(&scenario, folder, request, &self.control)?;
        if is_whole { self.collect(folder) } else { Ok(Answer::default()) }
    }

    /// As `spinney collect`.
    pub fn collect(&self, folder: &Path) -> Result<Answer, Error> {
        let collected = sweep::collect(folder, &self.notes, &self.control)?;
        let kinds = collected.text_columns.iter().map(|(name, are_text)| (*name, json!(are_text)));
        let json = json!({ "text_columns": Value::from_iter(kinds) });
        let (text, failure) = collected::describe(folder, collected);
        Ok(Answer { json, text, failures: failure.into_iter().collect(), ..Answer::default() })
    }

    /// As `spinney profile`.
    pub fn profile(&self, registry: &Registry, request: &Profile) -> Result<Answer, Error> {
        let scenario = request.selection.open_with(registry, self.notes.clone())?;
        let measured = profile::measure(scenario, request, &self.control)?;
        let (json, text) = measured.ok_or_else(|| Error::run("the profile was cancelled"))?;
        Ok(Answer { json, text, ..Answer::default() })
    }

    /// As `spinney conform`.
    pub fn conform(&self, registry: &Registry, selection: &Selection) -> Result<Answer, Error> {
        let text = conform(&selection.open_with(registry, self.notes.clone())?)?.to_owned();
        Ok(Answer { text, ..Answer::default() })
    }

    /// As `spinney watch`, until the job is cancelled. `announce` gets the page's URL.
    #[cfg(feature = "watch")]
    pub fn watch(
        &self,
        registry: &Registry,
        request: &Watch,
        announce: impl FnOnce(&str),
    ) -> Result<(), Error> {
        let scenario = request.selection.open_with(registry, self.notes.clone())?;
        request.serve(registry, scenario, &self.control, announce)
    }

    fn drive(&self, mut work: Work) -> Result<Answer, Error> {
        if work.scenario.spec.mode != Mode::Exact {
            self.control.set_total(total_of(&work.scenario));
        }
        let outcome = work.carry_out(&self.control)?;
        let Work { scenario, outputs, .. } = work;
        let failures =
            if outcome.interrupted { Vec::new() } else { scenario.unmet_expectations(&outcome) };
        let kept = [
            (Recorded::Metrics, outputs.kept_metrics),
            (Recorded::Agents, outputs.kept_agents),
            (Recorded::Choices, outputs.kept_choices),
        ];
        let tables = kept.into_iter().filter_map(|(name, table)| Some((name, table?.take())));
        let json = json!(outcome);
        let text = describe_outcome(&outcome);
        let tables = tables.collect();
        Ok(Answer { json, text, failures, tables, shown: Some((outcome, scenario.spelt_out())) })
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
