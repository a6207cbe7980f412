//! Makes the rows of `results.csv`, `timings.csv` and `summary.csv`, a block of runs at a time.

use serde_json::Value;

use super::columns::Columns;
use super::journal::{Journals, Record};
use super::manifest::Manifest;
use super::row::is_win;
use super::sums::{FieldSums, STATISTICS, Sums};
use super::{Run, interrupted_collecting};
use crate::base::Error;
use crate::drive::Control;
use crate::engine::numeric;
use crate::output::{RowFormat, csv_row};

/// The most replicates in a block. Sums are merged block by block, so this affects their last bits.
const BLOCK: u64 = 512;

/// Some replicates of one point, each beside the same replicate of the first point.
pub(super) struct Block {
    point: u64,
    records: Vec<(Record, Option<Record>)>,
}

/// The rows of a block, and its sums.
#[derive(Default)]
pub(super) struct Rows {
    pub point: u64,
    pub results: Vec<u8>,
    pub timings: Vec<u8>,
    pub sums: Sums,
}

/// The columns of the tables: those that identify a point, and those of a run's result.
pub(super) struct Layout<'a> {
    pub manifest: &'a Manifest,
    pub points: Columns,
    pub results: Columns,
}

/// Returns a function that gives the sweep's blocks in order.
pub(super) fn blocks(
    manifest: &Manifest,
    mut journals: Journals,
    control: &Control,
) -> impl FnMut() -> Result<Option<Block>, Error> {
    let first_point = journals.at_first_point();
    let mut next = Run { point: 0, replicate: 0 };
    let mut baseline = Journals::default();
    move || {
        let point = next.point;
        let end = manifest.samples.min(next.replicate + BLOCK);
        if control.should_stop() {
            return Err(interrupted_collecting());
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

impl Layout<'_> {
    /// The header lines of the results, the timings and the summary.
    pub fn headers(&self) -> [Vec<u8>; 3] {
        let mut results = Vec::from_iter(self.points.headings());
        let mut summary = results.clone();
        results.push("replicate".to_owned());
        results.extend(self.results.headings());
        summary.extend(["runs", "failed"].map(str::to_owned));
        for (_, name) in self.results.numeric() {
            summary.extend(STATISTICS.map(|statistic| format!("{name}.{statistic}")));
        }
        let timings = ["point", "replicate", "seconds"].map(str::to_owned).to_vec();
        [results, timings, summary].map(|columns| {
            let mut bytes = Vec::new();
            RowFormat::Csv.header(&columns, &mut bytes);
            bytes
        })
    }

    pub fn summary_row(&self, point: u64, sums: &Sums) -> Vec<u8> {
        let mut cells = self.points.point_cells(&self.manifest.design, point);
        cells.extend(sums.cells());
        let mut bytes = Vec::new();
        csv_row(&cells, &mut bytes);
        bytes
    }

    pub fn rows(&self, Block { point, records }: Block) -> Rows {
        let point_cells = self.points.point_cells(&self.manifest.design, point);
        let mut rows = Rows { point, ..Rows::default() };
        rows.sums.fields.resize(self.results.numeric().count(), FieldSums::default());
        let mut reader = CellReader::new(&self.results);
        let mut baseline_reader = CellReader::new(&self.results);
        for (record, baseline) in &records {
            let cells = reader.read(record);
            let first = baseline.as_ref().map_or(cells, |baseline| baseline_reader.read(baseline));
            let replicate = record.run.replicate.into();
            let seconds = (record.nanoseconds as f64 / 1e9).into();
            csv_row(point_cells.iter().chain([&replicate]).chain(cells), &mut rows.results);
            csv_row([&point_cells[0], &replicate, &seconds], &mut rows.timings);
            for ((place, name), sums) in self.results.numeric().zip(&mut rows.sums.fields) {
                let Some(value) = numeric(&cells[place]) else { continue };
                if (value == 0.0 || value == 1.0) && (cells[place].is_boolean() || is_win(name)) {
                    sums.values.add_flag(value == 1.0);
                } else {
                    sums.values.add(value);
                }
                if let Some(first) = numeric(&first[place]) {
                    sums.differences.add(value - first);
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
struct CellReader<'a> {
    columns: &'a Columns,
    /// The digest of the last record's header.
    header: Option<u64>,
    /// The column of each value under that header.
    places: Vec<Option<usize>>,
    cells: Vec<Value>,
}

impl<'a> CellReader<'a> {
    fn new(columns: &'a Columns) -> Self {
        let cells = vec![Value::Null; columns.names.len()];
        Self { columns, header: None, places: Vec::new(), cells }
    }

    fn read(&mut self, record: &Record) -> &[Value] {
        if self.header != Some(record.header.digest) {
            self.header = Some(record.header.digest);
            self.places = self.columns.places(&record.header);
        }
        self.cells.fill(Value::Null);
        for (place, value) in self.places.iter().zip(record.values()) {
            if let Some(place) = *place {
                self.cells[place] = value;
            }
        }
        &self.cells
    }
}
