//! The agent whose rule is running: who it is, its draws, its partners, its children and its death.

#![expect(unsafe_code, reason = "the kernel of every loop hands out what a turn may change")]

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use glam::IVec2;

use super::effects::Effects;
use super::found::{Found, Other};
use super::partners::Partners;
use super::parts::Parts;
use super::scene::Changeable;
use super::seat_buffer::SeatBuffer;
use super::spot::{AgentSpot, OwnRow};
use super::table::Seat;
use crate::base::Error;
use crate::engine::{AgentId, Draws, Turnover, fail, short_name};

/// Marks the [`Me`] of [`Each::in_turn`](crate::each::Each::in_turn) and `by_id`, which can do everything.
pub enum OneByOne {}

/// Marks the [`Me`] of [`Each::at_once`](crate::each::Each::at_once), which changes only itself.
pub enum AtOnce {}

/// Marks the [`Me`] of an [`EachView`](crate::each::EachView), which changes nothing.
pub enum Looking {}

/// [`OneByOne`] or [`AtOnce`].
#[diagnostic::on_unimplemented(
    message = "the agents of an `EachView` only look",
    note = "take `Each` to act"
)]
pub trait Acting: Sealed {}

pub trait Sealed {
    const HAS_THE_SCENE: bool;
}

impl Sealed for OneByOne {
    const HAS_THE_SCENE: bool = true;
}

impl Sealed for AtOnce {
    const HAS_THE_SCENE: bool = false;
}

impl Acting for OneByOne {}
impl Acting for AtOnce {}

/// The agent whose rule is running. It derefs to its own [`Draws`], as in `me.flip(0.5)`.
///
/// `O` is what it may know of other agents, and `M` says which loop it is in. What cannot be done,
/// such as a move onto a taken cell, fails the system with an error.
pub struct Me<'a, O: Parts = (), M = OneByOne> {
    pub(super) row: OwnRow<'a>,
    pub(super) partners: &'a Partners<'a, O>,
    /// The draws are behind a reference, so that a call which is handed them leaves the rest in registers.
    pub(super) draws: &'a mut Draws<'a>,
    pub(super) effects: &'a mut Effects,
    pub(super) buffer: SeatBuffer<'a>,
    mode: PhantomData<M>,
}

impl<'a, O: Parts, M> Deref for Me<'a, O, M> {
    type Target = Draws<'a>;

    #[inline(always)]
    fn deref(&self) -> &Draws<'a> {
        self.draws
    }
}

impl<'a, O: Parts, M> DerefMut for Me<'a, O, M> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Draws<'a> {
        self.draws
    }
}

impl<'a, O: Parts> Partners<'a, O> {
    /// What the agent `me` can read of another, if that has the components.
    #[inline(always)]
    pub(super) fn seen_by<'b>(&self, me: AgentSpot<'b>, other: impl Found) -> Option<O::Seen<'b>> {
        // SAFETY: it is another agent, and `me` is borrowed from the `Me` that could lend it.
        unsafe { self.see(me.partner(other)) }
    }
}

#[cold]
fn refuse_missing<O>(id: AgentId) -> ! {
    fail(Error::run(format!("it asked for `{}` of agent {id}, which has none", short_name(type_name::<O>()))).help(
        "choose among those that have it, with `.of::<Kind>()`, or name what is read of others, as in \
         `Each<&mut Wolf, (), &Sheep>`",
    ))
}

impl<'a, O: Parts, M> Me<'a, O, M> {
    /// # Safety
    ///
    /// No other `Me` has that row. With `OneByOne` there is no other `Me` at all. Unless `M` is
    /// `Looking` the system acts, and with `AtOnce` the partners have copies of what is written.
    #[inline(always)]
    pub(super) unsafe fn new(
        spot: AgentSpot<'a>,
        partners: &'a Partners<'_, O>,
        draws: &'a mut Draws<'_>,
        effects: &'a mut Effects,
        space: &'a mut [MaybeUninit<Seat>],
    ) -> Self {
        let buffer = SeatBuffer::new(space, &spot.scene.tables);
        // SAFETY: as the caller says. The columns do not depend on the partners' lifetime, and the
        // draws are only asked for their index afterwards.
        unsafe {
            let partners = &*std::ptr::from_ref(partners).cast();
            let draws = &mut *std::ptr::from_mut(draws).cast();
            Self { row: OwnRow::new(spot), partners, draws, effects, buffer, mode: PhantomData }
        }
    }

