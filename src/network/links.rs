//! Each node's links, in the order of the ids at their other ends.
//!
//! A graph crate would list them in the order of their history, which a checkpoint does not keep.
//!
//! Nodes have slots, in id order. One that has gone keeps its slot until half are like that.

use std::sync::Arc;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::DVec2;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::ends::{End, Ends};
use super::graph::Pairs;
use super::layout::Layout;
use super::routes::Routes;
use crate::base::{Cache, Error, Fingerprint, KeyTable};
use crate::engine::{AgentId, fail, is_being_undone};

/// Marks an agent as a node. It cannot be made directly: use [`Network`](super::Network).
#[derive(Component, Debug, Serialize, Deserialize)]
#[component(on_remove = leave_network)]
pub struct Node(
    /// For a newborn, what tells the system that spawned it whom it links to.
    #[serde(skip)]
    pub(super) u32,
);

/// The other end of a link.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// Its entity, for queries.
    pub agent: Entity,
    /// Its id.
    pub id: AgentId,
    /// The link's weight, which is 1 unless it was given another.
    pub weight: f64,
}

/// The nodes of a network and their links. [`Network`](super::Network) and
/// [`NetworkView`](super::NetworkView) deref to it.
///
/// Asking for the links of an entity that is no node fails the system.
#[derive(Default)]
pub struct Links {
    pub(super) is_directed: bool,
    /// The node in each slot. There is no entity once a node has gone, or after a restore until it is bound.
    pub(super) nodes: Vec<(AgentId, Option<Entity>)>,
    pub(super) outgoing: Vec<Ends>,
    /// The links that lead to each slot. This is empty unless the network is directed.
    pub(super) incoming: Vec<Ends>,
    /// Each entity's slot, by its index. An entry may be stale, so it is checked against `nodes`.
    slots: Vec<u32>,
    pub(super) gone: usize,
    link_count: usize,
    /// Whether a node or a link has changed since it was made.
    pub(super) is_edited: bool,
    pub(super) origin: Origin,
    /// The ways to single nodes that agents have headed for since the last change.
    pub(super) known_routes: Cache<AgentId, Routes>,
}

/// What is known of the graph that a run started from, which no snapshot holds.
#[derive(Clone, Default)]
pub(super) struct Origin {
    /// The nodes' names, by id.
    pub names: Option<Arc<KeyTable>>,
    pub layout: Arc<Layout>,
}

/// The resource that holds the links. Only the engine can name it, so no system can replace it.
#[derive(Resource, Default)]
pub(crate) struct Adjacency(pub Links);

impl Links {
    /// Whether a link leads one way only.
    pub fn is_directed(&self) -> bool {
        self.is_directed
    }

    /// How many nodes there are.
    pub fn count(&self) -> usize {
        self.nodes.len() - self.gone
    }

    /// How many links there are.
    pub fn link_count(&self) -> usize {
        self.link_count
    }

    /// Every node, in id order.
    pub fn agents(&self) -> impl Iterator<Item = Entity> {
        self.nodes.iter().filter_map(|&(_, agent)| agent)
    }

    /// Whether an entity is a node, and has not been despawned.
    #[inline]
    pub fn contains(&self, agent: Entity) -> bool {
        self.slot_if_any(agent).is_some()
    }

    /// The node with this name in the file that the graph was read from, or else with this id.
    pub fn find(&self, name: &str) -> Option<Entity> {
        let id = match &self.origin.names {
            Some(names) => {
                let find =
                    |name: &str| names.find(name.as_bytes(), Fingerprint::of(name.as_bytes()));
                find(name).or_else(|| find(&name.nfc().collect::<String>()))
            }
            None => name.parse().ok(),
        };
        self.node(AgentId(id?))
    }

    /// A node's id.
    pub fn id(&self, agent: Entity) -> AgentId {
        self.nodes[self.slot(agent) as usize].0
    }

    /// The node with this id, unless there is none or it has been despawned.
    #[inline]
    pub fn node(&self, id: AgentId) -> Option<Entity> {
        self.nodes[self.slot_of_id(id)?].1
    }

    /// A node's name, if it comes from a file.
    pub fn name(&self, id: AgentId) -> Option<&str> {
        let names = self.origin.names.as_ref().filter(|names| id.get() < names.len() as u64)?;
        str::from_utf8(names.key(id.0)).ok()
    }

    /// The nodes that an agent's links lead to, in id order. Its `len` is the agent's degree.
    #[inline]
    pub fn neighbours(&self, agent: Entity) -> impl ExactSizeIterator<Item = Link> + Clone {
        self.ends(&self.outgoing[self.slot(agent) as usize])
    }

