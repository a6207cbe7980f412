//! Turns a folder's journals into its tables and its report.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::columns::Columns;
use super::folder::{Folder, PRODUCTS};
use super::journal::{Journals, Record, Writer};
use super::long::{Joined, Joiner};
use super::manifest::Manifest;
use super::overview::Overview;
use super::row::is_win;
use super::{Run, Shard};
use crate::base::{Error, Notes};
use crate::drive::Control;
use crate::drive::in_order::in_order;
use crate::drive::statistics::Moments;
use crate::engine::{View, numeric};
use crate::output::{OutputFile, RowFormat, csv_row};

/// Replicates to a job. Sums are merged job by job, so this is part of the tables' bytes.
const BLOCK: u64 = 512;

const STATISTICS: [&str; 10] = [
    "n",
    "mean",
    "sd",
    "ci95_low",
    "ci95_high",
    "min",
    "max",
    "diff",
    "diff_ci95_low",
    "diff_ci95_high",
];

const MOST_SHARDS_NAMED: usize = 50;

pub(crate) struct Collected {
    pub headline: String,
    pub table: View,
    /// For each table that was written, whether each of its columns holds text.
    pub text_columns: Vec<(&'static str, Vec<bool>)>,
    /// The names of the files that were written.
    pub files: Vec<&'static str>,
    pub failed: u64,
    pub first_failure: Option<String>,
}

/// Some replicates of one point, each beside the same replicate of the first point.
struct Block {
    point: u64,
    records: Vec<(Record, Option<Record>)>,
}

/// The rows of a block, and its sums.
#[derive(Default)]
struct Rows {
    point: u64,
    results: Vec<u8>,
    timings: Vec<u8>,
    sums: Sums,
}

#[derive(Default)]
struct Sums {
    runs: u64,
    failed: u64,
    first_failure: Option<String>,
    /// For each numeric column, its values and their differences from the first point's.
    fields: Vec<[Moments; 2]>,
}

impl Sums {
    fn merge(&mut self, other: Self) {
        (self.runs, self.failed) = (self.runs + other.runs, self.failed + other.failed);
        self.first_failure = self.first_failure.take().or(other.first_failure);
        self.fields.resize(other.fields.len(), Default::default());
        let pairs = self.fields.as_flattened_mut().iter_mut().zip(other.fields.as_flattened());
        pairs.for_each(|(own, other)| own.merge(other));
    }

    fn cells(&self) -> impl Iterator<Item = Value> {
        let statistics = self.fields.iter().flat_map(|[values, differences]| {
            let (all, mut paired) = (values.describe(), differences.describe());
            if values.is_rate() {
                paired.ci95 = paired.ci95.map(|ends| ends.map(|end| end.clamp(-1.0, 1.0)));
            }
            let [[low, high], [diff_low, diff_high]] =
                [all.ci95, paired.ci95].map(|ends| ends.map_or([None; 2], |ends| ends.map(Some)));
            let rest =
                [all.mean, all.sd, low, high, all.min, all.max, paired.mean, diff_low, diff_high];
            [json!(all.n)].into_iter().chain(rest.map(Value::from))
        });
        [self.runs.into(), self.failed.into()].into_iter().chain(statistics)
    }
}

struct Collector<'a> {
    manifest: &'a Manifest,
    points: Columns,
    results: Columns,
}

