//! Rules for one agent: the engine owns the loop, and hands the rule each agent as [`Me`].
//!
//! Start at [`Each`]. The same words serve on a grid, in continuous space, on a network and in no
//! space.
//!
#![doc = include_str!("details.md")]

// Start at `loops.rs` and `me.rs`.
//
// What a rule can say: `me.rs`, `places.rs`, `travellers.rs`, `ways.rs` and `near.rs`.
// Starting a model: `state.rs` declares components, and `population.rs` spawns agents.
// Running a loop: `param.rs` and `call.rs` make the system parameter, `runner.rs` orders the agents,
// `kernel.rs` calls the rule, and `effects.rs` holds what waits for the loop's end.
// Storage: `scene.rs` has each `table.rs` and the space, and `spot.rs` is one agent's row.
// `parts.rs` and `partners.rs` read components there.
// Searches: `reach.rs`, `around.rs` and `sight.rs` look for a `kind.rs` in the indexes of `lookups.rs`,
// `seats.rs` and `crowds.rs`. `found.rs` and `seat_buffer.rs` hold what they find.
mod around;
mod call;
mod crowds;
mod effects;
mod found;
mod kernel;
mod kind;
mod lookups;
mod loops;
mod me;
mod near;
mod param;
mod partners;
mod parts;
mod places;
mod population;
mod reach;
mod runner;
mod scene;
mod seat_buffer;
mod seats;
mod sight;
mod spot;
mod state;
mod table;
mod travellers;
mod ways;

pub use self::found::{Found, Other};
pub use self::loops::{Each, EachView};
pub use self::me::{Acting, AtOnce, Looking, Me, OneByOne};
pub use self::near::Near;
pub use self::parts::Parts;
pub use self::places::{CellReach, Place};
pub use self::reach::{Anywhere, Here, Linked, Reach};
pub use self::sight::Sight;
pub use self::ways::Goal;
