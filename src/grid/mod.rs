//! Agents on a square grid: the board, neighbour queries, clashes, movement and map files.
//!
//! A cell is an [`IVec2`](glam::IVec2), with x to the right and y down. A model calls
//! [`Plan::grid`](crate::Plan::grid), spawns agents through [`Grid`], writes each one's
//! [`Proposal`], and leaves the rest to [`resolve_clashes`] and [`move_agents`].

// `geometry/` has cells and edges, `storage/` bitboards and layers, `agents/` the board with its
// clashes and moves, and `simd/` their fast loops. Start at `agents/board.rs`.
mod agents;
mod geometry;
mod scene;
pub(crate) mod simd;
mod storage;

pub use self::agents::access::{Grid, populate};
pub use self::agents::board::Board;
pub(crate) use self::agents::cell_index::CellIndex;
pub use self::agents::clash::{Clash, resolve_clashes};
pub use self::agents::components::{Direction, Position, Priority, Proposal};
pub use self::agents::movement::{Moved, move_agents};
pub use self::agents::windows::{Step, Windows};
pub use self::geometry::area::{Area, Edges};
pub(crate) use self::geometry::limits::{check_agents, check_size};
pub use self::geometry::neighbourhood::Neighbourhood;
pub(crate) use self::scene::{Role, Scene};
pub use self::storage::bitboard::Bitboard;
pub use self::storage::layer::Layer;
pub use self::storage::map::Map;
pub(crate) use self::storage::plane::Plane;
