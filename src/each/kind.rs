//! The kind of agent that a search asks for, and the board's cells of that kind.

#![expect(unsafe_code, reason = "the kernel of counting neighbours")]

use bevy_ecs::component::ComponentId;

use super::spot::AgentSpot;
use super::table::Table;
use crate::grid::{Bitboard, Neighbourhood};

/// The kind of agent that is asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Any,
    /// `None` is a component that nothing has ever had.
    Of(Option<ComponentId>),
    Alike,
}

impl Kind {
    #[inline(always)]
    pub(super) fn holds(self, me: AgentSpot, table: &Table) -> bool {
        match self {
            Self::Any => true,
            Self::Of(id) => id.is_some_and(|id| table.archetype.contains(id)),
            Self::Alike => me.table.kinds.iter().all(|&(_, id)| table.archetype.contains(id)),
        }
    }

    /// The cells of just these agents, if the board keeps them.
    #[inline(always)]
    pub(super) fn cells(self, me: AgentSpot<'_>) -> Option<&Bitboard> {
        let board = me.scene.board();
        let kind = match (self, &me.table.kinds[..]) {
            // A newborn has its cell before it can be found.
            (Self::Any, _) => {
                return (!me.scene.call_state.get().turnover.has_births()).then(|| board.agents());
            }
            (Self::Of(id), _) => board.kinds.iter().find(|kind| Some(kind.component) == id),
            (Self::Alike, &[(place, _)]) => board.kinds.get(place),
            (Self::Alike, _) => None,
        };
        Some(kind?.cells.as_ref().unwrap_or(board.agents()))
    }

    #[inline(always)]
    pub(super) fn component(self) -> Option<ComponentId> {
        if let Self::Of(id) = self { id } else { None }
    }
}

impl AgentSpot<'_> {
    /// How many of a kind are around it, if that is a square which the scene has at hand.
    #[inline(always)]
    pub(super) fn count_in_a_square(self, kind: Kind, near: Neighbourhood) -> Option<u32> {
        let squares = match kind {
            Kind::Any => None,
            Kind::Of(id) => self.scene.squares_of(id),
            Kind::Alike => self.table.alike.as_ref(),
        };
        // SAFETY: the scene has found them for this loop, in which only a rule that is alone changes them.
        unsafe { squares?.count_near(self.cell(), near) }
    }
}
