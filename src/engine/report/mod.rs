//! The forms in which a run reports to the outside.
//!
//! Start at `outcome.rs`. `json.rs` makes a field of what a system returns, and `flat.rs` takes fields
//! apart. `tally.rs` and `reward.rs` count events, and `warm_up.rs` averages metrics. `kept.rs` and
//! `values.rs` hold a table in memory, and `view.rs` is what a model shows a reader.

pub(super) mod flat;
pub(super) mod json;
pub(super) mod kept;
pub(super) mod outcome;
pub(super) mod reward;
pub(super) mod tally;
pub(super) mod values;
pub(super) mod view;
pub(super) mod warm_up;
