//! `sweep` and `collect`.

use std::num::NonZeroU64;
use std::path::Path;

use super::progress::ProgressKind;
use super::terminal::{Exit, interruptible, print, print_error, print_note, program_name};
use super::{args, scheduler};
use crate::base::{Error, Notes, plain};
use crate::drive::Control;
use crate::drive::sweep::{self, Collected, Kept, Progress, Request, Shard};
use crate::engine::{Registry, View};
use crate::output::show_view;

/// The points that the terminal is shown.
const MOST_ROWS: usize = 30;

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

impl args::Sweep {
    fn shard(&self) -> Result<Shard, Error> {
        match self.shard.as_deref() {
            None => Ok(Shard::WHOLE),
            Some("auto") => scheduler::shard(variable, sweep::shard_count(&self.out)),
            Some(typed) => typed
                .parse()
                .map_err(|help| Error::input(format!("`--shard` cannot be `{typed}`")).help(help)),
        }
    }

    pub(super) fn request(&self) -> Result<Request, Error> {
        let &Self { metrics, metrics_every, metrics_ends, agents, agents_every, .. } = self;
        let metrics_every = metrics.then(|| metrics_every.unwrap_or(NonZeroU64::MIN));
        let kept = Kept { metrics_every, metrics_ends, agents, agents_every };
        Ok(Request { shard: self.shard()?, kept, is_trusting: self.trust })
    }
}

pub(super) fn sweep(registry: &Registry, arguments: &args::Sweep) -> Result<Exit, Error> {
    let request @ Request { shard, .. } = arguments.request()?;
    let scenario = arguments.execution.limit(arguments.selection.open(registry)?);
    arguments.execution.start_threads()?;
    let (folder, control) = (&arguments.out, interruptible());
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
    Ok(if failed > 0 && !scheduler::has_peers(&variable) { Exit::Failed } else { Exit::Done })
}

pub(super) fn collect(folder: &Path, control: &Control) -> Result<Exit, Error> {
    let collected = sweep::collect(folder, &Notes::heard_by(print_note), control)?;
    let (text, failure) = describe(folder, collected);
    print(&text)?;
    Ok(failure.as_ref().map_or(Exit::Done, print_error))
}

/// What a reader is told, and an error if any run failed.
pub(super) fn describe(folder: &Path, collected: Collected) -> (String, Option<Error>) {
    let Collected { headline, mut table, files, failed, first_failure, .. } = collected;
    if let View::Table { rows, .. } = &mut table
        && rows.len() > MOST_ROWS
    {
        rows.truncate(MOST_ROWS);
        rows.push(vec!["…".to_owned()]);
    }
    let files = format!("{} has {}.", folder.display(), files.join(", "));
    let failure = first_failure.map(|first| {
        Error::run(format!("{failed} of the runs failed, first at {first}"))
            .help("the `error` column of results.csv has each one's cause")
    });
    ([plain(&headline), show_view(&table), plain(&files)].join("\n\n"), failure)
}
