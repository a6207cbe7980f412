//! What can be asked of a job. The command line's flags and their help are these fields.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use serde::{Deserialize, Serialize};

use crate::engine::{Fields, Tier};

fn thread_count() -> RangedU64ValueParser<usize> {
    (1..=1024).into()
}

/// A scenario and changes to it.
#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// A scenario file, `-` for standard input, or the name of a built-in scenario
    pub scenario: String,
    /// Override a top-level key or a parameter
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// More overrides, as values. Rows of values serve for a file of them.
    #[arg(skip)]
    pub values: Fields,
    /// Texts to read in place of the files with these paths.
    #[arg(skip)]
    pub files: BTreeMap<String, String>,
}

/// How to do the work. None of it changes a result.
#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub struct Execution {
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub threads: Option<usize>,
    /// Run the rules as written: on the entities tier, with no exact shortcut
    #[arg(long)]
    pub no_shortcuts: bool,
}

/// Runs, samples or solves a scenario.
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None)]
pub struct Run {
    /// What to run
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// How to do it
    #[command(flatten)]
    #[serde(flatten)]
    pub execution: Execution,
    /// What to write or keep
    #[command(flatten)]
    #[serde(flatten)]
    pub wanted: OutputFlags,
}

/// Goes on from a checkpoint.
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None)]
pub struct Resume {
    /// A file that --checkpoint wrote. The run goes on writing it, and its other outputs
    #[arg(value_name = "CHECKPOINT")]
    pub from: PathBuf,
    /// Set `rounds`, or from here on a parameter that may change during a run
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// More of the same, as values.
    #[arg(skip)]
    pub values: Fields,
    /// Take the checkpoint's rounds as they are, though the rules may have been edited since
    #[arg(long)]
    pub trust: bool,
    /// How to do it
    #[command(flatten)]
    #[serde(flatten)]
    pub execution: Execution,
    /// What to write or keep
    #[command(flatten)]
    #[serde(flatten)]
    pub wanted: OutputFlags,
}

/// Shows a run on a page, which can steer it.
#[cfg(feature = "watch")]
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None)]
pub struct Watch {
    /// What to run
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// How to do it
    #[command(flatten)]
    #[serde(flatten)]
    pub execution: Execution,
    /// The port to listen on, at 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Only print the page's URL, and start no browser
    #[arg(long)]
    pub no_open: bool,
}

/// What to write of a run.
#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Outputs")]
pub struct OutputFlags {
    /// Print the outcome as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a row a round, as .csv or .jsonl. A sample has each metric's mean and spread
    #[arg(long, value_name = "FILE")]
    pub metrics: Option<PathBuf>,
    /// Keep only every Nth round's metrics
    #[arg(long, value_name = "N")]
    pub metrics_every: Option<NonZeroU64>,
    /// Keep the metrics of round 0 and of the last round too
    #[arg(long)]
    pub metrics_ends: bool,
    /// Write the final state, a row an agent, as .csv or .jsonl
    #[arg(long, value_name = "FILE")]
    pub agents: Option<PathBuf>,
    /// Write the agents at the start and every N rounds too
    #[arg(long, value_name = "N")]
    pub agents_every: Option<NonZeroU64>,
    /// Draw the final grid as a .png
    #[arg(long, value_name = "FILE")]
    pub image: Option<PathBuf>,
    /// Draw the whole run as a .gif
    #[arg(long, value_name = "FILE")]
    pub animation: Option<PathBuf>,
    /// Write a page of results, charts and a replay, as .html
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write what each option of each choice is worth under best play, as .csv or .jsonl
    #[arg(long, value_name = "FILE")]
    pub choices: Option<PathBuf>,
    /// Save the run when it ends or is interrupted, for `resume`
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Save it this often too
    #[arg(long, value_name = "ROUNDS")]
    pub checkpoint_every: Option<NonZeroU64>,
    /// The tables to have in the [`Answer`](super::Answer), in place of files.
    #[arg(skip)]
    pub record: Vec<Recorded>,
}

/// A table of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recorded {
    /// What `--metrics` writes.
    Metrics,
    /// What `--agents` writes.
    Agents,
    /// What `--choices` writes.
    Choices,
}

/// Runs a scenario at many points.
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None)]
pub struct Sweep {
    /// What to run
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// The folder for the results. Give it again to go on
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// How to do it
    #[command(flatten)]
    #[serde(flatten)]
    pub execution: Execution,
    /// Do only the Kth of N shares, or `auto` for the one that Slurm or MPI gives this process
    #[arg(long, value_name = "K/N")]
    pub shard: Option<String>,
    /// Take the folder's runs as they are, though the rules may have been edited since
    #[arg(long)]
    pub trust: bool,
    /// Also keep each run's metrics, and their mean and spread by round
    #[arg(long)]
    pub metrics: bool,
    /// Keep only every Nth round's metrics
    #[arg(long, value_name = "N")]
    pub metrics_every: Option<NonZeroU64>,
    /// Keep the metrics of round 0 and of the last round too
    #[arg(long)]
    pub metrics_ends: bool,
    /// Also keep each run's final agents
    #[arg(long)]
    pub agents: bool,
    /// Keep the agents at the start and every N rounds too
    #[arg(long, value_name = "N")]
    pub agents_every: Option<NonZeroU64>,
}

/// Times the stages and systems of a scenario.
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None)]
pub struct Profile {
    /// What to run
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// Thread counts to compare [default: one a core]
    #[arg(long, value_name = "N[,N]", value_delimiter = ',', value_parser = thread_count())]
    pub threads: Vec<usize>,
    /// Run the rules as written: on the entities tier, with no exact shortcut
    #[arg(long)]
    pub no_shortcuts: bool,
    /// Allow no tier faster than this
    #[arg(long, value_parser = tier())]
    pub tier: Option<Tier>,
    /// How many runs without timers to take `plain_seconds` over [default: 1]
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroU32>,
    /// Compare each system with this earlier output of `profile --json`
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<String>,
    /// Write the first 10,000 rounds as a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Print the profile as JSON
    #[arg(long)]
    pub json: bool,
}

fn tier() -> impl TypedValueParser<Value = Tier> {
    const TIERS: [Tier; 3] = [Tier::Entities, Tier::Tracked, Tier::Planes];
    let named =
        |name: String| TIERS.into_iter().find(|tier| tier.name() == name).unwrap_or(Tier::Entities);
    PossibleValuesParser::new(TIERS.map(Tier::name)).map(named)
}
