//! What a rule can say on a network of places, and the lists of who is on each node.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use foldhash::HashMap;

use super::me::{Acting, Me, OneByOne};
use super::parts::Parts;
use super::places::{Place, Sealed};
use super::scene::Scene;
use super::spot::Spot;
use crate::engine::AgentId;
use crate::grid::Listed;
use crate::network::{Link, Links, give_birth_to_a_traveller};

/// The travellers on each node, for one loop.
///
/// The lists start in id order, and a move changes that in a way that follows from the loop alone. So a
/// pick by place in a list is the same after a restore.
pub(super) struct Crowds {
    on_node: HashMap<AgentId, Vec<Listed>>,
    /// By an entity's index, its place in its list.
    places: Vec<u32>,
}

impl Crowds {
    fn of(scene: &Scene) -> Self {
        let (mut crowds, mut seats) =
            (Self { on_node: HashMap::default(), places: Vec::new() }, Vec::new());
        scene.living_by_id(|table| table.travellers.is_some(), &mut seats);
        for spot in seats.into_iter().map(|seat| scene.spot_in_seat(seat)) {
            crowds.insert(spot.listed(), spot.node_id());
        }
        crowds
    }

    #[inline]
    fn insert(&mut self, traveller: Listed, node: AgentId) {
        let (list, index) = (self.on_node.entry(node).or_default(), traveller.index as usize);
        if self.places.len() <= index {
            self.places.resize(2 * index + 1, 0);
        }
        self.places[index] = list.len() as u32;
        list.push(traveller);
    }

    /// Notes that a traveller is about to go to a node, or to die.
    pub fn shift(&mut self, traveller: Spot, to: Option<AgentId>) {
        let (listed, list) =
            (traveller.listed(), self.on_node.entry(traveller.node_id()).or_default());
        let place = self.places[listed.index as usize];
        list.swap_remove(place as usize);
        if let Some(moved) = list.get(place as usize) {
            self.places[moved.index as usize] = place;
        }
        to.into_iter().for_each(|node| self.insert(listed, node));
    }
}

impl<'a> Spot<'a> {
    /// The travellers on its node.
    #[cold]
    #[inline(never)]
    pub(super) fn crowd(self) -> &'a [Listed] {
        let node = self.node_id();
        let crowds = self.scene.fates.get().crowds.get_or_init(|| Crowds::of(self.scene));
        crowds.on_node.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The node whose links it can follow: itself, or the one that it is on unless that has gone.
    #[inline(always)]
    pub(super) fn junction(self) -> Option<Entity> {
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
                && let Some(crowds) = scene.fates.crowds.get_mut()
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
        let (id, node) = (me.id(), me.network().existing(self));
        give_birth_to_a_traveller((me.births(), Some(id)), node, bundle);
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
