//! Does the runs that are left across threads, and writes them to a journal in order.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use serde_json::Value;

use super::folder::Folder;
use super::journal::{ERROR, Header, Journals, Record, Writer, is_about_memory};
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
    pub scenario: &'a Scenario,
    pub manifest: &'a Manifest,
    pub folder: Folder<'a>,
    pub control: &'a Control,
    pub writer: Writer,
    /// Worlds that are not in use, each with its point.
    worlds: Mutex<Vec<(u64, Replicates)>>,
    /// The point that was last timed, and how many of its runs make a job.
    pace: Mutex<(u64, usize)>,
}

/// A job's lines, in stretches that share a header.
#[derive(Default)]
pub(super) struct Lines {
    stretches: Vec<(Arc<Header>, Vec<u8>)>,
    runs: u64,
    failed: u64,
}

impl Lines {
    /// Writes the lines, with a header wherever it changes. `last_header` is the digest of the last
    /// one in the file.
    pub fn write(&self, file: &mut impl Write, last_header: &mut Option<u64>) -> io::Result<()> {
        for (header, lines) in &self.stretches {
            if last_header.replace(header.digest) != Some(header.digest) {
                file.write_all(&[&header.line[..], b"\n"].concat())?;
            }
            file.write_all(lines)?;
        }
        Ok(())
    }

