//! Text, tables, pictures and the report page.

mod bins;
mod chart;
mod curves;
mod file;
mod page;
mod raster;
mod reel;
mod replacement;
mod rows;
mod stream;
mod text;
mod thinned;

pub(crate) use chart::{Chart, Line, MOST_LINES, Point};
pub(crate) use curves::Curves;
pub(crate) use file::{
    OutputFile, StagedFile, cannot_write, digest_of_file, extension, is_same_file, is_stream,
    real_path, refuse_overwrites,
};
pub(crate) use page::Page;
pub(crate) use raster::{drawing, image};
pub(crate) use reel::Reel;
pub(crate) use rows::{RowFormat, csv_row, flatten, numeric};
pub(crate) use stream::{Mark, RowStream};
pub(crate) use text::{describe_outcome, number, plain, shortened, show_view, table};
