//! How a model starts a network, and how its systems read and change it.

use std::ops::Deref;
use std::sync::Arc;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;

use super::layout::Layout;
use super::links::{Adjacency, Origin};
use super::{Graph, Links, Node, Traveller, give_birth_to_a_traveller};
use crate::base::{Error, Notes};
use crate::engine::{
    AgentId, Agents, Chance, Later, Plan, Query, Turnover, check_room_for_agents, take_ids,
};

#[derive(Resource)]
struct FirstGraph {
    graph: Graph,
    /// The origin of the network, which is known once set-up has ended.
    origin: Option<Origin>,
}

/// Entities that a [`Network`] has spawned, and that are not nodes yet.
#[derive(Resource, Default)]
struct Newborns(Vec<Entity>);

/// # Models on a network
impl Plan {
    /// Starts an agent for each node of `graph`, before any other set-up, with ids in the nodes'
    /// order. [`attach`](Self::attach) gives them components. The table of agents gets `degree`, and
    /// `name` if the graph is from a file. An extension changes the graph by calling it again.
    pub fn network(&mut self, graph: Graph) -> &mut Self {
        if Links::of(&self.world).is_none() {
            self.insert(Adjacency::default()).insert(Newborns::default());
            self.state::<Node>().state::<Adjacency>();
            self.bookkeeping(|plan| {
                plan.unsaved::<Newborns>().derived::<FirstGraph, _>(rebuild_network)
            });
            self.setup_first(spawn_nodes).stateless();
            self.indexes.push(self.world.register_component::<Adjacency>());
            if graph.names.is_some() {
                self.column_with("name", |&id: &AgentId, links: &Adjacency| {
                    links.0.name(id).map(str::to_owned)
                });
            }
            self.column_with("degree", |&id: &AgentId, Adjacency(links): &Adjacency| {
                links.slot_of_id(id).map(|slot| links.outgoing[slot].len())
            });
        }
        self.insert(FirstGraph { graph, origin: None })
    }
}

fn spawn_nodes(world: &mut World) -> Result {
    world.resource_mut::<FirstGraph>().origin = None;
    let graph = &world.resource::<FirstGraph>().graph;
    let pairs = graph.pairs(|| world.resource::<Chance>().shared("spinney.network"));
    let count = graph.nodes;
    let is_directed = graph.is_directed;
    let names = graph.names.clone();
    check_room_for_agents(count, 64)?;
    let ids: Vec<AgentId> = take_ids(world, count).collect();
    let agents = world.spawn_batch(ids.iter().map(|&id| (id, Node(0))));
    let (mut links, lost) =
        Links::new(is_directed, ids.iter().copied().zip(agents.map(Some)), &pairs);
    if lost > 0 {
        world.resource::<FirstGraph>().graph.check_repeats(world.resource::<Notes>())?;
    }
    links.origin = Origin { names, layout: Arc::new(Layout::new(ids, pairs)) };
    world.resource_mut::<Adjacency>().0 = links;
    Ok(())
}

/// Gives a network that has been restored its entities and its origin.
fn rebuild_network(
    nodes: Query<(Entity, &AgentId, &Node), Allow<Disabled>>,
    mut first: ResMut<FirstGraph>,
    mut links: ResMut<Adjacency>,
) -> Result {
    let links = &mut links.0;
    if links.gone == 0 && links.nodes.first().is_some_and(|(_, agent)| agent.is_none()) {
        let slots = nodes.iter().map(|(agent, &id, _)| Some((links.slot_of_id(id)?, agent)));
        let slots = slots.collect::<Option<Vec<_>>>().filter(|slots| slots.len() == links.count());
        for (slot, agent) in
            slots.ok_or_else(|| Error::run("the network's nodes are not its agents"))?
        {
            links.bind(slot, agent);
        }
    }
    if first.origin.is_none() && links.is_edited {
        links.origin.layout = Arc::new(Layout::new(links.ids(), Arc::new(links.to_pairs())));
    }
    links.origin = first.origin.get_or_insert_with(|| links.origin.clone()).clone();
    Ok(())
}

/// Finds agents by their links, for results, metrics and any system that changes none. It derefs to
/// the [`Links`].
#[derive(SystemParam)]
pub struct NetworkView<'w> {
    links: Res<'w, Adjacency>,
}

impl Deref for NetworkView<'_> {
    type Target = Links;

    #[inline]
    fn deref(&self) -> &Links {
        &self.links.0
    }
}

/// Links, unlinks, spawns and despawns nodes. It derefs to the [`Links`].
///
/// Those change at once, so each call sees the links and deaths before it. Newborns and their links
/// appear when the system ends.
#[derive(SystemParam)]
pub struct Network<'w, 's> {
    links: ResMut<'w, Adjacency>,
    // Newborns must be entities before they are linked, and buffers are applied in this order.
    agents: Agents<'s>,
    changes: Later<'s, Changes>,
}

