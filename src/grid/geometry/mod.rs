//! Cells and their shapes, with nothing stored.
//!
//! Start at `area.rs` for rectangles, and `edges.rs` for what lies past them. `limits.rs` has the
//! largest board.

pub(super) mod area;
pub(super) mod edges;
pub(super) mod limits;
pub(super) mod neighbourhood;
