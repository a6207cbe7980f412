//! Agents at any point of a rectangle: neighbour queries and movement in continuous space.
//!
//! A place is a [`DVec2`](glam::DVec2), with x to the right and y down. A model calls
//! [`Plan::space`](crate::Plan::space) and spawns agents through [`Space`]. It moves them one at a
//! time through that too, or writes each one's [`Course`] and leaves the rest to [`move_points`].

// Start at `access.rs`. `points.rs` is the index that it keeps, in `bins.rs`. `search.rs` has the
// queries, and `kernel.rs` their inner loops.
mod access;
mod bins;
mod components;
mod kernel;
mod points;
mod region;
mod search;

pub use self::access::{Space, SpaceView, move_points};
pub use self::components::{Course, Point};
pub use self::points::Points;
pub use self::region::Region;
pub use self::search::{Centre, Neighbour};
