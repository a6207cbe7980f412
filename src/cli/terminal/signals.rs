//! What each signal does to the work in hand.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::{Exit, print_error, print_note};
use crate::drive::Control;

/// How often to look for a signal, and how long after one a second SIGINT counts as the same.
const POLL: Duration = Duration::from_millis(100);

/// How long work has to stop by itself after SIGTERM or SIGHUP.
const DEADLINE: Duration = Duration::from_millis(600);

/// A control that stops at the first SIGINT, SIGTERM or SIGHUP, and saves at SIGUSR1.
///
/// A later SIGINT ends the process at once. One that follows straight on does not, nor does a
/// second SIGTERM: `timeout` and schedulers often send two before a checkpoint is safe.
pub(in crate::cli) fn interruptible() -> Control {
    let control = Control::default();
    let ends_at_sigint = Arc::<AtomicBool>::default();
    let has_deadline = Arc::<AtomicBool>::default();
    // Without a handler the signal ends the process, which is the next best thing.
    _ = flag::register(SIGINT, control.stop.clone());
    _ = flag::register_conditional_shutdown(
        SIGINT,
        Exit::Interrupted as i32,
        ends_at_sigint.clone(),
    );
    let stop_at = |signal| {
        _ = flag::register(signal, control.stop.clone());
        _ = flag::register(signal, has_deadline.clone());
    };
    stop_at(SIGTERM);
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGUSR1, SIGXFSZ};
        if !is_hang_up_ignored() {
            stop_at(SIGHUP);
        }
        _ = flag::register(SIGUSR1, control.save.clone());
        // With a handler, a file that outgrows `ulimit -f` is an error like a full disk.
        _ = flag::register(SIGXFSZ, Arc::default());
    }
    let stop = control.stop.clone();
    let forced_exit = control.forced_exit.clone();
    _ = thread::Builder::new().stack_size(1 << 18).spawn(move || {
        wait_for(&stop);
        thread::sleep(POLL);
        ends_at_sigint.store(true, Ordering::Relaxed);
        wait_for(&has_deadline);
        thread::sleep(DEADLINE - POLL);
        forced_exit.end_if_allowed(|saved| {
            print_note(
                "interrupted during work that could not stop in time, so there is no result",
            );
            std::process::exit(
                saved.as_ref().map_or_else(print_error, |()| Exit::Interrupted) as i32
            )
        });
    });
    control
}

fn wait_for(flag: &AtomicBool) {
    while !flag.load(Ordering::Relaxed) {
        thread::sleep(POLL);
    }
}

/// Whether SIGHUP was inherited as ignored, as under `nohup`. It is the last bit of the mask.
#[cfg(target_os = "linux")]
fn is_hang_up_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| mask.chars().last()?.to_digit(16)).is_none_or(|digit| digit & 1 == 1)
}

/// Whether SIGHUP was inherited as ignored, as under `nohup`. A child then survives one too.
#[cfg(all(unix, not(target_os = "linux")))]
fn is_hang_up_ignored() -> bool {
    let shell = std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status();
    shell.map_or(true, |status| status.success())
}
