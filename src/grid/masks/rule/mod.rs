//! A rule is written once, over any type of [`Cells`], and compiled for each of them.
//!
//! `cells.rs` says what such a type must supply. `near.rs`, `count.rs` and `steps.rs` are what a user
//! writes with, and `keep.rs` makes a rule's draws. `probe.rs` runs a rule to learn what it reads,
//! `one_cell.rs` runs it plainly, and `wide.rs` a register at a time. `readings.rs` holds those copies
//! of a rule together.

mod cells;
mod count;
mod keep;
mod near;
mod one_cell;
mod probe;
mod readings;
mod steps;
mod wide;

pub use self::cells::{Cells, Count};
pub(super) use self::cells::{InputSource, LineOfSight, Stripes};
pub use self::near::{Around, Free, Near};
pub(super) use self::probe::{Input, MOST_INPUTS, Probed, RuleSignature};
pub(super) use self::readings::{BoundRule, MaskRule};
pub use self::readings::{CellRule, Readings, StepRule};
pub use self::steps::Steps;
pub(super) use self::steps::Ways;
pub(super) use self::wide::Job;