/// Writes the tables and the report, or names the shards whose runs are missing.
pub(crate) fn collect(path: &Path, notes: &Notes, control: &Control) -> Result<Collected, Error> {
    let folder = Folder(path);
    let (manifest, journals) = (&folder.manifest()?, folder.journals(Shard::WHOLE)?);
    let results = find_columns(folder, manifest, journals.clone())?;
    let collector = Collector { manifest, points: Columns::of_points(&manifest.design), results };
    let [results, timings, summary, report] =
        PRODUCTS.map(|name| OutputFile::create(&path.join(name)));
    let mut files =
        [results?, timings?, summary?].map(|file| BufWriter::with_capacity(1 << 16, file));
    let mut append = |parts: [&[u8]; 3]| {
        let mut pairs = files.iter_mut().zip(parts);
        pairs.try_for_each(|(file, bytes)| {
            file.write_all(bytes).map_err(|error| file.get_ref().failure(&error))
        })
    };
    append(collector.headers().each_ref().map(Vec::as_slice))?;

    let mut overview = Overview::new(manifest, &collector.results);
    let (mut at_point, mut failed, mut first_failure) = (Sums::default(), 0, None);
    let write = |rows: Rows| {
        let mut summary = Vec::new();
        at_point.merge(rows.sums);
        if at_point.runs == manifest.samples {
            let (sums, mut cells) = (
                std::mem::take(&mut at_point),
                collector.points.point_cells(&manifest.design, rows.point),
            );
            cells.extend(sums.cells());
            csv_row(&cells, &mut summary);
            overview.add(rows.point, &sums.fields);
            (failed, first_failure) =
                (failed + sums.failed, first_failure.take().or(sums.first_failure));
        }
        append([&rows.results, &rows.timings, &summary])
    };
    in_order(
        blocks(manifest, journals.clone(), control),
        |block| Ok(collector.rows(block)),
        write,
    )?;

    let joiner = Joiner { folder, manifest, points: &collector.points, journals, notes, control };
    let Joined { files: long, lines, mut text_columns } = joiner.join()?;
    let points = || collector.points.are_text();
    let results = points().chain([false]).chain(collector.results.are_text());
    text_columns.extend([(PRODUCTS[0], results.collect()), (PRODUCTS[2], points().collect())]);
    let (names, long): (Vec<_>, Vec<_>) = long.into_iter().unzip();
    let (headline, table, page) = overview.finish(failed, lines)?;
    let stage = |file: BufWriter<OutputFile>| {
        file.into_inner()
            .map_err(|error| error.into_parts())
            .map_err(|(error, file)| file.get_ref().failure(&error))?
            .stage()
    };
    let staged = files.into_iter().map(stage).chain([report?.stage_with(page.as_bytes())]);
    for file in staged.collect::<Result<Vec<_>, _>>()?.into_iter().chain(long) {
        file.commit()?;
    }
    let files = PRODUCTS.into_iter().chain(names).collect();
    Ok(Collected { headline, table, text_columns, files, failed, first_failure })
}

pub(super) fn interrupted() -> Error {
    Error::run("interrupted before the tables were written; no run is lost").interruption()
}

