//! Standard output, standard error, signals and exit codes.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::drive::Control;
use crate::input::{Error, ErrorKind};
use crate::output::plain;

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
    match writeln!(stdout, "{text}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::run(format!("cannot write the result: {error}")))
        }
        _ => Ok(Exit::Done),
    }
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<Exit, Error> {
    print(&serde_json::to_string(value).map_err(|error| Error::run(error.to_string()))?)
}

pub(super) fn print_note(note: &str) {
    _ = writeln!(io::stderr(), "note: {}", plain(note));
}

pub(super) fn print_error(error: &Error) -> Exit {
    _ = writeln!(io::stderr(), "error: {error}");
    match error.kind() {
        ErrorKind::Input => Exit::BadInput,
        ErrorKind::Run => Exit::Failed,
    }
}

/// Prints the error that ended some work, which an interrupt may have caused.
pub(super) fn print_ending(error: &Error, control: &Control) -> Exit {
    let exit = print_error(error);
    if control.should_stop() && !error.is_passing() { Exit::Interrupted } else { exit }
}

/// How often to look whether a second SIGINT should now end the process.
const GRACE: Duration = Duration::from_millis(100);

/// A control that stops at the first SIGINT or SIGTERM. A later SIGINT ends the process at once.
/// One that follows straight on does not, nor does a second SIGTERM: `timeout` and schedulers
/// often send two before a checkpoint is safe.
pub(super) fn interruptible() -> Control {
    let (control, is_impatient) = (Control::default(), Arc::<AtomicBool>::default());
    // Without a handler the signal ends the process, which is the next best thing.
    _ = flag::register_conditional_shutdown(SIGINT, Exit::Interrupted as i32, is_impatient.clone());
    let watcher = control.inner();
    _ = thread::Builder::new().stack_size(1 << 16).spawn(move || {
        while !watcher.should_stop() {
            thread::sleep(GRACE);
        }
        thread::sleep(GRACE);
        is_impatient.store(true, Ordering::Relaxed);
    });
    for signal in [SIGINT, SIGTERM] {
        _ = flag::register(signal, control.stop.clone());
    }
    // With a handler, a file that outgrows `ulimit -f` is an error like a full disk.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    control
}

pub(super) fn program_name() -> String {
    let path = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    path.file_stem().map_or("spinney".into(), |name| name.to_string_lossy().into_owned())
}
