//! Threads for the engine, in a process that may have been forked.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPool};
use spinney::{Error, thread_pool};

/// A thread that Python knows enters it many times faster than a new one.
fn run_known(thread: ThreadBuilder) {
    Python::attach(|py| py.detach(|| thread.run()));
}

fn cannot_start(error: rayon::ThreadPoolBuildError) -> Error {
    Error::run(format!("cannot start the threads: {error}"))
}

/// Does `work` on so many threads of its own, or with 0 on one for each core.
pub fn on_new<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    thread_pool(threads).build_scoped(run_known, |pool| pool.install(work)).map_err(cannot_start)
}

/// The process that has rayon's global pool. A fork inherits the pool, but none of its threads.
static OWNER: OnceLock<u32> = OnceLock::new();

/// Does `work` on this thread with the global pool at hand, or in a fork on a pool of the fork's.
pub fn on_lasting<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    static FORKED: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let process = std::process::id();
    let start = || {
        // The command line may have started it already.
        _ = thread_pool(0).build_global();
        process
    };
    if *OWNER.get_or_init(start) == process {
        return Ok(work());
    }
    let mut forked = FORKED.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match &*forked {
        Some((owner, pool)) if *owner == process => pool.clone(),
        _ => {
            let pool = Arc::new(thread_pool(0).build().map_err(cannot_start)?);
            // Dropping the parent's would signal threads that are not there.
            std::mem::forget(forked.replace((process, pool.clone())));
            pool
        }
    };
    drop(forked);
    Ok(pool.install(work))
}

/// Runs the command line, which starts the global pool itself unless that has been done.
pub fn as_main<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    match OWNER.set(std::process::id()) {
        Ok(()) => Ok(work()),
        Err(_) => on_lasting(work),
    }
}
