//! Agents on a grid of squares or hexagons: the board, neighbour queries, clashes, movement, fields,
//! paths and map files.
//!
//! A cell is an [`IVec2`](glam::IVec2), with x to the right and y down. A model calls
//! [`Plan::grid`](crate::Plan::grid), and writes its rules with [`Each`](crate::each::Each). Beneath that,
//! [`Grid`] moves agents now, and [`resolve_clashes`] and [`move_agents`] carry out each one's
//! [`Proposal`]. Where a rule
//! is Boolean logic on nearby cells, [`Masks`] and [`Layers`] run it on whole boards at once.
//!
#![doc = include_str!("details.md")]

// Each of these uses only those above it. Start at `agents/board.rs`.
//
// `geometry/`   cells, edges and neighbourhoods
// `storage/`    bitboards and layers
// `simd/`       the loop over planes that the kernels share
// `agents/`     the board, with its clashes, moves and paths
// `masks/`      Boolean rules over whole boards
// `fields/`     rules over layers of numbers
// `maps/`       the readers of map files
// `drawing.rs`  what a picture of a board shows
// `setup.rs`    `Plan::grid`, which puts a model on a board
mod agents;
mod drawing;
mod fields;
mod geometry;
mod maps;
mod masks;
mod setup;
mod simd;
mod storage;

pub use self::agents::access::Grid;
pub use self::agents::board::Board;
pub(crate) use self::agents::board::MARGIN;
pub(crate) use self::agents::cell_index::CellIndex;
pub(crate) use self::agents::cell_lists::{CellLists, Cellmates, Listed, Occupant};
pub use self::agents::clash::{Clash, resolve_clashes};
pub(crate) use self::agents::clash::{Vacated, are_none};
pub use self::agents::components::{Position, Priority, Proposal};
pub use self::agents::distances::Distances;
#[doc(hidden)]
pub use self::agents::kinds::register_kind;
pub(crate) use self::agents::kinds::{KindTypes, Stale, refresh_stale_kinds};
pub use self::agents::losses::Lost;
pub use self::agents::movement::{Moved, move_agents};
pub(crate) use self::agents::occupancy::{
    Occupancy, cannot_stand, enter, enter_ground, welcome_newborns,
};
pub(crate) use self::agents::place::{Placed, place_on_the_board, spawn_placed};
pub use self::agents::view::GridView;
pub(crate) use self::drawing::layers_of_cells;
pub use self::fields::{Amount, Stencil};
pub use self::geometry::area::Area;
pub use self::geometry::directions::{Direction, HexDirection};
pub use self::geometry::edges::Edges;
pub(crate) use self::geometry::limits::{check_agents, check_size};
pub use self::geometry::neighbourhood::Neighbourhood;
pub(crate) use self::geometry::neighbourhood::Run;
pub use self::geometry::offsets::Offsets;
pub(crate) use self::maps::Map;
pub use self::maps::{Legend, Meanings, Pattern};
pub(crate) use self::masks::PlaneState;
#[doc(hidden)]
pub use self::masks::Readings;
pub use self::masks::{Around, CellRule, Cells, Count, Free, Layers, Masks, Near, StepRule, Steps};
pub use self::storage::bitboard::Bitboard;
pub(crate) use self::storage::block_set::{Block, BlockSet, FEW_BLOCKS, PlaneShape};
pub use self::storage::layer::Layer;
pub(crate) use self::storage::plane::{Plane, REACH};
pub(crate) use self::storage::squares::Squares;
pub(crate) use self::storage::summary::{ChangedBlocks, MadeBy, Summary};
