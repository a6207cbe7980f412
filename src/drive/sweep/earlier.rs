//! Finds out whether the runs that a folder holds are what the rules at hand would give.
//!
//! Runs that other code wrote are all done again and compared. If every one holds, they are recorded
//! anew under this code's fingerprint, so that is done only once. Of runs that this same code wrote,
//! a few are done again, since code can depend on more than its fingerprint covers.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::folder::Folder;
use super::journal::{ERROR, Journals, Record, Writer, is_about_memory, is_hidden};
use super::runs::{Lines, Runner};
use super::{Run, Shard, row};
use crate::base::Error;
use crate::drive::in_order::in_order;
use crate::drive::{Outputs, same_rules};
use crate::engine::{Fields, flatten};
use crate::output::OutputFile;

/// The most runs of the same code that are done again.
const MOST_SAMPLED: usize = 128;

/// The first sampled run is done however long it takes, and the others if they fit in this time.
const BUDGET: Duration = Duration::from_secs(2);

/// The most records that are read to choose the sample.
const MOST_SCANNED: usize = 1 << 20;

impl Runner<'_> {
    /// Refuses rules that give other results than the folder has, unless it `is_trusting`.
    pub fn check_earlier_runs(&self, is_trusting: bool) -> Result<(), Error> {
        let journals = self.folder.journals(Shard::WHOLE)?;
        let has_doubtful = journals.writers().any(|writer| self.doubts(writer));
        if has_doubtful && self.record_anew(is_trusting)? {
            return Ok(());
        }
        if is_trusting { Ok(()) } else { self.check_a_few(journals) }
    }

    /// Whether a writer's runs count only once they have been done again. Earlier releases gave
    /// some wrong exact odds, and left nothing to tell whether a table of agents is whole.
    fn doubts(&self, writer: Writer) -> bool {
        match (writer, self.writer) {
            (Writer::Unknown, Writer::BuiltIn) => self.manifest.exact || self.manifest.kept.agents,
            _ => writer != self.writer,
        }
    }

    /// Records every doubtful run under this code's fingerprint, or none if one differs. Returns
    /// whether there were any.
    fn record_anew(&self, is_trusting: bool) -> Result<bool, Error> {
        let notes = &self.scenario.spec.inputs.notes;
        let Some(_claim) = self.folder.claim_earlier_runs(notes, self.control)? else {
            return Ok(true);
        };
        let mut journals = self.folder.journals(Shard::WHOLE)?;
        let mut counted = journals.clone();
        let mut count = 0;
        while self.next_doubtful(&mut counted)?.is_some() {
            count += 1;
        }
        if count == 0 {
            return Ok(false);
        } else if !is_trusting {
            notes.add(format!(
                "this is not known to be the code that did {count} of the runs, so they are done \
                 again and compared; `--trust` skips that"
            ));
        }
        self.control.set_total(count);
        let mut file = OutputFile::create(&self.folder.next_journal(Shard::WHOLE)?)?;
        file.write_all(self.writer.line().as_bytes()).map_err(|error| file.failure(&error))?;
        let mut last_header = None;
        let write = |lines: Lines| {
            lines.write(&mut file, &mut last_header).map_err(|error| file.failure(&error))
        };
        let trial_path = self.folder.trial_path();
        let trial = Folder(&trial_path);
        let redo = |job| match is_trusting {
            true => Ok(copied(job)),
            false => self.do_job(job, trial, |record, row| self.compare(record, row, trial)),
        };
        let done = in_order(self.jobs(|| self.next_doubtful(&mut journals)), redo, write);
        _ = fs::remove_dir_all(&trial_path);
        done?;
        if !self.control.should_stop() {
            file.stage()?.commit()?;
        }
        self.control.set_done(0);
        Ok(true)
    }

    fn next_doubtful(&self, journals: &mut Journals) -> Result<Option<(Run, Record)>, Error> {
        while let Some(record) = journals.next()? {
            if self.manifest.has(record.run) && self.doubts(record.writer) {
                return Ok(Some((record.run, record)));
            }
        }
        Ok(None)
    }

    /// Compares a run's new row, and its files in `trial`, with the recorded ones.
    fn compare(&self, record: &Record, row: &Fields, trial: Folder) -> Result<(), Error> {
        let mut difference = self.other_value(record, row)?;
        let is_whole = self.folder.damaged_file(self.manifest.kept, record).is_none();
        for kind in self.manifest.kept.kinds() {
            let old = self.folder.table(kind, record.run);
            let new = trial.table(kind, record.run);
            if difference.is_none() && is_whole && !record.header.is_failure() {
                difference = other_cell(&old, &new).map(|cell| format!("{cell} in its {kind}"));
            }
            _ = fs::remove_file(new);
        }
        let Some(difference) = difference else { return Ok(()) };
        if (record.writer, self.writer) == (Writer::Unknown, Writer::BuiltIn) && self.manifest.exact
        {
            let note = "an earlier release recorded some wrong odds, which are now corrected";
            self.scenario.spec.inputs.notes.add(note);
            return Ok(());
        }
        Err(self.refusal(record.run, &difference))
    }

    fn refusal(&self, Run { point, replicate }: Run, difference: &str) -> Error {
        let reason = format!("point {point}, replicate {replicate} {difference}");
        same_rules::edited(&format!("`{}`", self.folder.0.display()), &reason)
    }

    /// Describes the first value that differs from the record. A new column does not count, and nor
    /// does a run that failed before.
    fn other_value(&self, record: &Record, row: &Fields) -> Result<Option<String>, Error> {
        if record.header.is_failure() {
            return Ok(None);
        } else if let Some(error) = row.get(ERROR).and_then(Value::as_str) {
            return match is_about_memory(error) {
                true => Err(Error::run(error).within("a recorded run cannot be done again")),
                false => Ok(Some(format!("had a result, and now fails: {error}"))),
            };
        }
        let mut now = HashMap::default();
        flatten(row, &mut |name, value| {
            let name = row::unused_name(name, |name| now.contains_key(name));
            now.insert(name, value);
        });
        // In exact mode `rounds` is only how far the search had to look.
        let counts = |name: &str| !(is_hidden(name) || (self.manifest.exact && name == "rounds"));
        // Exact odds are followed only until what is left is negligible.
        let slack = if self.manifest.exact { 1e-12 } else { 0.0 };
        let mut recorded = record.header.fields.iter().zip(record.values());
        Ok(recorded.find_map(|((name, _), was)| {
            let is = now.get(name).copied().unwrap_or(&Value::Null);
            (counts(name) && !agree(&was, is, slack))
                .then(|| format!("had `{name}` = {was}, and now has {is}"))
        }))
    }

    fn check_a_few(&self, journals: Journals) -> Result<(), Error> {
        let records = self.choose_a_few(journals)?;
        let started = Instant::now();
        for (index, record) in records.iter().enumerate() {
            if index > 0 && started.elapsed() + Duration::from_nanos(record.nanoseconds) > BUDGET {
                break;
            }
            let Run { point, replicate } = record.run;
            let scenario = row::scenario_at(self.scenario, self.manifest, point)?;
            // Each has a new world, so that what one leaves behind is not taken for a change of rules.
            let done = row::of_run(
                &scenario,
                replicate,
                self.manifest,
                &mut None,
                &Outputs::default(),
                self.control,
            );
            let row = match done {
                Ok(Some(row)) => row,
                Ok(None) => break,
                Err(error) if error.is_transient() || error.spoils_others() => return Err(error),
                Err(error) => row::of_failure(&error),
            };
            if let Some(difference) = self.other_value(record, &row)? {
                return Err(self.refusal(record.run, &difference));
            }
        }
        Ok(())
    }

    /// Runs from all over the sweep, the quickest first. A run that failed has no figures to compare.
    fn choose_a_few(&self, mut journals: Journals) -> Result<Vec<Record>, Error> {
        let mut by_hash = BTreeMap::new();
        for _ in 0..MOST_SCANNED {
            let Some(record) = journals.next()? else { break };
            if self.manifest.has(record.run) && !record.header.is_failure() {
                let key = [record.run.point, record.run.replicate].map(u64::to_le_bytes);
                by_hash.insert(xxh3_64(key.as_flattened()), record);
                if by_hash.len() > MOST_SAMPLED {
                    by_hash.pop_last();
                }
            }
        }
        let mut records: Vec<Record> = by_hash.into_values().collect();
        records.sort_by_key(|record| record.nanoseconds);
        Ok(records)
    }
}