    pub fn add(&mut self, run: Run, time: Duration, row: Fields) {
        self.failed += u64::from(row.contains_key(ERROR));
        let known = self.stretches.last().map_or(&[][..], |(header, _)| &header.fields);
        let mut values = Vec::<Value>::with_capacity(known.len());
        let mut changed = None;
        let mut used = HashSet::default();
        flatten(&row, &mut |name, value| {
            let is_same =
                |(field, is_text): &(String, bool)| field == name && *is_text == value.is_string();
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
            writer: Writer::of(scenario.spec.model.code.fingerprint()),
            worlds: Mutex::default(),
            pace: Mutex::new((0, 1)),
        }
    }

    /// Whether a recorded run need not be done again.
    pub fn is_done(&self, record: &Record) -> bool {
        !record.lacked_memory() && self.folder.damaged_file(self.manifest.kept, record).is_none()
    }

    /// Cuts runs into jobs, each of one point. `next` gives them in order.
    pub fn jobs<Task>(
        &self,
        mut next: impl FnMut() -> Result<Option<(Run, Task)>, Error>,
    ) -> impl FnMut() -> Result<Option<Vec<(Run, Task)>>, Error> {
        let mut held = None;
        move || {
            let (timed, size) = *lock(&self.pace);
            let mut job: Vec<(Run, Task)> = Vec::new();
            while !self.control.should_stop() {
                let Some(task) = held.take().map_or_else(&mut next, |task| Ok(Some(task)))? else {
                    break;
                };
                let fits = |(first, _): &(Run, Task)| {
                    [first.point, timed] == [task.0.point; 2] && job.len() < size
                };
                if !job.first().is_none_or(fits) {
                    held = Some(task);
                    break;
                }
                job.push(task);
            }
            Ok((!job.is_empty()).then_some(job))
        }
    }

    pub fn run(
        &self,
        shard: Shard,
        mut journals: Journals,
        progress: &mut Progress,
    ) -> Result<(), Error> {
        let mut wanted = shard.runs(self.manifest);
        let next_job = self.jobs(|| {
            for run in wanted.by_ref() {
                if !journals.find(run)?.is_some_and(|record| self.is_done(&record)) {
                    return Ok(Some((run, ())));
                }
            }
            Ok(None)
        });
        let (mut file, path) = self.folder.new_journal(shard)?;
        let mut last_header = None;
        let failed = |error| cannot_write(&path, &error);
        file.write_all(self.writer.line().as_bytes()).map_err(failed)?;
        let write = |job: Lines| {
            job.write(&mut file, &mut last_header).map_err(failed)?;
            progress.done_now += job.runs;
            progress.failed += job.failed;
            Ok(())
        };
        in_order(next_job, |job| self.do_job(job, self.folder, |_, _| Ok(())), write)?;
        // Another machine may collect next.
        if shard == Shard::WHOLE { Ok(()) } else { file.sync_data().map_err(failed) }
    }

    /// Does runs of one point, whose files go in `folder`. `check` sees the row of each.
    pub fn do_job<Task>(
        &self,
        runs: Vec<(Run, Task)>,
        folder: Folder,
        check: impl Fn(&Task, &Fields) -> Result<(), Error>,
    ) -> Result<Lines, Error> {
        let number = runs[0].0.point;
        let started = Instant::now();
        let point = row::scenario_at(self.scenario, self.manifest, number)?;
        let is_built_in = point.spec.model.code.is_built_in();
        let mut world = {
            let mut worlds = lock(&self.worlds);
            let place = worlds
                .iter()
                .position(|&(world_point, _)| world_point == number)
                .or(worlds.len().checked_sub(1));
            place.map(|place| worlds.swap_remove(place))
        }
        .and_then(|(world_point, world)| (world_point == number).then_some(world));
        let mut do_runs = |reuses_worlds: bool| {
            let mut lines = Lines::default();
            for (run, task) in runs.iter().take_while(|_| !self.control.should_stop()) {
                let begun = Instant::now();
                let is_in_a_used_world = world.is_some();
                let Some(row) = self.row_of(&point, *run, folder, &mut world)? else { break };
                let time = begun.elapsed();
                if row.contains_key(ERROR) && is_in_a_used_world && !is_built_in {
                    return Ok(None);
                } else if let Some(mut used) = world.take_if(|_| !reuses_worlds) {
                    used.refuse_leftovers()?;
                }
                if let Err(difference) = check(task, &row) {
                    // A leftover in the world would be the real cause.
                    world.as_mut().map_or(Ok(()), Replicates::refuse_leftovers)?;
                    return Err(difference);
                }
                lines.add(*run, time, row);
            }
            Ok::<_, Error>(Some(lines))
        };
        // A world in which a run has failed cannot be tried, so what earlier runs left there may have
        // caused that failure, or spoilt other rows. Then each run is done again in a new world.
        let lines = match do_runs(true)? {
            Some(lines) => lines,
            None => do_runs(false)?.unwrap_or_default(),
        };
        let taken = started.elapsed();
        if let Some(replicates) = &mut world {
            replicates.refuse_leftovers()?;
        }
        // That check can be slow, and must stay a small part of a job.
        let job_time = JOB_TIME.max(10 * (started.elapsed() - taken));
        lock(&self.worlds).extend(world.map(|world| (number, world)));
        let size = (job_time.div_duration_f64(taken) * runs.len() as f64) as usize;
        *lock(&self.pace) = (number, size.clamp(1, MOST_RUNS_IN_A_JOB.min(16 * runs.len())));
        self.control.add_done(lines.runs);
        Ok(lines)
    }

    /// The row of a run, which has its error if it fails. `None` on an interrupt.
    fn row_of(
        &self,
        point: &Scenario,
        run: Run,
        folder: Folder,
        world: &mut Option<Replicates>,
    ) -> Result<Option<Fields>, Error> {
        let outputs = folder.outputs(self.manifest.kept, run)?;
        match row::of_run(point, run.replicate, self.manifest, world, &outputs, self.control) {
            Ok(row) => Ok(row),
            Err(error) if error.is_interruption() => Ok(None),
            Err(error) if error.spoils_others() => Err(error),
            Err(error) if error.is_transient() && !is_about_memory(error.message()) => Err(error),
            Err(error) => {
                // The table has only the cause, and a refusal of a file shows the line and the remedy too.
                if error.place().is_some() {
                    self.scenario.spec.inputs.notes.add(error.to_string());
                }
                Ok(Some(row::of_failure(&error)))
            }
        }
    }
}
