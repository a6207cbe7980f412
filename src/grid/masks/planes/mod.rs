//! Proposals as four bit planes, one for each direction, on the `tracked` and `planes` tiers.
//!
//! Start at `state.rs`, which rules write to. `moves.rs` resolves and moves, `bands.rs` takes a large
//! board through all that a part at a time, and `tiers.rs` says when the planes may stand in for
//! `Proposal` components.

mod bands;
mod edit;
mod moves;
mod state;
mod tiers;

pub use self::state::PlaneState;
pub(in crate::grid) use self::tiers::offer_tiers;