fn copied(job: Vec<(Run, Record)>) -> Lines {
    let mut lines = Lines::default();
    for (run, record) in job {
        let names = record.header.fields.iter().map(|(name, _)| name.clone());
        lines.add(
            run,
            Duration::from_nanos(record.nanoseconds),
            names.zip(record.values()).collect(),
        );
    }
    lines
}

/// Decimals may differ in their last digits, as they do if a sum is taken in another order.
fn agree(one: &Value, other: &Value, slack: f64) -> bool {
    match one.as_f64().zip(other.as_f64()).filter(|_| one.is_f64() || other.is_f64()) {
        Some((one, other)) => (one - other).abs() <= slack + 1e-9 * one.abs(),
        None => one == other,
    }
}

/// The first cell of an old table that a new one lacks. The new one may have more columns. It may
/// have more rows too, since an old one with no receipt may have been cut.
fn other_cell(old: &Path, new: &Path) -> Option<String> {
    let compare = || -> csv::Result<Option<String>> {
        let mut old = csv::Reader::from_path(old)?;
        let mut new = csv::Reader::from_path(new)?;
        let names = old.headers()?.clone();
        let new_names = new.headers()?.clone();
        let place_of = |(place, name)| match new_names.get(place) == Some(name) {
            true => Some(place),
            false => new_names.iter().position(|other| other == name),
        };
        let places = Vec::from_iter(names.iter().enumerate().map(place_of));
        let mut new_rows = new.records();
        for row in old.records() {
            let row = row?;
            let new_row = new_rows.next().transpose()?.unwrap_or_default();
            for ((name, was), place) in names.iter().zip(&row).zip(&places) {
                let is = place.and_then(|place| new_row.get(place)).unwrap_or_default();
                if was != is {
                    return Ok(Some(format!("had `{name}` = {was}, and now has {is}")));
                }
            }
        }
        Ok(None)
    };
    compare().unwrap_or_else(|error| Some(format!("cannot be read ({error})")))
}
