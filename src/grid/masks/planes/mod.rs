//! Proposals as four bit planes, one for each direction, on the `tracked` and `planes` tiers.
//!
//! Start at `state.rs`, through which rules write `proposals.rs`. `moves.rs` resolves and moves by
//! the passes in `kernels.rs`, `repeats.rs` spares a small board the lining up of each round,
//! `bands.rs` takes a large
//! board through all that a part at a time, and `tiers.rs` says when the planes may stand in for
//! `Proposal` components.

mod bands;
mod kernels;
mod moves;
mod one_by_one;
mod proposals;
mod repeats;
mod state;
mod tiers;

pub(super) use self::repeats::Repeat;
pub use self::state::PlaneState;
pub(in crate::grid) use self::tiers::offer_tiers;
