//! The command line, for the `spinney` binary and for yours.
//!
#![doc = include_str!("details.md")]

// Start at `args.rs`, which has every command. `dispatch` below leads to each one's file. They print
// what `job/` works out.
mod args;
mod catalogue;
mod progress;
mod run;
mod sweep;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Arguments, Command};
use self::terminal::{Exit, print, print_error};
use crate::base::{Error, plain, plain_json, thread_pool};
use crate::engine::Registry;
use crate::job::{self, Execution};

/// Runs Spinney's whole command line over the models in `registry`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     spinney::cli::main(spinney::models::builtin())
/// }
/// ```
pub fn main(registry: Registry) -> ExitCode {
    // Bevy panics at parameters that conflict, and the error that this becomes says it better.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.payload_as_str() {
        Some(words) if words.starts_with("error[B000") => {}
        Some(words) if plain(words) != words => terminal::print_note(&panic.to_string()),
        _ => print(panic),
    }));
    crate::base::keep_freed_memory();
    main_with(&registry, std::env::args_os()).into()
}

/// Runs the command line with these arguments, of which the first is the program's name, and returns
/// the exit code.
#[doc(hidden)]
pub fn main_with(registry: &Registry, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    if let Some(path) = arguments.first() {
        terminal::name_the_program(path);
    }
    let command = match Arguments::try_parse_from(&arguments) {
        Ok(parsed) => parsed.command,
        Err(error) => {
            // The complaint quotes what was typed, so it is made again of arguments that are safe.
            let safe = arguments.iter().map(|argument| plain(&argument.to_string_lossy()));
            let error = Arguments::try_parse_from(safe).err().unwrap_or(error);
            _ = error.print();
            return error.exit_code() as u8;
        }
    };
    dispatch(registry, command).unwrap_or_else(|error| print_error(&error)) as u8
}

/// Starts rayon's pool with this thread in it, so that handing out work needs no wake-up.
fn start_threads(execution: &Execution) -> Result<(), Error> {
    let pool = thread_pool(execution.threads.unwrap_or(0));
    match (pool.use_current_thread().build_global(), execution.threads) {
        (Err(error), Some(threads)) => {
            Err(Error::run(format!("cannot start {threads} threads: {error}")))
        }
        _ => Ok(()),
    }
}

fn dispatch(registry: &Registry, command: Command) -> Result<Exit, Error> {
    match command {
        Command::Run(arguments) => run::run(registry, &arguments),
        #[cfg(feature = "watch")]
        Command::Watch(arguments) => run::watch(registry, &arguments),
        Command::Resume(arguments) => run::resume(registry, &arguments),
        Command::Sweep(arguments) => sweep::sweep(registry, &arguments),
        Command::Collect { folder } => sweep::collect(&folder, &terminal::interruptible()),
        Command::Check(arguments) => run::check(registry, &arguments),
        Command::Conform(selection) => print(job::conform(&run::open(registry, &selection)?)?),
        Command::Profile(arguments) => run::profile(registry, &arguments),
        Command::Models { name: None } => print(&catalogue::list(registry)?),
        Command::Models { name: Some(name) } => print(&catalogue::describe(registry, &name)?),
        Command::New { model } => print(catalogue::new_scenario(registry, &model)?.trim_end()),
        Command::Schema => {
            print(&plain_json(&format!("{:#}", crate::scenario::scenario_schema(registry)?)))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Arguments::command(),
                terminal::program_name(),
                &mut script,
            );
            print(String::from_utf8_lossy(&script).replace('\t', "    ").trim_end())
        }
    }
}
