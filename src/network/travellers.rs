//! Agents that stand on the nodes of a network.
//!
//! A traveller holds only its node's id, so births, deaths and restores have no index to keep true. A
//! loop that asks who is on a node lists them for itself.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::links::Adjacency;
use super::{Graph, Links, Node};
use crate::base::Error;
use crate::engine::{AgentId, Plan, Query, Recycling, Turnover, fail};

/// Marks an agent that stands on a node. It cannot be made directly: use
/// [`Plan::spawn`](crate::Plan::spawn), `me.spawn_child_at` or [`Network`](super::Network).
#[derive(Component, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[require(Journey)]
pub struct Traveller(pub(crate) AgentId);

impl Traveller {
    /// The id of the node that it is on.
    #[inline]
    pub fn node(&self) -> AgentId {
        self.0
    }
}

/// The node that a traveller proposes to go to.
#[derive(Component, Default)]
pub(crate) struct Journey(pub Option<AgentId>);

/// Marks a world whose model has called [`Plan::places`].
#[derive(Resource)]
pub(crate) struct Places;

impl Plan {
    /// As [`network`](Self::network), and other agents can stand on the nodes, as people do in cities.
    /// The table of agents gets their `node`, and its `node_name` if the graph is from a file.
    pub fn places(&mut self, graph: Graph) -> &mut Self {
        let has_names = graph.names.is_some();
        self.network(graph);
        if self.world.contains_resource::<Places>() {
            return self;
        }
        self.insert(Places).state::<Traveller>().bookkeeping(Plan::scratch::<Journey>);
        self.moves_with::<Journey, Traveller, Adjacency, _>(move_travellers);
        let types = [
            self.world.register_component::<Traveller>(),
            self.world.register_component::<Journey>(),
        ];
        self.world.resource_mut::<Recycling>().own_types.extend(types);
        self.column("node", Traveller::node);
        if has_names {
            self.column_with("node_name", |traveller: &Traveller, links: &Adjacency| {
                links.0.name(traveller.0).map(str::to_owned)
            });
        }
        self
    }

    /// As [`attach`](Self::attach), but only for the nodes, and not for the travellers on them.
    pub fn attach_to_nodes<C: Component + Default>(&mut self) -> &mut Self {
        self.attach_to::<Node, C>()
    }
}

/// Takes each traveller to the node that it proposes, unless that has gone.
fn move_travellers(mut all: Query<(&mut Traveller, &mut Journey)>, links: Res<Adjacency>) {
    for (mut traveller, mut journey) in all.in_any_order_mut() {
        if let Some(node) = journey.0 {
            journey.0 = None;
            if links.0.slot_of_node(node).is_some() {
                traveller.0 = node;
            }
        }
    }
}

#[cold]
pub(crate) fn not_a_node(id: AgentId) -> Error {
    Error::run(format!("it took agent {id} for a node of the network, and that is not one"))
        .help("travellers are agents too; `plan.attach_to_nodes` gives only the nodes a component")
}

impl Links {
    /// Fails the system unless a node has this id.
    #[inline]
    pub(crate) fn existing(&self, node: AgentId) -> AgentId {
        self.slot_of_node(node).map_or_else(|| fail(not_a_node(node)), |_| node)
    }
}

/// Has a traveller spawned on a node when the system ends.
pub(crate) fn give_birth_to_a_traveller(
    turnover: &mut Turnover,
    parent: Option<AgentId>,
    node: AgentId,
    bundle: impl Bundle<Effect: NoBundleEffect>,
) {
    turnover.give_birth(parent, (Traveller(node), Journey(None), bundle), |world, _| {
        if !world.contains_resource::<Places>() {
            fail(
                Error::run("it put an agent on a node, but the network is not one of places")
                    .help("call `plan.places(graph)` in place of `plan.network(graph)`"),
            );
        }
    });
}
