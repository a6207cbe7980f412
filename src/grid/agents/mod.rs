//! Entities on a board.
//!
//! Start at `board.rs`. Clashes are resolved in `clash.rs`, their losers counted in `losses.rs`, and
//! moves made in `movement.rs`. `access.rs` moves agents one at a time, through `occupancy.rs`, and
//! `view.rs` finds them, through `cell_index.rs` and its `cell_lists.rs`. `free_cells.rs` finds room.
//! `place.rs` starts agents from bitboards, and `kinds.rs` keeps a bitboard for each kind.
//! `components.rs` has `Position` and `Proposal`, and `distances.rs` finds paths. On a crowded board,
//! `dense.rs` resolves and moves sixteen agents at a time, through the vectors of `lanes.rs`.

pub(super) mod access;
pub(super) mod board;
pub(super) mod cell_index;
pub(super) mod cell_lists;
pub(super) mod clash;
pub(super) mod components;
pub(super) mod dense;
pub(super) mod distances;
mod free_cells;
pub(super) mod kinds;
pub(super) mod lanes;
pub(super) mod losses;
pub(super) mod movement;
pub(super) mod occupancy;
pub(super) mod place;
pub(super) mod view;
