//! Something for each cell.
//!
//! Start at `bitboard.rs`, a set of cells over the bits of `plane.rs`. `layer.rs` has a value for
//! each cell. `summary.rs` lets a kernel skip what is empty or still.

pub(super) mod bitboard;
pub(super) mod block_set;
pub(super) mod layer;
pub(super) mod plane;
pub(super) mod ranks;
mod set_operations;
pub(super) mod squares;
pub(super) mod summary;
