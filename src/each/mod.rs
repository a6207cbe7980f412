//! Rules for one agent: the engine owns the loop, and hands the rule each agent as [`Me`].
//!
//! Start at [`Each`]. The same words serve on a grid, in continuous space, on a network and in no
//! space.

// `param.rs` makes `Each` a system parameter. `loops.rs` readies a `scene.rs` with each `table.rs`, and
// `kernel.rs` goes over it a `spot.rs` at a time. `parts.rs` and `partners.rs` read components there.
// `me.rs`, `places.rs` and `near.rs` are what a rule can say, and `effects.rs` what waits for a loop's end.
// `ways.rs` chooses a step, and `travellers.rs` has the places on a network.
// `reach.rs`, `around.rs` and `sight.rs` search what `lookups.rs` and `seats.rs` make, and `found.rs` is what they give.
mod around;
mod effects;
mod found;
mod kernel;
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
mod scene;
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
