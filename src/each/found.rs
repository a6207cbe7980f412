//! An agent that a search has found, and how its row is found again.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use super::spot::AgentSpot;
use super::table::Seat;
use crate::engine::AgentId;
use crate::grid::Listed;
use crate::network::Link;
use crate::space::Neighbour;

/// Another agent, for as long as this one's rule runs. Remember it by its `id`.
#[derive(Clone, Copy, Debug)]
pub struct Other<'a> {
    /// Its id.
    pub id: AgentId,
    /// Its seat, or else its index and its hint, as it was listed.
    at: [u32; 2],
    is_seated: bool,
    turn: PhantomData<&'a ()>,
}

impl Other<'_> {
    #[inline(always)]
    pub(super) fn new(Listed { id, index, hint }: Listed) -> Self {
        Self { id: AgentId(id), at: [index, hint], is_seated: false, turn: PhantomData }
    }

    #[inline(always)]
    pub(super) fn seated(id: AgentId, at: Seat) -> Self {
        Self { id, at, is_seated: true, turn: PhantomData }
    }

    /// Extends its lifetime to the whole turn, since it holds nothing of the list that it came from.
    #[inline(always)]
    pub(super) fn for_the_turn<'a>(self) -> Other<'a> {
        Other { id: self.id, at: self.at, is_seated: self.is_seated, turn: PhantomData }
    }
}

impl PartialEq for Other<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Other<'_> {}

/// An agent that has been found: an [`Other`], a [`Neighbour`] in continuous space, or a [`Link`].
pub trait Found: Copy + Handle {}

pub trait Handle: Sized {
    fn id(self) -> AgentId;

    /// Returns `self` if it `wins`, and otherwise `other`, which the same search has found.
    #[inline(always)]
    fn instead_of(self, other: Self, wins: bool) -> Self {
        if wins { self } else { other }
    }

    /// Whether it could be the agent whose rule is running.
    #[inline(always)]
    fn may_be_me(self) -> bool {
        true
    }

    /// Where it is stored, in the scene that `me` is in.
    fn spot(self, me: AgentSpot<'_>) -> Option<AgentSpot<'_>>;
}

impl Found for Other<'_> {}

impl Handle for Other<'_> {
    #[inline(always)]
    fn instead_of(self, other: Self, wins: bool) -> Self {
        let id = AgentId(select_unpredictable(wins, self.id.0, other.id.0));
        let at = |nth: usize| select_unpredictable(wins, self.at[nth], other.at[nth]);
        Self { id, at: [at(0), at(1)], ..self }
    }

    #[inline(always)]
    fn id(self) -> AgentId {
        self.id
    }

    #[inline(always)]
    fn may_be_me(self) -> bool {
        !self.is_seated
    }

    #[inline(always)]
    fn spot(self, me: AgentSpot<'_>) -> Option<AgentSpot<'_>> {
        let scene = me.scene;
        let [index, hint] = self.at;
        match self.is_seated {
            true => Some(scene.spot_in_seat(self.at)),
            false => scene.find_listed(Listed { id: self.id.0, index, hint }),
        }
    }
}

macro_rules! found_by_entity {
    ($($found:ty),*) => {$(
        impl Found for $found {}

        impl Handle for $found {
            #[inline(always)]
            fn id(self) -> AgentId {
                self.id
            }

            #[inline(always)]
            fn spot(self, me: AgentSpot<'_>) -> Option<AgentSpot<'_>> {
                me.scene.find(self.agent)
            }
        }
    )*};
}

found_by_entity!(Neighbour, Link);
