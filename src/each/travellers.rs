//! What a rule can say on a network of places.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;

use super::me::{Acting, Me, OneByOne};
use super::parts::Parts;
use super::places::{Place, Sealed};
use super::spot::AgentSpot;
use crate::engine::AgentId;
use crate::network::{Link, Links, give_birth_to_a_traveller};

impl AgentSpot<'_> {
    /// The node whose links it can follow: itself, or the one that it is on unless that has gone.
    #[inline(always)]
    pub(super) fn node_entity(self) -> Option<Entity> {
        match self.table.is_of_nodes {
            true => Some(self.alive().entity()),
            false => self.scene.links().node(self.alive().node_id()),
        }
    }
}

/// # On a network
impl<O: Parts, M> Me<'_, O, M> {
    /// The id of the node that it is on. For a node, that is its own.
    #[inline(always)]
    pub fn node(&self) -> AgentId {
        self.spot().node_id()
    }

    /// The network, as in `me.network().name(me.node())`.
    #[inline(always)]
    pub fn network(&self) -> &Links {
        self.spot().scene.links()
    }
}

impl Sealed for AgentId {}

impl Place for AgentId {
    #[inline]
    fn propose<O: Parts, M: Acting>(self, me: &mut Me<O, M>) {
        let node = me.network().existing(self);
        me.row.journey_mut().0 = Some(node);
        me.effects.has_planned_a_journey = true;
    }

    #[inline]
    fn go<O: Parts>(self, me: &mut Me<O, OneByOne>) {
        let node = me.network().existing(self);
        if me.spot().alive().traveller() != node {
            if let Some((spot, scene)) = me.scene()
                && let Some(crowds) = scene.call_state.crowds.get_mut()
            {
                crowds.shift(spot, Some(node));
            }
            me.row.traveller_mut().0 = node;
        }
    }

    #[inline]
    fn give_birth<O: Parts, M: Acting>(
        self,
        me: &mut Me<O, M>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        let id = me.id();
        let node = me.network().existing(self);
        give_birth_to_a_traveller(me.births(), Some(id), node, bundle);
    }
}

impl Sealed for Link {}

impl Place for Link {
    #[inline]
    fn propose<O: Parts, M: Acting>(self, me: &mut Me<O, M>) {
        self.id.propose(me);
    }

    #[inline]
    fn go<O: Parts>(self, me: &mut Me<O, OneByOne>) {
        self.id.go(me);
    }

    #[inline]
    fn give_birth<O: Parts, M: Acting>(
        self,
        me: &mut Me<O, M>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        self.id.give_birth(me, bundle);
    }
}
