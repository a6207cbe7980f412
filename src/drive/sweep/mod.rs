//! Many runs over a design of parameters, kept in a folder.
//!
//! Each process appends the runs that it does, in order, to a [`journal`] of its own, and never
//! changes another's. What is left to do, and the tables that [`collect`] writes, both come from
//! merging the journals. So a kill, a second process and any number of shards are one case.
//! Runs that were recorded before count once [`earlier`] has found that they still hold.

mod collect;
mod columns;
mod completeness;
mod earlier;
mod folder;
mod journal;
mod long;
mod manifest;
mod overview;
mod plots;
mod row;
mod runs;
mod shard;
mod sums;
mod tables;

use std::path::Path;

pub(crate) use self::collect::{Collected, collect};
use self::folder::Folder;
pub(crate) use self::manifest::Kept;
use self::manifest::Manifest;
use self::runs::Runner;
pub(crate) use self::shard::Shard;
use super::Control;
use crate::base::Error;
use crate::scenario::Scenario;
use crate::upgrade;

/// One run of a sweep. Runs sort by point, then by replicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    point: u64,
    replicate: u64,
}

/// What one process is asked to do.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub shard: Shard,
    pub kept: Kept,
    /// Whether the folder's runs count without being run again.
    pub is_trusting: bool,
}

/// How a shard's share of the runs stands.
#[derive(Default)]
pub(crate) struct Progress {
    pub share: u64,
    pub done_before: u64,
    pub done_now: u64,
    /// How many runs failed, in this process or an earlier one.
    pub failed: u64,
}

fn interrupted_collecting() -> Error {
    Error::run("interrupted before the tables were written; no run is lost").interruption()
}

/// How many shards the sweep in a folder was last split into, or 1 if there is none.
pub(crate) fn shard_count(path: &Path) -> u64 {
    Folder(path).shard_count().unwrap_or(1)
}

/// Does the runs of a shard that the folder lacks.
pub(crate) fn sweep(
    scenario: &Scenario,
    path: &Path,
    Request { shard, kept, is_trusting }: Request,
    control: &Control,
) -> Result<Progress, Error> {
    let folder = Folder(path);
    let notes = &scenario.spec.inputs.notes;
    let edition = folder.manifest().ok().and_then(|found| found.edition);
    scenario.spec.inputs.convert_with(upgrade::converter(edition));
    let wanted = Manifest::of(scenario, kept)?;
    folder.refuse_inputs_among_outputs(&scenario.input_paths())?;
    let mut manifest = folder.adopt(&wanted)?;
    if manifest.spinney != wanted.spinney {
        notes.add(format!("Spinney {} began this sweep", manifest.spinney));
    }
    let samples_before = std::mem::replace(&mut manifest.samples, wanted.samples);
    let share = shard.count_runs(&manifest);
    let Some(_claim) = folder.claim(shard, notes, control)? else {
        return Ok(Progress { share, ..Progress::default() });
    };
    let runner = Runner::new(scenario, &manifest, folder, control);
    runner.check_earlier_runs(is_trusting)?;
    if samples_before < manifest.samples && !control.should_stop() {
        folder.raise_samples(manifest.samples)?;
    }
    let mut progress = Progress { share, ..Progress::default() };
    let journals = folder.journals(shard)?;
    let mut earlier = journals.clone();
    while let Some(record) = earlier.next()? {
        if manifest.has(record.run) && shard.has(record.run) && runner.is_done(&record) {
            progress.done_before += 1;
            progress.failed += u64::from(record.header.is_failure());
        }
    }
    control.set_total(share - progress.done_before);
    if progress.done_before < share && !control.should_stop() {
        runner.run(shard, journals, &mut progress)?;
    }
    Ok(progress)
}
