//! Text, tables, pictures and the report page.

mod bins;
mod chart;
mod curves;
mod file;
mod page;
mod raster;
mod reel;
mod rows;
mod stream;
mod text;
mod thinned;

pub(crate) use chart::{Chart, Line, MOST_LINES, Point};
pub(crate) use curves::Curves;
pub(crate) use file::{
    OutputFile, cannot_write, extension, is_same_file, real_path, refuse_overwrites,
};
pub(crate) use page::Page;
pub(crate) use raster::{drawing, image};
pub(crate) use reel::Reel;
pub(crate) use rows::{RowFormat, csv_row, flatten, numeric};
pub(crate) use stream::{Mark, RowStream};
pub(crate) use text::{describe_outcome, number, plain, shortened, show_view, table};