impl Deref for Network<'_, '_> {
    type Target = Links;

    #[inline]
    fn deref(&self) -> &Links {
        &self.links.0
    }
}

#[derive(Default)]
pub struct Changes {
    /// For each birth, the nodes that it links to.
    births: Vec<Vec<Entity>>,
    /// The agents to despawn that are not nodes.
    leaving: Vec<Entity>,
}

impl SystemBuffer for Changes {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        self.carry_out(world);
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        let mut changes = std::mem::take(self);
        world.commands().queue(move |world: &mut World| changes.carry_out(world));
    }
}

impl Changes {
    fn carry_out(&mut self, world: &mut World) {
        for agent in self.leaving.drain(..) {
            if world.get::<Traveller>(agent).is_some() {
                world.despawn(agent);
            }
        }
        if !self.births.is_empty() {
            add_newborns(world, |links, slot, birth| {
                for &other in &self.births[birth as usize] {
                    if let Some(other) = links.slot_if_any(other) {
                        links.link(slot, other, 1.0);
                    }
                }
            });
            self.births.clear();
        }
    }
}

/// Has a node spawned when the system ends. `mark` says to [`add_newborns`] what it links to.
pub(crate) fn give_birth_to_a_node(
    turnover: &mut Turnover,
    parent: Option<AgentId>,
    mark: u32,
    bundle: impl Bundle<Effect: NoBundleEffect>,
) {
    turnover.give_birth(parent, (Node(mark), bundle), |world, born| {
        world.resource_mut::<Newborns>().0.extend(born);
    });
}

/// Makes nodes of the entities that have just been spawned. `link` gets each one's slot and mark.
fn add_newborns(world: &mut World, link: impl Fn(&mut Links, u32, u32)) {
    let born = std::mem::take(&mut world.resource_mut::<Newborns>().0).into_iter();
    let about = |agent| Some((*world.get::<AgentId>(agent)?, agent, world.get::<Node>(agent)?.0));
    let mut born: Vec<_> = born.filter_map(about).collect();
    born.sort_unstable_by_key(|&(id, ..)| id);
    let links = &mut world.resource_mut::<Adjacency>().into_inner().0;
    for (id, agent, mark) in born {
        let slot = links.add_node(id, Some(agent));
        link(links, slot, mark);
    }
}

/// Makes nodes of newborns whose marks are their parents' ids, and links each to its parent if that lives.
pub(crate) fn link_to_parents(world: &mut World) {
    if world.get_resource::<Newborns>().is_some_and(|born| !born.0.is_empty()) {
        add_newborns(world, |links, slot, parent| {
            if let Some(parent) = links.slot_of_node(AgentId(parent)) {
                links.link(slot, parent as u32, 1.0);
            }
        });
    }
}

impl Network<'_, '_> {
    /// Spawns a node, as [`Agents::spawn`] does, with a link to each of `neighbours` that is still
    /// there when the system ends.
    pub fn spawn(
        &mut self,
        neighbours: impl IntoIterator<Item = Entity>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        self.give_birth(None, neighbours.into_iter().collect(), bundle);
    }

    /// Spawns a node that is the child of `parent`, as [`Agents::spawn_child`] does, with a link to each of
    /// `neighbours` that is still there when the system ends.
    pub fn spawn_child(
        &mut self,
        parent: AgentId,
        neighbours: impl IntoIterator<Item = Entity>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        self.give_birth(Some(parent), neighbours.into_iter().collect(), bundle);
    }

    fn give_birth(
        &mut self,
        parent: Option<AgentId>,
        neighbours: Vec<Entity>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        let mark = self.changes.births.len() as u32;
        self.changes.births.push(neighbours);
        give_birth_to_a_node(self.agents.turnover(), parent, mark, bundle);
    }

    /// Spawns a [`Traveller`] on a node, as [`Agents::spawn`] does.
    pub fn spawn_on(&mut self, node: Entity, bundle: impl Bundle<Effect: NoBundleEffect>) {
        give_birth_to_a_traveller(self.agents.turnover(), None, self.links.0.id(node), bundle);
    }

    /// Links one node to another, or changes the weight of their link. Says whether it is new.
    /// Fails unless the weight is finite.
    pub fn link(&mut self, from: Entity, to: Entity, weight: f64) -> Result<bool, Error> {
        self.links.0.link_agents(from, to, weight)
    }

    /// Removes the link from one node to another, and says whether there was one.
    pub fn unlink(&mut self, from: Entity, to: Entity) -> bool {
        self.links.0.unlink_agents(from, to)
    }

    /// Despawns a node with its links, or a traveller, unless it has gone already.
    pub fn despawn(&mut self, agent: Entity) {
        if self.links.0.remove(agent) {
            self.agents.turnover().bury(agent);
        } else {
            self.changes.leaving.push(agent);
        }
    }
}
