//! What a run writes. Start at `text.rs`, the terminal's view of an outcome.
//!
//! | Folder | Its job |
//! |---|---|
//! | `files/` | Writing any file safely |
//! | `tables/` | CSV and JSON Lines. Another format of table goes in `tables/rows.rs`. |
//! | `pictures/` | PNG and GIF |
//! | `page/` | The HTML report and its charts |
//!
//! A new kind of output gets a flag in `cli/args.rs`, which `cli/run.rs` passes to a field in
//! `drive/outputs.rs`. It is written from `drive/record.rs`.

mod bins;
mod files;
mod page;
mod pictures;
mod rounding;
mod tables;
mod text;
mod thinned;

pub(crate) use self::files::file::{OutputFile, StagedFile, cannot_write, digest_of_file};
pub(crate) use self::files::paths::{
    extension, is_printed_to, is_same_file, is_stream, real_path, refuse_overwrites,
};
pub(crate) use self::page::chart::{Chart, Line, MOST_LINES, Point};
pub(crate) use self::page::curves::{Curves, chart_each_metric};
pub(crate) use self::page::heat::HeatChart;
pub(crate) use self::page::html::escape;
pub(crate) use self::page::pictures::Picture;
pub(crate) use self::page::{Page, document, views_as_html};
pub(crate) use self::pictures::frames::KeptFrames;
pub(crate) use self::pictures::still::{drawing, image};
pub(crate) use self::pictures::world::{has_scene, is_all_cells, scene_of};
pub(crate) use self::rounding::number;
pub(crate) use self::tables::rows::{RowFormat, csv_row};
pub(crate) use self::tables::stream::{Receipt, RowStream, TablePosition};
pub(crate) use self::text::{describe_outcome, in_full, in_words, show_view, table};
