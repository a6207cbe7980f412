//! Rows of values. A format is a variant of `RowFormat` in `rows.rs`, and `stream.rs` grows a table
//! during a run.

pub(super) mod rows;
pub(super) mod stream;
