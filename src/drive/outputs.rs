//! What is wanted of a run besides its result.

use std::fs::File;
use std::io::Read;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::engine::{KeptTable, Mode, Needs};
use crate::input::CHECKPOINT_MAGIC as MAGIC;
use crate::output::{RowFormat, extension, is_printed_to, refuse_overwrites};
use crate::scenario::Scenario;

/// A checkpoint stores this, so its fields keep their names.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Outputs {
    /// Whether to ask the model what it has to show.
    #[serde(skip)]
    pub views: bool,
    pub metrics: Option<PathBuf>,
    pub metrics_every: Option<NonZeroU64>,
    /// Whether the metrics have round 0 and the last round too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub metrics_ends: bool,
    pub agents: Option<PathBuf>,
    pub agents_every: Option<NonZeroU64>,
    pub image: Option<PathBuf>,
    pub animation: Option<PathBuf>,
    pub report: Option<PathBuf>,
    #[serde(skip)]
    pub checkpoint: Option<PathBuf>,
    pub checkpoint_every: Option<NonZeroU64>,
    #[serde(skip)]
    pub choices: Option<PathBuf>,
    /// Each of these three tables is kept in memory, in place of its file.
    #[serde(skip)]
    pub kept_metrics: Option<KeptTable>,
    #[serde(skip)]
    pub kept_agents: Option<KeptTable>,
    #[serde(skip)]
    pub kept_choices: Option<KeptTable>,
}

impl Outputs {
    pub fn has_metrics(&self) -> bool {
        self.metrics.is_some() || self.kept_metrics.is_some()
    }

    pub fn has_agents(&self) -> bool {
        self.agents.is_some() || self.kept_agents.is_some()
    }

    pub fn has_choices(&self) -> bool {
        self.choices.is_some() || self.kept_choices.is_some()
    }

    /// The flag of each output that is wanted.
    fn flags(&self) -> impl Iterator<Item = &'static str> {
        let kept = [
            self.kept_metrics.as_ref().map(|_| "--metrics"),
            self.kept_agents.as_ref().map(|_| "--agents"),
        ];
        self.files().map(|(flag, _)| flag).chain(kept.into_iter().flatten())
    }

    /// Each file that a checkpoint remembers.
    pub fn files_mut(&mut self) -> [&mut Option<PathBuf>; 5] {
        [
            &mut self.metrics,
            &mut self.agents,
            &mut self.image,
            &mut self.animation,
            &mut self.report,
        ]
    }

    /// These outputs, less the tables that grow round by round.
    pub(crate) fn written_at_the_end(&self) -> Self {
        let agents = self.agents.clone().filter(|_| self.agents_every.is_none());
        Self { metrics: None, agents, ..self.clone() }
    }

    /// Each file that is wanted, with its flag.
    fn files(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let all = [
            ("--metrics", &self.metrics),
            ("--agents", &self.agents),
            ("--image", &self.image),
            ("--animation", &self.animation),
            ("--report", &self.report),
            ("--checkpoint", &self.checkpoint),
            ("--choices", &self.choices),
        ];
        all.into_iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?)))
    }

    /// Forgets how often to write a table that is not wanted.
    pub fn drop_idle_intervals(&mut self) {
        self.metrics_every = self.metrics_every.filter(|_| self.has_metrics());
        self.metrics_ends &= self.has_metrics();
        self.agents_every = self.agents_every.filter(|_| self.has_agents());
    }

    /// Takes from `earlier` whatever this leaves unsaid.
    pub fn or(mut self, mut earlier: Self) -> Self {
        earlier.metrics.take_if(|_| self.has_metrics());
        earlier.agents.take_if(|_| self.has_agents());
        for (file, earlier) in self.files_mut().into_iter().zip(earlier.files_mut()) {
            *file = file.take().or(earlier.take());
        }
        self.metrics_every = self.metrics_every.or(earlier.metrics_every);
        self.metrics_ends |= earlier.metrics_ends;
        self.agents_every = self.agents_every.or(earlier.agents_every);
        self.checkpoint_every = self.checkpoint_every.or(earlier.checkpoint_every);
        self
    }

    /// Refuses flags that do not go together, or with the mode.
    pub(crate) fn check_flags(&self, mode: Mode) -> Result<(), Error> {
        let intervals = [
            ("--metrics", self.metrics_every),
            ("--agents", self.agents_every),
            ("--checkpoint", self.checkpoint_every),
        ];
        for (flag, every) in intervals {
            if every.is_some() && self.flags().all(|given| given != flag) {
                return Err(Error::input(format!("{flag}-every needs a file to write"))
                    .help(format!("add `{flag} FILE`")));
            }
        }
        if self.metrics_ends && !self.has_metrics() {
            return Err(
                Error::input("--metrics-ends needs a file to write").help("add `--metrics FILE`")
            );
        }
        let is_allowed = |flag| match flag {
            "--report" | "--choices" => true,
            "--metrics" => mode != Mode::Exact,
            _ => mode == Mode::Run,
        };
        if let Some(flag) = self.flags().find(|&flag| !is_allowed(flag)) {
            return Err(Error::input(format!("{flag} needs a single run")).help(
                "add `--set mode=run` or `--set replicate=K`; `spinney sweep` keeps many runs, and can resume",
            ));
        }
        Ok(())
    }

    /// Refuses a file of an unknown format, or one that is an input. The scenario must have read
    /// its inputs by now.
    pub(crate) fn check_files(&self, scenario: &Scenario) -> Result<(), Error> {
        let paths: Vec<&Path> = self.files().map(|(_, path)| path).collect();
        refuse_overwrites(&paths, &scenario.input_paths())?;
        self.files().try_for_each(|(flag, path)| match flag {
            "--metrics" | "--agents" | "--choices" => RowFormat::of(path).map(drop),
            "--image" => extension(path, &["png"]).map(drop),
            "--animation" => extension(path, &["gif"]).map(drop),
            "--report" => extension(path, &["html", "htm"]).map(drop),
            _ => check_checkpoint_path(path),
        })
    }

    pub(crate) fn needs(&self) -> Needs {
        let identities = (self.has_agents().then_some("`--agents`"))
            .or(self.checkpoint.as_ref().map(|_| "`--checkpoint`"));
        Needs { identities, reuse: false }
    }
}

/// Refuses a checkpoint's path if standard output or error goes to the same file.
pub(super) fn refuse_printing_to(path: &Path) -> Result<(), Error> {
    if !is_printed_to(path) {
        return Ok(());
    }
    Err(Error::input(format!(
        "`{}` is the checkpoint, and standard output or error goes to it too",
        path.display()
    ))
    .help("send what is printed to another file"))
}

/// Refuses to save a checkpoint over a file whose name and content show it to be something else.
fn check_checkpoint_path(path: &Path) -> Result<(), Error> {
    refuse_printing_to(path)?;
    let others =
        ["toml", "txt", "csv", "jsonl", "json", "png", "gif", "html", "rle", "dic", "gz", "rs"];
    let is_named_like_other = path.extension().is_some() && extension(path, &others).is_ok();
    let mut start = Vec::new();
    if is_named_like_other && path.is_file() {
        _ = File::open(path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
    }
    if MAGIC.starts_with(&start) {
        return Ok(());
    }
    Err(Error::input(format!("`{}` is not a checkpoint, and would be overwritten", path.display()))
        .help("choose another file"))
}
