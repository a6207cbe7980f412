//! The stores that have a bit or a value for each cell.
//!
//! Start at `bitboard.rs`, a set of cells over the bits of `plane.rs`. `layer.rs` has a value for
//! each cell. `summary.rs` and `block_set.rs` let a kernel skip what is empty or still. `ranks.rs`
//! finds the nth cell, `squares.rs` counts neighbours, and `set_operations.rs` combines whole
//! bitboards.

pub(super) mod bitboard;
pub(super) mod block_set;
pub(super) mod layer;
pub(super) mod plane;
pub(super) mod ranks;
mod set_operations;
pub(super) mod squares;
pub(super) mod summary;
