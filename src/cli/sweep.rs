//! `sweep` and `collect`.

use std::path::Path;

use super::progress::ProgressKind;
use super::start_threads;
use super::terminal::{Exit, interruptible, print, print_error, print_note, program_name};
use crate::base::{Error, Notes, plain};
use crate::drive::Control;
use crate::drive::sweep::{self, Progress, Request, Shard};
use crate::engine::Registry;
use crate::job::collected::describe;
use crate::job::{Sweep, scheduler};

pub(super) fn sweep(registry: &Registry, arguments: &Sweep) -> Result<Exit, Error> {
    let (scenario, request @ Request { shard, .. }) =
        arguments.open(registry, Notes::heard_by(print_note))?;
    start_threads(&arguments.execution)?;
    let folder = &arguments.out;
    let control = interruptible();
    let Progress { share, done_before, done_now, failed } = ProgressKind::RUNS
        .during(&control, || sweep::sweep(&scenario, folder, request, &control))?;
    if done_before > 0 {
        print_note(&format!("{done_before} of {share} runs were done already"));
    }
    if control.should_stop() {
        let done = done_before + done_now;
        print_note(&format!(
            "interrupted with {done} of {share} runs done; the same command does the rest"
        ));
        return Ok(Exit::Interrupted);
    }
    if shard == Shard::WHOLE {
        return collect(folder, &control);
    }
    let next = plain(&format!("{} collect {}", program_name(), folder.display()));
    print(&format!(
        "shard {shard}: {share} runs, {failed} failed. When all shards are done: {next}"
    ))?;
    // Where one shard's failure would end the others, `collect` alone reports it.
    Ok(if failed > 0 && !scheduler::has_peers(&scheduler::variable) {
        Exit::Failed
    } else {
        Exit::Done
    })
}

pub(super) fn collect(folder: &Path, control: &Control) -> Result<Exit, Error> {
    let collected = sweep::collect(folder, &Notes::heard_by(print_note), control)?;
    let (text, failure) = describe(folder, collected);
    print(&text)?;
    Ok(failure.as_ref().map_or(Exit::Done, print_error))
}
