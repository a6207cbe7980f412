//! Rules over masks: Boolean logic on the cells near each cell, run on hundreds of cells at once.
//!
//! | Where | Its job |
//! |---|---|
//! | `rule/` | What a user writes with, and its three readings: a probe, one cell, and a register |
//! | `layers.rs` | [`Layers`], which rewrites a bitboard. Start here. |
//! | `agents.rs` | [`Masks`], which proposes and withdraws steps |
//! | `call.rs` | One call of a method of `Masks`, which the next two carry out |
//! | `on_entities.rs` | Those steps as `Proposal` components, on the `entities` tier |
//! | `planes/` | Those steps as bit planes, with their own resolving and moving, on the faster tiers |
//! | `evaluator.rs`, `seams.rs` | Lining a rule's inputs up in one frame, whatever the edges |
//! | `sight.rs` | Which cells see a set along a line, as one more input |
//! | `kept.rs` | Passes over a small board, kept to be run again in later rounds |
//! | `step_table.rs` | Looking each entity's step up in planes |

mod agents;
mod call;
mod evaluator;
mod kept;
mod layers;
mod on_entities;
mod planes;
mod rule;
mod seams;
mod sight;
mod step_table;

pub use self::agents::Masks;
pub use self::layers::Layers;
pub(crate) use self::planes::PlaneState;
pub(super) use self::planes::offer_tiers;
#[doc(hidden)]
pub use self::rule::Readings;
pub use self::rule::{Around, CellRule, Cells, Count, Free, Near, StepRule, Steps};
pub(super) use self::seams::is_too_small_to_wrap;
