//! What a run tells the outside.
//!
//! Start at `outcome.rs`. `readout.rs` runs results and metrics, `tally.rs` counts events, and
//! `view.rs` is what a model shows a reader.

pub(super) mod flat;
pub(super) mod kept;
pub(super) mod outcome;
pub(super) mod readout;
pub(super) mod reward;
pub(super) mod tally;
pub(super) mod values;
pub(super) mod view;
pub(super) mod warm_up;
