//! Something for each cell.
//!
//! Start at `bitboard.rs`, a set of cells over the bits of `plane.rs`. `layer.rs` has a value for
//! each cell, and `map.rs` reads text into bitboards.

pub(super) mod bitboard;
pub(super) mod layer;
pub(super) mod map;
pub(super) mod plane;