    /// The nodes whose links lead to an agent, in id order.
    #[inline]
    pub fn incoming(&self, agent: Entity) -> impl ExactSizeIterator<Item = Link> + Clone {
        let all = if self.is_directed { &self.incoming } else { &self.outgoing };
        self.ends(&all[self.slot(agent) as usize])
    }

    /// The weight of the link from one agent to another, or `None` if there is none.
    pub fn weight(&self, from: Entity, to: Entity) -> Option<f64> {
        self.outgoing[self.slot(from) as usize].weight_to(self.slot(to))
    }

    /// The nth of an agent's [`neighbours`](Self::neighbours).
    #[inline]
    pub(crate) fn nth_neighbour(&self, agent: Entity, nth: usize) -> Option<Link> {
        self.outgoing[self.slot(agent) as usize].iter().nth(nth).map(|end| self.link_to(end))
    }

    #[inline]
    fn ends<'a>(&'a self, ends: &'a Ends) -> impl ExactSizeIterator<Item = Link> + Clone {
        ends.iter().map(|end| self.link_to(end))
    }

    #[inline(always)]
    pub(super) fn link_to(&self, End { slot, weight }: End) -> Link {
        let (id, agent) = self.nodes[slot as usize];
        Link { agent: agent.unwrap_or(Entity::PLACEHOLDER), id, weight }
    }

    #[inline]
    pub(super) fn slot_if_any(&self, agent: Entity) -> Option<u32> {
        let slot = *self.slots.get(agent.index_u32() as usize)?;
        (self.nodes.get(slot as usize)?.1 == Some(agent)).then_some(slot)
    }

    #[inline]
    pub(super) fn slot(&self, agent: Entity) -> u32 {
        self.slot_if_any(agent).unwrap_or_else(|| {
            fail(
                Error::run("it asked the network about an entity that is not a node")
                    .help("`contains` tells whether an agent has been despawned"),
            )
        })
    }

    #[inline]
    pub(super) fn slot_of_id(&self, id: AgentId) -> Option<usize> {
        // The first nodes have the first ids.
        match self.nodes.get(id.0 as usize) {
            Some(&(node, _)) if node == id => Some(id.0 as usize),
            _ => self.nodes.binary_search_by_key(&id, |&(node, _)| node).ok(),
        }
    }

    /// The slot of the node with this id, unless that node has gone.
    #[inline]
    pub(super) fn slot_of_node(&self, id: AgentId) -> Option<usize> {
        self.slot_of_id(id).filter(|&slot| self.nodes[slot].1.is_some())
    }

    #[inline]
    fn note_an_edit(&mut self) {
        self.is_edited = true;
        self.known_routes.clear();
    }

    /// Each link once, by its slots.
    pub(super) fn each_link(&self) -> impl Iterator<Item = ([u32; 2], f64)> {
        let all = (0..)
            .zip(&self.outgoing)
            .flat_map(|(from, ends)| ends.iter().map(move |end| ([from, end.slot], end.weight)));
        all.filter(|([from, to], _)| self.is_directed || from <= to)
    }

    pub(super) fn bind(&mut self, slot: usize, agent: Entity) {
        let index = agent.index_u32() as usize;
        self.slots.resize(self.slots.len().max(index + 1), u32::MAX);
        self.slots[index] = slot as u32;
        self.nodes[slot].1 = Some(agent);
    }

    /// Adds a node whose id is higher than all others.
    pub(super) fn add_node(&mut self, id: AgentId, agent: Option<Entity>) -> u32 {
        self.nodes.push((id, None));
        self.note_an_edit();
        self.outgoing.push(Ends::default());
        if self.is_directed {
            self.incoming.push(Ends::default());
        }
        if let Some(agent) = agent {
            self.bind(self.nodes.len() - 1, agent);
        }
        self.nodes.len() as u32 - 1
    }

    fn backward(&mut self) -> &mut [Ends] {
        if self.is_directed { &mut self.incoming } else { &mut self.outgoing }
    }

    /// Of a link that is listed twice, the later weight holds. The number is how many were lost so.
    pub(super) fn new(
        is_directed: bool,
        nodes: impl Iterator<Item = (AgentId, Option<Entity>)>,
        pairs: &Pairs,
    ) -> (Self, usize) {
        let mut links = Self { is_directed, ..Self::default() };
        for (id, agent) in nodes {
            links.add_node(id, agent);
        }
        let lost = links.fill(pairs);
        (links, lost)
    }

    fn fill(&mut self, pairs: &Pairs) -> usize {
        let is_directed = self.is_directed;
        let mut degrees = vec![[0u32; 2]; self.nodes.len()];
        for &[from, to] in &pairs.ends {
            degrees[from as usize][0] += 1;
            degrees[to as usize][usize::from(is_directed)] += 1;
        }
        for (way, lists) in [&mut self.outgoing, &mut self.incoming].into_iter().enumerate() {
            lists
                .iter_mut()
                .zip(&degrees)
                .for_each(|(ends, degree)| ends.reserve(degree[way] as usize));
        }
        for ([from, to], weight) in pairs.iter() {
            self.outgoing[from as usize].push(End { slot: to, weight });
            self.backward()[to as usize].push(End { slot: from, weight });
        }
        let lost: usize = self.outgoing.iter_mut().chain(&mut self.incoming).map(Ends::sort).sum();
        self.link_count = self.each_link().count();
        self.is_edited = false;
        lost.div_ceil(2)
    }

    /// Links two nodes, and says whether the link is new. Fails unless the weight is finite.
    pub(crate) fn link_agents(
        &mut self,
        from: Entity,
        to: Entity,
        weight: f64,
    ) -> Result<bool, Error> {
        if !weight.is_finite() {
            return Err(Error::run(format!("it gave a link the weight {weight}")));
        }
        Ok(self.link(self.slot(from), self.slot(to), weight))
    }

    /// Removes a link, and says whether there was one.
    pub(crate) fn unlink_agents(&mut self, from: Entity, to: Entity) -> bool {
        self.unlink(self.slot(from), self.slot(to))
    }

    pub(super) fn link(&mut self, from: u32, to: u32, weight: f64) -> bool {
        let is_new = self.outgoing[from as usize].put(End { slot: to, weight });
        self.backward()[to as usize].put(End { slot: from, weight });
        self.link_count += usize::from(is_new);
        self.note_an_edit();
        is_new
    }

    fn unlink(&mut self, from: u32, to: u32) -> bool {
        let was_there = self.outgoing[from as usize].take(to);
        self.backward()[to as usize].take(from);
        self.link_count -= usize::from(was_there);
        self.note_an_edit();
        was_there
    }

    /// Removes a node with its links, and says whether the agent was a node.
    pub(crate) fn remove(&mut self, agent: Entity) -> bool {
        let Some(slot) = self.slot_if_any(agent) else { return false };
        while let Some(End { slot: to, .. }) = self.outgoing[slot as usize].last() {
            self.unlink(slot, to);
        }
        while let Some(End { slot: from, .. }) = self.backward()[slot as usize].last() {
            self.unlink(from, slot);
        }
        self.nodes[slot as usize].1 = None;
        self.gone += 1;
        if self.gone > self.count() + 16 {
            *self = self.without_gaps();
        }
        self.note_an_edit();
        true
    }

    /// For each slot, how many before it hold a node.
    pub(super) fn ranks(&self) -> Vec<u32> {
        let count = |before: &mut u32, &(_, agent): &(_, Option<Entity>)| {
            Some(std::mem::replace(before, *before + u32::from(agent.is_some() || self.gone == 0)))
        };
        self.nodes.iter().scan(0, count).collect()
    }

    /// Each link once, between the ranks of its nodes.
    pub(super) fn to_pairs(&self) -> Pairs {
        let ranks = self.ranks();
        let mut pairs = Pairs::default();
        self.each_link()
            .for_each(|(ends, weight)| pairs.push(ends.map(|slot| ranks[slot as usize]), weight));
        pairs
    }

    fn without_gaps(&self) -> Self {
        let nodes = self.nodes.iter().copied().filter(|(_, agent)| agent.is_some());
        Self {
            origin: self.origin.clone(),
            ..Self::new(self.is_directed, nodes, &self.to_pairs()).0
        }
    }
}

/// What pictures need.
impl Links {
    pub(crate) fn of(world: &World) -> Option<&Self> {
        world.get_resource::<Adjacency>().map(|links| &links.0)
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = [AgentId; 2]> {
        self.each_link().map(|(ends, _)| ends.map(|slot| self.nodes[slot as usize].0))
    }

    /// A node's place in a unit square, even once it has gone.
    pub(crate) fn laid_out(&self, node: AgentId) -> DVec2 {
        self.origin.layout.place(node)
    }
}

/// Keeps the links true when `Commands` despawn an agent.
fn leave_network(mut world: DeferredWorld, context: HookContext) {
    if !is_being_undone(&world, context.entity)
        && let Some(mut links) = world.get_resource_mut::<Adjacency>()
    {
        links.0.remove(context.entity);
    }
}
