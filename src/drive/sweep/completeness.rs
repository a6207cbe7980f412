//! Checks that a folder has every run of its sweep, undamaged and from one program.

use std::collections::BTreeSet;

use super::Shard;
use super::columns::Columns;
use super::folder::Folder;
use super::journal::{Journals, Record, Writer};
use super::manifest::Manifest;
use crate::base::Error;

const MOST_SHARDS_NAMED: usize = 50;

/// Reads the journals through, makes sure that they hold every run, and returns the columns of the
/// results.
pub(super) fn check_and_find_columns(
    folder: Folder,
    manifest: &Manifest,
    journals: Journals,
) -> Result<Columns, Error> {
    let mut columns = Columns::default();
    let mut found = 0;
    let mut last_header = None;
    let mut records = journals.clone();
    let mut first_writer = None;
    while let Some(record) = records.next()? {
        if !manifest.has(record.run) {
            continue;
        }
        found += 1;
        check_record(folder, manifest, &record, *first_writer.get_or_insert(record.writer))?;
        let header = &record.header;
        if last_header.replace(header.digest) != Some(header.digest) && !header.is_failure() {
            columns.add(&header.fields);
        }
    }
    if found < manifest.runs() {
        return Err(missing(folder, manifest, journals, found)?);
    }
    columns.add_error();
    Ok(columns)
}

/// Refuses a run that was recorded by code other than `writer`, or whose files have changed since.
fn check_record(
    folder: Folder,
    manifest: &Manifest,
    record: &Record,
    writer: Writer,
) -> Result<(), Error> {
    let is_users = |writer| matches!(writer, Writer::Code(_));
    if record.writer != writer && (is_users(writer) || is_users(record.writer)) {
        let problem = format!("the runs in `{}` come from different programs", folder.0.display());
        return Err(Error::run(problem).help(
            "give `spinney sweep` with no `--shard`, which runs the others again and compares them, \
             or with `--trust` takes them as they are",
        ));
    }
    folder.damaged_file(manifest.kept, record).map_or(Ok(()), |path| {
        Err(Error::run(format!("`{}` is gone, or not as its run wrote it", path.display()))
            .help("give the same `spinney sweep` command again, which does that run again"))
    })
}

/// Makes the error that says which shards have runs missing.
fn missing(
    folder: Folder,
    manifest: &Manifest,
    mut journals: Journals,
    found: u64,
) -> Result<Error, Error> {
    let count = folder.shard_count()?;
    let mut shards = BTreeSet::new();
    for run in Shard::WHOLE.runs(manifest) {
        if journals.find(run)?.is_none() {
            shards.insert(Shard::of(run, count).number);
        }
        if shards.len() as u64 == count {
            break;
        }
    }
    let problem = format!("`{}` has {found} of its {} runs", folder.0.display(), manifest.runs());
    if count == 1 {
        return Ok(Error::run(problem).help("give the same `spinney sweep` command again"));
    }
    let mut named: Vec<String> = shards
        .iter()
        .take(MOST_SHARDS_NAMED)
        .map(|&number| Shard { number, count }.to_string())
        .collect();
    if shards.len() > named.len() {
        named.push(format!("and {} more", shards.len() - named.len()));
    }
    Ok(Error::run(format!(
        "{problem}; these shards are missing or unfinished: {}",
        named.join(", ")
    ))
    .help("run them again, by these numbers if as a job array, or sweep with no `--shard`"))
}
