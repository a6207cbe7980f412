//! A rule is written once, over any type of [`Cells`], and compiled for each of them.
//!
//! `near.rs`, `count.rs` and `steps.rs` are what a user writes with. `probe.rs` runs a rule to learn
//! what it reads, `one_cell.rs` runs it plainly, and `wide.rs` a register at a time. `readings.rs`
//! holds those copies of a rule together.

mod count;
mod keep;
mod near;
mod one_cell;
mod probe;
mod readings;
mod steps;
mod wide;

pub use self::count::Count;
pub use self::near::{Around, Cells, Free, Near};
pub(super) use self::near::{Gaze, Source, Stripes};
pub(super) use self::probe::{Gist, Input, MOST_INPUTS, Probed};
pub(super) use self::readings::Rule;
pub use self::readings::{CellRule, Readings, StepRule};
pub use self::steps::Steps;
pub(super) use self::steps::Ways;
pub(super) use self::wide::Job;
