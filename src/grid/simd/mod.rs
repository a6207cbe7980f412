//! Loops over many cells or agents at once.
//!
//! Start at `pass.rs` for cells, and at `lanes.rs` for agents, which `dense.rs` resolves and moves.

pub(super) mod dense;
mod each_way;
pub(super) mod lanes;
mod pass;

pub(super) use self::dense::is_crowded;
pub(super) use self::each_way::each_way;
pub(super) use self::pass::{
    At, FarRows, Findings, Found, Pass, Reader, Register, Span, Writer, any_cell, no_cells,
};
pub(super) use crate::engine::on_backend;
