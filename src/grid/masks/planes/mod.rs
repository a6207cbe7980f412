//! Proposals as four bit planes, one for each direction, on the `tracked` and `planes` tiers.
//!
//! Start at `state.rs`. Rules write `proposals.rs` through `apply.rs`, and `one_by_one.rs` opens those
//! to rules for one agent. `moves.rs` resolves and moves by the passes in `kernels.rs`. `repeats.rs`
//! spares a small board the lining up of each round, and `bands.rs` takes a large one through a move a
//! part at a time. `tiers.rs` says when the planes may stand in for `Proposal` components.

mod apply;
mod bands;
mod kernels;
mod moves;
mod one_by_one;
mod proposals;
mod repeats;
mod state;
mod tiers;

pub(super) use self::repeats::KeptRule;
pub use self::state::PlaneState;
pub(in crate::grid) use self::tiers::offer_tiers;
