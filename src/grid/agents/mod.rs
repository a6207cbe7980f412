//! Entities on a board.
//!
//! Start at `board.rs`. Clashes are resolved in `clash.rs` and moves made in `movement.rs`.
//! `access.rs` moves agents one at a time, through `cell_index.rs`.

pub(super) mod access;
pub(super) mod board;
pub(super) mod cell_index;
pub(super) mod clash;
pub(super) mod components;
pub(super) mod movement;
pub(super) mod windows;