/// The first pass over the journals, which also makes sure that they hold every run.
fn find_columns(folder: Folder, manifest: &Manifest, journals: Journals) -> Result<Columns, Error> {
    let (mut columns, mut found, mut last_header) = (Columns::default(), 0, None);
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

/// Refuses a run that other code wrote than `writer`, or whose files are not as it left them.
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

fn missing(
    folder: Folder,
    manifest: &Manifest,
    mut journals: Journals,
    found: u64,
) -> Result<Error, Error> {
    let (count, mut shards) = (folder.shard_count()?, BTreeSet::new());
    for run in Shard::WHOLE.runs(manifest) {
        shards.extend(journals.find(run)?.is_none().then(|| Shard::of(run, count).number));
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
    named.extend(
        (shards.len() > named.len()).then(|| format!("and {} more", shards.len() - named.len())),
    );
    Ok(Error::run(format!(
        "{problem}; these shards are missing or unfinished: {}",
        named.join(", ")
    ))
    .help("run them again, by these numbers if as a job array, or sweep with no `--shard`"))
}

fn blocks(
    manifest: &Manifest,
    mut journals: Journals,
    control: &Control,
) -> impl FnMut() -> Result<Option<Block>, Error> {
    let (first_point, mut next) = (journals.at_first_point(), Run { point: 0, replicate: 0 });
    let mut baseline = Journals::default();
    move || {
        let (point, end) = (next.point, manifest.samples.min(next.replicate + BLOCK));
        if control.should_stop() {
            return Err(interrupted());
        }
        if !manifest.has(next) {
            return Ok(None);
        }
        if next.replicate == 0 && point > 0 {
            baseline = first_point.clone();
        }
        let records = (next.replicate..end).map(|replicate| {
            let record = journals.find(Run { point, replicate })?;
            let record =
                record.ok_or_else(|| Error::run("a journal changed while it was being read"))?;
            Ok((record, baseline.find(Run { point: 0, replicate })?))
        });
        let records = records.collect::<Result<_, Error>>()?;
        next = if end < manifest.samples {
            Run { point, replicate: end }
        } else {
            Run { point: point + 1, replicate: 0 }
        };
        Ok(Some(Block { point, records }))
    }
}

impl Collector<'_> {
    /// Those of the results, the timings and the summary.
    fn headers(&self) -> [Vec<u8>; 3] {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>();
        let statistics = self
            .results
            .numeric()
            .flat_map(|(_, name)| STATISTICS.map(|own| format!("{name}.{own}")));
        let all: [Vec<String>; 3] = [
            self.points
                .headings()
                .chain(names(&["replicate"]))
                .chain(self.results.headings())
                .collect(),
            names(&["point", "replicate", "seconds"]),
            self.points.headings().chain(names(&["runs", "failed"])).chain(statistics).collect(),
        ];
        all.map(|columns| {
            let mut bytes = Vec::new();
            RowFormat::Csv.header(&columns, &mut bytes);
            bytes
        })
    }

    fn rows(&self, Block { point, records }: Block) -> Rows {
        let (mut rows, own) = (
            Rows { point, ..Rows::default() },
            self.points.point_cells(&self.manifest.design, point),
        );
        rows.sums.fields.resize(self.results.numeric().count(), Default::default());
        let (mut cells, mut first) = (Cells::new(&self.results), Cells::new(&self.results));
        for (record, baseline) in &records {
            let (cells, replicate) = (cells.read(record), record.run.replicate.into());
            let first = baseline.as_ref().map_or(cells, |baseline| first.read(baseline));
            csv_row(own.iter().chain([&replicate]).chain(cells), &mut rows.results);
            csv_row(
                [&own[0], &replicate, &(record.nanoseconds as f64 / 1e9).into()],
                &mut rows.timings,
            );
            for ((place, name), [values, differences]) in
                self.results.numeric().zip(&mut rows.sums.fields)
            {
                if let Some(value) = numeric(&cells[place]) {
                    if (value == 0.0 || value == 1.0) && (cells[place].is_boolean() || is_win(name))
                    {
                        values.add_flag(value == 1.0);
                    } else {
                        values.add(value);
                    }
                    numeric(&first[place]).inspect(|first| differences.add(value - first));
                }
            }
            rows.sums.runs += 1;
            if let Some(error) = cells.last().and_then(Value::as_str) {
                rows.sums.failed += 1;
                rows.sums.first_failure.get_or_insert_with(|| {
                    format!("point {point}, replicate {replicate}: {error}")
                });
            }
        }
        rows
    }
}

/// Puts records' values in their columns.
struct Cells<'a> {
    columns: &'a Columns,
    /// The last header's digest, and the column of each value under it.
    places: Option<(u64, Vec<Option<usize>>)>,
    cells: Vec<Value>,
}

impl<'a> Cells<'a> {
    fn new(columns: &'a Columns) -> Self {
        Self { columns, places: None, cells: vec![Value::Null; columns.names.len()] }
    }

    fn read(&mut self, record: &Record) -> &[Value] {
        self.places.take_if(|(digest, _)| *digest != record.header.digest);
        let (_, places) = self
            .places
            .get_or_insert_with(|| (record.header.digest, self.columns.places(&record.header)));
        self.cells.fill(Value::Null);
        for (place, value) in places.iter().zip(record.values()) {
            place.inspect(|&place| self.cells[place] = value);
        }
        &self.cells
    }
}
