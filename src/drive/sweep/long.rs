//! Joins the files that each run wrote into one long table, and sums the metrics up by round.

use std::io::Write;
use std::path::Path;

use csv::StringRecord;

use super::columns::Columns;
use super::folder::{AGENTS_LONG, Folder, METRICS_BANDS, METRICS_LONG};
use super::journal::{Journals, LAST_METRICS, Record};
use super::manifest::{METRICS, Manifest};
use super::row::unused_name;
use crate::base::{Error, Notes};
use crate::drive::Control;
use crate::drive::statistics::{Bands, Series};
use crate::output::{Line, MOST_LINES, OutputFile, RowFormat, StagedFile, csv_row};

/// Rows are written once there are this many bytes of them.
const BATCH: usize = 1 << 16;

pub(super) struct Joiner<'a> {
    pub folder: Folder<'a>,
    pub manifest: &'a Manifest,
    pub points: &'a Columns,
    pub journals: Journals,
    pub notes: &'a Notes,
    pub control: &'a Control,
}

#[derive(Default)]
pub(super) struct Joined {
    pub files: Vec<(&'static str, StagedFile)>,
    /// For each of the files, whether each of its first columns holds text.
    pub text_columns: Vec<(&'static str, Vec<bool>)>,
    /// Evenly spaced points, each with a line for each metric.
    pub lines: Vec<(u64, Vec<Line>)>,
}

/// A CSV file that is being written.
struct Table {
    file: OutputFile,
    bytes: Vec<u8>,
}

impl Table {
    fn create(path: &Path, headings: impl Iterator<Item = String>) -> Result<Self, Error> {
        let mut names = Vec::<String>::new();
        let mut bytes = Vec::new();
        headings.for_each(|name| {
            names.push(unused_name(&name, |name| names.iter().any(|used| used == name)))
        });
        RowFormat::Csv.header(&names, &mut bytes);
        Ok(Self { file: OutputFile::create(path)?, bytes })
    }

    fn write_if_over(&mut self, size: usize) -> Result<(), Error> {
        if self.bytes.len() > size {
            self.file.write_all(&self.bytes).map_err(|error| self.file.failure(&error))?;
            self.bytes.clear();
        }
        Ok(())
    }

    fn stage(mut self) -> Result<StagedFile, Error> {
        self.write_if_over(0)?;
        self.file.stage()
    }

    /// Adds the cells of a run's row, which are as Spinney wrote them, after the bytes of `start`.
    fn add_written<'a>(
        &mut self,
        start: &[u8],
        cells: impl Iterator<Item = &'a str>,
    ) -> Result<(), Error> {
        self.bytes.extend(start);
        for cell in cells {
            self.bytes.pop();
            self.bytes.push(b',');
            if cell.contains([',', '"', '\n', '\r', ';', '\t']) {
                csv_row([&cell.into()], &mut self.bytes);
            } else {
                _ = writeln!(self.bytes, "{cell}");
            }
        }
        self.write_if_over(BATCH)
    }
}

fn number(cell: &str) -> Option<f64> {
    let flag = || cell.parse::<bool>().ok().map(f64::from);
    cell.parse().ok().filter(|number: &f64| number.is_finite()).or_else(flag)
}

/// Hands `visit` the header and each row of a run's file, and returns the header.
fn each_row(
    path: &Path,
    mut visit: impl FnMut(&StringRecord, &StringRecord) -> Result<bool, Error>,
) -> Result<StringRecord, Error> {
    let failed = |error| Error::run(format!("cannot read `{}`: {error}", path.display()));
    let mut reader = csv::Reader::from_path(path).map_err(failed)?;
    let header = reader.headers().map_err(failed)?.clone();
    let mut row = StringRecord::new();
    while reader.read_record(&mut row).map_err(failed)? && visit(&header, &row)? {}
    Ok(header)
}

impl Joiner<'_> {
    pub fn join(&self) -> Result<Joined, Error> {
        let mut joined = Joined::default();
        let kept = self.manifest.kept;
        for kind in kept.kinds() {
            let name = if kind == METRICS { METRICS_LONG } else { AGENTS_LONG };
            let columns = self.columns(kind)?;
            let are_text = self.points.are_text().chain([false]).chain(columns.are_text());
            joined.text_columns.push((name, are_text.collect()));
            joined.files.push((name, self.long_table(kind, name, &columns)?));
            if kind == METRICS {
                self.add_bands(&columns, &mut joined)?;
            }
        }
        Ok(joined)
    }

