//! Loops over many cells or agents at once.
//!
//! Start at `kernel.rs` for cells, and at `lanes.rs` for agents, which `dense.rs` resolves and moves.

pub(super) mod counts;
pub(super) mod dense;
pub(crate) mod kernel;
pub(crate) mod lanes;
