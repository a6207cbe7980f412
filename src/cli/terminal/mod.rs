//! Standard output, standard error, signals and exit codes.

mod signals;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

pub(super) use self::signals::interruptible;
use crate::base::{Error, ErrorKind, plain, plain_json};

/// The exit codes, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Interrupted = 130,
}

/// Prints a result. A reader that has closed the pipe has had all that it wanted.
pub(super) fn print(text: &str) -> Result<Exit, Error> {
    let mut stdout = io::stdout().lock();
    match writeln!(stdout, "{}", plain(text)).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::run(format!("cannot write the result: {error}")))
        }
        _ => Ok(Exit::Done),
    }
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<Exit, Error> {
    let json = serde_json::to_string(value).map_err(|error| Error::run(error.to_string()))?;
    print(&plain_json(&json))
}

pub(super) fn print_note(note: &str) {
    let label = if note.starts_with("warning: ") { "" } else { "note: " };
    _ = writeln!(io::stderr(), "{label}{}", plain(note));
}

pub(super) fn print_error(error: &Error) -> Exit {
    _ = writeln!(io::stderr(), "error: {error}");
    match error.kind() {
        _ if error.is_interruption() => Exit::Interrupted,
        ErrorKind::Input => Exit::BadInput,
        ErrorKind::Run => Exit::Failed,
    }
}

static PROGRAM: OnceLock<String> = OnceLock::new();

pub(super) fn name_the_program(path: &OsStr) {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    PROGRAM.get_or_init(|| name.trim_end_matches(".exe").to_owned());
}

pub(super) fn program_name() -> &'static str {
    PROGRAM.get().map_or("spinney", String::as_str)
}
