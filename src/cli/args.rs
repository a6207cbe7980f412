//! The commands and their flags.

use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use crate::engine::Tier;

/// Runs simulations that advance in rounds.
#[derive(Parser)]
#[command(
    name = "spinney",
    version,
    after_help = "Start with `spinney run elves` or `spinney models`."
)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run a scenario and print its result
    Run(Run),
    /// Go on from a checkpoint
    Resume(Resume),
    /// Run a scenario over many values of its parameters
    Sweep(Sweep),
    /// Write a sweep's tables and report once all its shards are done
    Collect {
        /// The sweep's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Show what each stage and system of a scenario costs
    Profile(Profile),
    /// Check scenarios and their inputs, and run those that have an [expect]
    Check(Check),
    /// Test that a model gives the same bytes on any threads, tier and CPU, and when restored
    Conform(Selection),
    /// List the models, or describe one
    Models {
        /// The model to describe
        name: Option<String>,
    },
    /// Print a commented scenario to start from
    New {
        /// The model that it runs
        model: String,
    },
    /// Print the JSON Schema of scenario files, for editors
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

fn thread_count() -> RangedU64ValueParser<usize> {
    (1..=1024).into()
}

/// A scenario and changes to it.
#[derive(Args)]
pub(super) struct Selection {
    /// A scenario file, `-` for standard input, or the name of a built-in scenario
    pub scenario: String,
    /// Override a top-level key or a parameter
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

/// How to do the work. None of it changes a result.
#[derive(Args)]
pub(super) struct Execution {
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub threads: Option<usize>,
    /// Run the rules as written: on the entities tier, with no exact shortcut
    #[arg(long)]
    pub no_shortcuts: bool,
}

#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub wanted: OutputFlags,
}

#[derive(Args)]
pub(super) struct Resume {
    /// A file that --checkpoint wrote. The run goes on writing it, and its other outputs
    #[arg(value_name = "CHECKPOINT")]
    pub from: PathBuf,
    /// Stop at another round
    #[arg(long, value_name = "rounds=N")]
    pub set: Vec<String>,
    /// Take the checkpoint's rounds as they are, though the rules may have been edited since
    #[arg(long)]
    pub trust: bool,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub wanted: OutputFlags,
}

/// What to write of a run.
#[derive(Args)]
#[command(next_help_heading = "Outputs")]
pub(super) struct OutputFlags {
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
}

#[derive(Args)]
pub(super) struct Sweep {
    #[command(flatten)]
    pub selection: Selection,
    /// The folder for the results. Give it again to go on
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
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
    #[arg(long, value_name = "N", requires = "metrics")]
    pub metrics_every: Option<NonZeroU64>,
    /// Keep the metrics of round 0 and of the last round too
    #[arg(long, requires = "metrics")]
    pub metrics_ends: bool,
    /// Also keep each run's final agents
    #[arg(long)]
    pub agents: bool,
    /// Keep the agents at the start and every N rounds too
    #[arg(long, value_name = "N", requires = "agents")]
    pub agents_every: Option<NonZeroU64>,
}

#[derive(Args)]
pub(super) struct Check {
    /// Scenario files, or names of built-in scenarios
    #[arg(required = true, value_name = "SCENARIO")]
    pub scenarios: Vec<String>,
    #[command(flatten)]
    pub execution: Execution,
}

#[derive(Args)]
pub(super) struct Profile {
    #[command(flatten)]
    pub selection: Selection,
    /// Thread counts to compare [default: one a core]
    #[arg(long, value_name = "N[,N]", value_delimiter = ',', value_parser = thread_count())]
    pub threads: Vec<usize>,
    /// Run the rules as written: on the entities tier, with no exact shortcut
    #[arg(long, conflicts_with = "tier")]
    pub no_shortcuts: bool,
    /// Allow no tier faster than this
    #[arg(long, value_parser = tier())]
    pub tier: Option<Tier>,
    /// How many runs without timers to take `plain_seconds` over
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::from(1..=10_000_000))]
    pub repeat: usize,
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