    /// Visits each run that did not fail, until `visit` returns false. Returns whether it reached
    /// the end.
    fn each_run(
        &self,
        mut visit: impl FnMut(&Record) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let mut journals = self.journals.clone();
        while let Some(record) = journals.next()? {
            if self.control.should_stop() {
                return Err(super::interrupted_collecting());
            }
            if self.manifest.has(record.run) && !record.header.is_failure() && !visit(&record)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The columns of all the runs' files.
    fn columns(&self, kind: &str) -> Result<Columns, Error> {
        let mut columns = Columns::default();
        self.each_run(|record| {
            let mut is_text = Vec::new();
            let header = each_row(&self.folder.table(kind, record.run), |_, row| {
                is_text.extend(row.iter().map(|cell| !cell.is_empty() && number(cell).is_none()));
                Ok(false)
            })?;
            is_text.resize(header.len(), false);
            if let Some(receipt) = record.receipt(kind) {
                is_text =
                    (0..header.len()).map(|place| receipt.text_columns.contains(&place)).collect();
            }
            let mut fields: Vec<(String, bool)> = Vec::new();
            for (name, is_text) in header.iter().zip(is_text) {
                let name = unused_name(name, |name| fields.iter().any(|(used, _)| used == name));
                fields.push((name, is_text));
            }
            columns.add(&fields);
            Ok(true)
        })?;
        Ok(columns)
    }

    fn long_table(&self, kind: &str, name: &str, columns: &Columns) -> Result<StagedFile, Error> {
        let headings =
            self.points.headings().chain(["replicate".to_owned()]).chain(columns.headings());
        let mut table = Table::create(&self.folder.0.join(name), headings)?;
        self.each_run(|&Record { run, .. }| {
            let point_cells = self.points.point_cells(&self.manifest.design, run.point);
            let mut start = Vec::new();
            csv_row(point_cells.iter().chain([&run.replicate.into()]), &mut start);
            // The place in this run's rows of each column.
            let mut places: Vec<Option<usize>> = Vec::new();
            each_row(&self.folder.table(kind, run), |header, row| {
                if places.is_empty() {
                    places.resize(columns.names.len(), None);
                    for (place, name) in header.iter().enumerate() {
                        let is_used = |name: &str| {
                            columns.place(name).is_some_and(|column| places[column].is_some())
                        };
                        if let Some(column) = columns.place(&unused_name(name, is_used)) {
                            places[column] = Some(place);
                        }
                    }
                }
                let cells = places.iter().map(|place| place.map_or("", |place| &row[place]));
                table.add_written(&start, cells).map(|()| true)
            })?;
            Ok(true)
        })?;
        table.stage()
    }

    /// A run's metrics, unless those of its last round were not kept.
    fn series(&self, record: &Record) -> Result<Option<Series>, Error> {
        let mut series = Series::new(self.manifest.kept.metrics_every.map(|every| every.get()));
        let mut latest = None;
        each_row(&self.folder.table(METRICS, record.run), |header, row| {
            latest = row[0].parse().ok();
            for (name, cell) in header.iter().zip(row).skip(1) {
                if let Some((round, value)) = latest.zip(number(cell)) {
                    series.add_one(round, name, value);
                }
            }
            Ok(true)
        })?;
        let rounds = record.field("rounds").and_then(|rounds| rounds.as_u64()).unwrap_or(0);
        let last = record.field(LAST_METRICS);
        match last.and_then(|text| serde_json::from_str(text.as_str()?).ok()) {
            Some(last) => series.add(rounds, &last),
            None if latest.unwrap_or(0) != rounds => return Ok(None),
            None => {}
        }
        Ok(Some(series.end(rounds, record.field("finished") == Some(true.into()))))
    }

    fn add_bands(&self, columns: &Columns, joined: &mut Joined) -> Result<(), Error> {
        let Manifest { design, kept, .. } = self.manifest;
        let names: Vec<String> =
            columns.numeric().skip(1).map(|(_, name)| name.to_owned()).collect();
        let mut bands = Bands::of(names.clone());
        let mut point = 0;
        let headings = self.points.headings().chain(bands.headings());
        let mut table = Table::create(&self.folder.0.join(METRICS_BANDS), headings)?;
        let step = design.points().div_ceil(MOST_LINES as u64);
        let mut lines = Vec::new();
        let mut end_point = |point: u64, mut bands: Bands| {
            bands.names.truncate(names.len());
            let point_cells = self.points.point_cells(design, point);
            for row in bands.rows(kept.metrics_ends) {
                csv_row(
                    point_cells.iter().chain(&row.cells().collect::<Vec<_>>()),
                    &mut table.bytes,
                );
                table.write_if_over(BATCH)?;
            }
            if point.is_multiple_of(step) {
                lines.push((point, bands.lines(kept.metrics_ends)));
            }
            Ok::<_, Error>(())
        };
        let is_whole = self.each_run(|record| {
            if record.run.point != point {
                let ended = std::mem::replace(&mut bands, Bands::of(names.clone()));
                end_point(std::mem::replace(&mut point, record.run.point), ended)?;
            }
            let Some(series) = self.series(record)? else { return Ok(false) };
            bands.add(&series);
            Ok(true)
        })?;
        if is_whole {
            end_point(point, bands)?;
            joined.files.push((METRICS_BANDS, table.stage()?));
            joined.text_columns.push((METRICS_BANDS, self.points.are_text().collect()));
            joined.lines = lines;
        } else {
            self.notes.add(format!(
                "not writing `{METRICS_BANDS}`: a run's last metrics were not kept; a sweep into a new folder keeps them"
            ));
        }
        Ok(())
    }
}