    #[inline(always)]
    pub(super) fn spot(&self) -> AgentSpot<'_> {
        self.row.spot()
    }

    #[inline(always)]
    pub(super) fn spot_of(&self, other: impl Found) -> AgentSpot<'_> {
        self.spot().other(other)
    }

    /// Its id.
    #[inline(always)]
    pub fn id(&self) -> AgentId {
        self.spot().id()
    }

    /// Whether it has the component `K`.
    #[inline]
    pub fn is<K: Component>(&self) -> bool {
        let AgentSpot { scene, table, .. } = self.spot();
        scene.component::<K>().is_some_and(|id| table.archetype.contains(id))
    }

    /// The agent with an id, unless that is its own, or the agent has died or is yet to appear.
    #[inline]
    pub fn find(&self, id: AgentId) -> Option<Other<'a>> {
        let all = self.spot().scene.listed(None);
        self.spot().living_other(all[all.binary_search_by_key(&id.0, |listed| listed.id).ok()?])
    }

    /// Another agent's components. Fails the system if it does not have them.
    #[inline(always)]
    pub fn get(&self, other: impl Found) -> O::Seen<'_> {
        self.partners.seen_by(self.spot(), other).unwrap_or_else(|| refuse_missing::<O>(other.id()))
    }
}

impl<'a, O: Parts, M: Acting> Me<'a, O, M> {
    /// What it may change beyond its own row, if agents take turns.
    #[inline(always)]
    pub(super) fn scene(&mut self) -> Option<(AgentSpot<'_>, Changeable<'_>)> {
        // SAFETY: there is no other `Me`, and all that this one has handed out was borrowed from it.
        M::HAS_THE_SCENE.then(|| (self.spot(), unsafe { self.spot().scene.changeable() }))
    }

    /// The list in which its children wait to be spawned.
    #[inline(always)]
    pub(super) fn births(&mut self) -> &mut Turnover {
        match M::HAS_THE_SCENE {
            // SAFETY: there is no other `Me`, and all that this one has handed out was borrowed from it.
            true => &mut unsafe { self.row.spot().scene.changeable() }.call_state.turnover,
            false => &mut self.effects.births,
        }
    }

    /// Dies: now if agents take turns, and otherwise when the loop ends. The rest of the rule still runs.
    #[inline(always)]
    pub fn die(&mut self) {
        let spot = self.row.spot();
        match M::HAS_THE_SCENE {
            // SAFETY: there is no other `Me`, and all that this one has handed out was borrowed from it.
            true => unsafe { spot.copied().bury() },
            false => self.effects.dying.push(spot.seat()),
        }
    }
}

/// # Only when agents take turns
impl<'a, O: Parts> Me<'a, O, OneByOne> {
    /// Moves it to another cell that is ground.
    #[inline(always)]
    pub(super) fn shift(&mut self, to: IVec2) {
        // SAFETY: there is no other `Me`, and all that this one has handed out was borrowed from it.
        unsafe { self.spot().shift(Some(to)) };
    }

    /// Another agent's components, to change. Fails the system if it does not have them.
    #[inline(always)]
    pub fn get_mut(&mut self, other: impl Found) -> O::Lent<'_> {
        let other = self.spot().partner(other);
        // SAFETY: it is another agent, there is no other `Me`, and the item borrows this one.
        unsafe { self.partners.lend(other) }.unwrap_or_else(|| refuse_missing::<O>(other.id()))
    }

    /// Removes another agent now, unless it has gone already.
    #[inline(always)]
    pub fn remove(&mut self, other: impl Found) {
        // SAFETY: there is no other `Me`, and all that this one has handed out was borrowed from it.
        unsafe { self.spot_of(other).bury() };
    }

    /// Links it to another node, or changes the weight of that link. Says whether it is new.
    pub fn link(&mut self, other: impl Found, weight: f64) -> bool {
        let (from, to) = (self.spot().node(), self.spot_of(other).node());
        let links = self.scene().and_then(|(_, scene)| scene.links);
        links.is_some_and(|links| {
            links.link_agents(from, to, weight).unwrap_or_else(|error| fail(error))
        })
    }

    /// Removes its link to another node, and says whether there was one.
    pub fn unlink(&mut self, other: impl Found) -> bool {
        let (from, to) = (self.spot().node(), self.spot_of(other).node());
        let links = self.scene().and_then(|(_, scene)| scene.links);
        links.is_some_and(|links| links.unlink_agents(from, to))
    }
}
