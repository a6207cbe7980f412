//! Agents at any point of a rectangle: neighbour queries and movement in continuous space.
//!
//! A place is a [`DVec2`](glam::DVec2), with x to the right and y down. A model calls
//! [`Plan::space`](crate::Plan::space), and writes its rules with [`Each`](crate::each::Each). Beneath that,
//! [`Space`] moves agents now, and [`move_points`] carries out each one's [`Course`].
//!
#![doc = include_str!("details.md")]

// Start at `access.rs`. `points.rs` is the index that it keeps, in `bins.rs`, which `folds.rs` fits
// to crowds. `search.rs` has the queries, and `kernel.rs` their inner loops.
mod access;
mod bins;
mod components;
mod folds;
mod kernel;
mod points;
mod region;
mod search;

pub use self::access::{Space, SpaceView, move_points};
pub(crate) use self::components::finite;
pub use self::components::{Course, Point};
pub(crate) use self::points::PointIndex;
pub use self::points::Points;
pub use self::region::Region;
pub use self::search::{Centre, Neighbour};
