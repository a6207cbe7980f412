//! Text, tables and files.

mod file;
mod rows;
mod text;

pub(crate) use file::{OutputFile, refuse_overwrites};
pub(crate) use rows::{RowFormat, Rows};
pub(crate) use text::{describe_outcome, number, plain, shortened, table};
