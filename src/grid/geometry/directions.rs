//! The ways to step, on squares and on hexagons.

use glam::{IVec2, ivec2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One of the four ways to step. North is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Direction {
    North,
    South,
    West,
    East,
}

impl Direction {
    /// North, south, west and east.
    pub const ALL: [Self; 4] = [Self::North, Self::South, Self::West, Self::East];

    /// What a step this way adds to a cell.
    #[inline]
    pub const fn step(self) -> IVec2 {
        // A `match` would become a jump, which a random direction mispredicts.
        const STEPS: [IVec2; 4] = [ivec2(0, -1), ivec2(0, 1), ivec2(-1, 0), ivec2(1, 0)];
        STEPS[self as usize]
    }
}

/// One of the six ways to step on [hexagons](crate::grid::Edges::hexagonal). North is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum HexDirection {
    East,
    SouthEast,
    SouthWest,
    West,
    NorthWest,
    NorthEast,
}

impl HexDirection {
    /// All six, clockwise from east.
    pub const ALL: [Self; 6] = [
        Self::East,
        Self::SouthEast,
        Self::SouthWest,
        Self::West,
        Self::NorthWest,
        Self::NorthEast,
    ];

    /// What a step this way adds to a cell.
    #[inline]
    pub const fn step(self) -> IVec2 {
        const STEPS: [IVec2; 6] =
            [ivec2(1, 0), ivec2(0, 1), ivec2(-1, 1), ivec2(-1, 0), ivec2(0, -1), ivec2(1, -1)];
        STEPS[self as usize]
    }
}
