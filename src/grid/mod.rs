//! Agents on a square grid: the board, neighbour queries, clashes, movement and map files.
//!
//! A cell is an [`IVec2`](glam::IVec2), with x to the right and y down. A model calls
//! [`Plan::grid`](crate::Plan::grid), spawns agents through [`Grid`], writes each one's
//! [`Proposal`], and leaves the rest to [`resolve_clashes`] and [`move_agents`].

mod access;
mod area;
mod bitboard;
mod board;
mod clash;
mod components;
mod counts;
mod crowd;
pub(crate) mod kernel;
pub(crate) mod lanes;
mod layer;
mod map;
mod movement;
mod neighbourhood;
mod plane;
mod scene;
mod seats;
mod windows;

pub use access::{Grid, populate};
pub use area::{Area, Edges};
pub use bitboard::Bitboard;
pub use board::Board;
pub use clash::{Clash, resolve_clashes};
pub use components::{Direction, Position, Priority, Proposal};
pub use layer::Layer;
pub use map::Map;
pub(crate) use map::{check_agents, check_size};
pub use movement::{Moved, move_agents};
pub use neighbourhood::Neighbourhood;
pub(crate) use plane::{Plane, set_bits};
pub(crate) use scene::{Role, Scene};
pub(crate) use seats::Seats;
pub use windows::{Step, Windows};
