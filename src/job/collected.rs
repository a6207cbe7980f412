//! What a reader is told of a sweep that is done.

use std::path::Path;

use crate::base::{Error, plain};
use crate::drive::sweep::Collected;
use crate::engine::View;
use crate::output::show_view;

/// The points that are shown.
const MOST_ROWS: usize = 30;

/// The text, and an error if any run failed.
pub(crate) fn describe(folder: &Path, collected: Collected) -> (String, Option<Error>) {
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
