//! What an agent on a board is made of.

use bevy_ecs::prelude::*;
use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::cell_index::leave_board;

/// The cell that an agent is on.
///
/// It cannot be made or changed directly, which is what keeps the board true. Write a
/// [`Proposal`], or use [`Grid`](crate::grid::Grid).
#[derive(Component, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(on_remove = leave_board)]
#[require(Proposal)]
#[repr(transparent)]
pub struct Position(pub(crate) IVec2);

impl Position {
    /// The cell.
    #[inline]
    pub fn cell(&self) -> IVec2 {
        self.0
    }
}

/// Where an agent wants to be at the end of this round. Each round starts with none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Proposal(pub(crate) IVec2);

impl Proposal {
    /// No move. It is a cell far past the limit of any board.
    pub const NONE: Self = Self(IVec2::MIN);

    /// A move to any cell.
    #[inline]
    pub fn to(cell: IVec2) -> Self {
        Self(cell.max(Self::NONE.0 + 1))
    }

    /// The cell proposed, if any.
    #[inline]
    pub fn target(self) -> Option<IVec2> {
        (self.0.x != i32::MIN).then_some(self.0)
    }

    /// Stays put after all.
    #[inline]
    pub fn withdraw(&mut self) {
        *self = Self::NONE;
    }
}

impl Default for Proposal {
    #[inline]
    fn default() -> Self {
        Self::NONE
    }
}

/// Who wins under [`Clash::Priority`](crate::grid::Clash::Priority). An agent without one has 0.
#[derive(
    Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Priority(pub i64);
