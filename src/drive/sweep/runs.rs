//! Does the runs that are left across threads, and writes them to a journal in order.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use serde_json::Value;

use super::folder::Folder;
use super::journal::{Header, Journals};
use super::manifest::Manifest;
use super::{Progress, Run, Shard, row};
use crate::base::{Error, lock};
use crate::drive::Control;
use crate::drive::in_order::in_order;
use crate::drive::replicates::Replicates;
use crate::engine::{Fields, flatten};
use crate::output::cannot_write;
use crate::scenario::Scenario;

/// About how long a job should take: long enough to repay handing it out, and little to lose.
const JOB_TIME: Duration = Duration::from_millis(4);
const MOST_RUNS_IN_A_JOB: usize = 1024;

pub(super) struct Runner<'a> {
    scenario: &'a Scenario,
    manifest: &'a Manifest,
    folder: Folder<'a>,
    control: &'a Control,
    /// Worlds that are not in use, each with its point.
    worlds: Mutex<Vec<(u64, Replicates)>>,
    /// The point that was last timed, and how many of its runs make a job.
    pace: Mutex<(u64, usize)>,
}

/// A job's lines, in stretches that share a header.
#[derive(Default)]
struct Lines {
    stretches: Vec<(Arc<Header>, Vec<u8>)>,
    runs: u64,
    failed: u64,
}

impl Lines {
    fn add(&mut self, run: Run, time: Duration, row: Fields) {
        let known = self.stretches.last().map_or(&[][..], |(header, _)| &header.fields);
        let (mut values, mut changed) = (Vec::<Value>::with_capacity(known.len()), None);
        let mut used = HashSet::default();
        flatten(&row, &mut |name, value| {
            let is_same =
                |(own, is_text): &(String, bool)| own == name && *is_text == value.is_string();
            if changed.is_some() || !known.get(values.len()).is_some_and(is_same) {
                let fields = changed.get_or_insert_with(|| {
                    used.extend(known[..values.len()].iter().map(|(name, _)| name.clone()));
                    known[..values.len()].to_vec()
                });
                let name = row::unused_name(name, |name| used.contains(name));
                used.insert(name.clone());
                fields.push((name, value.is_string()));
            }
            values.push(value.clone());
        });
        if let Some(fields) =
            changed.or_else(|| (values.len() < known.len()).then(|| known[..values.len()].to_vec()))
        {
            self.stretches.push((Arc::new(Header::new(fields)), Vec::new()));
        }
        if let Some((header, lines)) = self.stretches.last_mut() {
            header.write(run, time.as_nanos() as u64, &values, lines);
        }
        self.runs += 1;
    }
}

impl<'a> Runner<'a> {
    pub fn new(
        scenario: &'a Scenario,
        manifest: &'a Manifest,
        folder: Folder<'a>,
        control: &'a Control,
    ) -> Self {
        Self {
            scenario,
            manifest,
            folder,
            control,
            worlds: Mutex::default(),
            pace: Mutex::new((0, 1)),
        }
    }

    pub fn run(
        &self,
        shard: Shard,
        mut journals: Journals,
        progress: &mut Progress,
    ) -> Result<(), Error> {
        let mut wanted = shard.runs(self.manifest).peekable();
        let next_job = || {
            let (mut job, (timed, size)): (Vec<Run>, _) = (Vec::new(), *lock(&self.pace));
            let fits = |job: &[Run], run: &Run| {
                job.first()
                    .is_none_or(|first| [first.point, timed] == [run.point; 2] && job.len() < size)
            };
            while let Some(run) =
                wanted.next_if(|run| fits(&job, run) && !self.control.should_stop())
            {
                job.extend(journals.find(run)?.is_none().then_some(run));
            }
            Ok((!job.is_empty()).then_some(job))
        };
        let ((mut file, path), mut last_header) = (self.folder.new_journal(shard)?, None);
        let failed = |error| cannot_write(&path, &error);
        let write = |job: Lines| {
            for (header, lines) in job.stretches {
                if last_header.replace(header.digest) != Some(header.digest) {
                    file.write_all(&[&header.line[..], b"\n"].concat()).map_err(failed)?;
                }
                file.write_all(&lines).map_err(failed)?;
            }
            progress.done_now += job.runs;
            progress.failed += job.failed;
            Ok(())
        };
        in_order(next_job, |job| self.do_job(&job), write)?;
        // Another machine may collect next.
        if shard == Shard::WHOLE { Ok(()) } else { file.sync_data().map_err(failed) }
    }

    /// Does runs of one point.
    fn do_job(&self, runs: &[Run]) -> Result<Lines, Error> {
        let (number, mut lines, started) = (runs[0].point, Lines::default(), Instant::now());
        let point = row::scenario_at(self.scenario, self.manifest, number)?;
        let mut world = {
            let mut worlds = lock(&self.worlds);
            let place =
                worlds.iter().position(|&(own, _)| own == number).or(worlds.len().checked_sub(1));
            place.map(|place| worlds.swap_remove(place))
        }
        .and_then(|(own, world)| (own == number).then_some(world));
        for &run in runs.iter().take_while(|_| !self.control.should_stop()) {
            let (begun, outputs) = (Instant::now(), self.folder.outputs(self.manifest.kept, run)?);
            match row::of_run(
                (&point, run.replicate),
                (self.manifest, &mut world),
                &outputs,
                self.control,
            ) {
                Ok(Some(row)) => lines.add(run, begun.elapsed(), row),
                Ok(None) => break,
                Err(error) if error.is_transient() => return Err(error),
                Err(error) => {
                    lines.add(run, begun.elapsed(), row::of_failure(&error));
                    lines.failed += 1;
                }
            }
        }
        lock(&self.worlds).extend(world.map(|world| (number, world)));
        let size = (JOB_TIME.div_duration_f64(started.elapsed()) * runs.len() as f64) as usize;
        *lock(&self.pace) = (number, size.clamp(1, MOST_RUNS_IN_A_JOB.min(16 * runs.len())));
        self.control.add_done(lines.runs);
        Ok(lines)
    }
}
