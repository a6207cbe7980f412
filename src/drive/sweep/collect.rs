//! Turns a folder's journals into its tables and its report.
//!
//! [`completeness`](super::completeness) reads the journals first, to check them and find the
//! columns. A second pass makes the rows of the [`tables`](super::tables), and a third joins the
//! runs' own files into [`long`](super::long) ones. No file is replaced until all are on the disk.

use std::io::{BufWriter, Write};
use std::path::Path;

use super::Shard;
use super::columns::Columns;
use super::completeness::check_and_find_columns;
use super::folder::{Folder, PRODUCTS};
use super::long::{Joined, Joiner};
use super::overview::Overview;
use super::sums::Sums;
use super::tables::{Layout, Rows, blocks};
use crate::base::{Error, Notes};
use crate::drive::Control;
use crate::drive::in_order::in_order;
use crate::engine::View;
use crate::output::{OutputFile, StagedFile};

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

/// Writes the tables and the report, or names the shards whose runs are missing.
pub(crate) fn collect(path: &Path, notes: &Notes, control: &Control) -> Result<Collected, Error> {
    let folder = Folder(path);
    let manifest = &folder.manifest()?;
    let journals = folder.journals(Shard::WHOLE)?;
    let results = check_and_find_columns(folder, manifest, journals.clone())?;
    let layout = Layout { manifest, points: Columns::of_points(&manifest.design), results };
    let [results, timings, summary, report] =
        PRODUCTS.map(|name| OutputFile::create(&path.join(name)));
    let mut files =
        [results?, timings?, summary?].map(|file| BufWriter::with_capacity(1 << 16, file));
    append(&mut files, layout.headers().each_ref().map(Vec::as_slice))?;

    let mut overview = Overview::new(manifest, &layout.results);
    let mut at_point = Sums::default();
    let mut failed = 0;
    let mut first_failure = None;
    let write = |rows: Rows| {
        let mut summary = Vec::new();
        at_point.merge(rows.sums);
        if at_point.runs == manifest.samples {
            let sums = std::mem::take(&mut at_point);
            summary = layout.summary_row(rows.point, &sums);
            overview.add(rows.point, &sums.fields);
            failed += sums.failed;
            first_failure = first_failure.take().or(sums.first_failure);
        }
        append(&mut files, [&rows.results, &rows.timings, &summary])
    };
    in_order(blocks(manifest, journals.clone(), control), |block| Ok(layout.rows(block)), write)?;

    let joiner = Joiner { folder, manifest, points: &layout.points, journals, notes, control };
    let Joined { files: long, lines, mut text_columns } = joiner.join()?;
    let points = || layout.points.are_text();
    let results = points().chain([false]).chain(layout.results.are_text());
    text_columns.extend([(PRODUCTS[0], results.collect()), (PRODUCTS[2], points().collect())]);
    let (names, long): (Vec<_>, Vec<_>) = long.into_iter().unzip();
    let (headline, table, page) = overview.finish(failed, lines)?;
    let staged = files.into_iter().map(stage).chain([report?.stage_with(page.as_bytes())]);
    for file in staged.collect::<Result<Vec<_>, _>>()?.into_iter().chain(long) {
        file.commit()?;
    }
    let files = PRODUCTS.into_iter().chain(names).collect();
    Ok(Collected { headline, table, text_columns, files, failed, first_failure })
}

/// Adds rows to the results, the timings and the summary.
fn append(files: &mut [BufWriter<OutputFile>; 3], rows: [&[u8]; 3]) -> Result<(), Error> {
    for (file, bytes) in files.iter_mut().zip(rows) {
        file.write_all(bytes).map_err(|error| file.get_ref().failure(&error))?;
    }
    Ok(())
}

fn stage(file: BufWriter<OutputFile>) -> Result<StagedFile, Error> {
    let flushed = file.into_inner().map_err(|error| error.into_parts());
    flushed.map_err(|(error, file)| file.get_ref().failure(&error))?.stage()
}
