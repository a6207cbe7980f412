//! Cells and their shapes, with nothing stored.
//!
//! Start at `area.rs`, for rectangles and edges. `limits.rs` has the largest board.

pub(super) mod area;
pub(super) mod limits;
pub(super) mod neighbourhood;
