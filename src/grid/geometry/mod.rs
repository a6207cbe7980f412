//! Cells and their shapes, with nothing stored.
//!
//! Start at `area.rs` for rectangles, and `edges.rs` for what lies past them. `limits.rs` has the
//! largest board. `neighbourhood.rs` and `offsets.rs` say which cells are near, and `directions.rs`
//! has the steps to them.

pub(super) mod area;
pub(super) mod directions;
pub(super) mod edges;
pub(super) mod limits;
pub(super) mod neighbourhood;
pub(super) mod offsets;
