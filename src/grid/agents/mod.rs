//! Entities on a board.
//!
//! Start at `board.rs`. Clashes are resolved in `clash.rs` and moves made in `movement.rs`.
//! `access.rs` moves agents one at a time, and `view.rs` finds them, through `cell_index.rs`.
//! `place.rs` starts them from
//! bitboards, and `kinds.rs` keeps a bitboard for each kind.

pub(super) mod access;
pub(super) mod board;
pub(super) mod cell_index;
pub(super) mod clash;
pub(super) mod components;
pub(super) mod kinds;
pub(super) mod movement;
pub(super) mod place;
pub(super) mod view;
pub(super) mod windows;
