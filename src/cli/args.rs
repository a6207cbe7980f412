//! The commands. Most have their flags in `job/requests.rs`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::job::{Execution, Profile, Resume, Run, Selection, Sweep};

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
    /// Show a run on a page, and change it as it goes
    #[cfg(feature = "watch")]
    Watch(crate::job::Watch),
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

#[derive(Args)]
pub(super) struct Check {
    /// Scenario files, or names of built-in scenarios
    #[arg(required = true, value_name = "SCENARIO")]
    pub scenarios: Vec<String>,
    #[command(flatten)]
    pub execution: Execution,
}
