//! The shortest ways to the nearest of some nodes, by Dijkstra's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ends::End;
use super::{Link, Links};
use crate::base::Error;
use crate::engine::AgentId;

/// The shortest way from each node to one of some goals, from [`Links::routes_to`]. Keep it in a
/// resource, and have agents [`step_towards`](crate::each::Me::step_towards) it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Routes(
    /// The routes of the nodes that have a way, in id order.
    Vec<Route>,
);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Route {
    node: AgentId,
    distance: f64,
    /// At a goal, that node itself.
    next: AgentId,
}

impl Routes {
    fn from(&self, node: AgentId) -> Option<Route> {
        Some(self.0[self.0.binary_search_by_key(&node, |route| route.node).ok()?])
    }

    /// The sum of the weights on the way from a node. `None` if there is no way.
    pub fn distance(&self, node: AgentId) -> Option<f64> {
        Some(self.from(node)?.distance)
    }

    /// The next node on the shortest way from a node. `None` at a goal, or if there is no way.
    pub fn next(&self, node: AgentId) -> Option<AgentId> {
        Some(self.from(node)?.next).filter(|&next| next != node)
    }
}

/// # Paths
impl Links {
    /// The shortest ways to the nearest of `goals`, where a link's weight is its length. They are of the
    /// links as they are now.
    ///
    /// Fails if a goal is no node, or a link that leads towards one has a negative weight.
    pub fn routes_to(&self, goals: impl IntoIterator<Item = AgentId>) -> Result<Routes, Error> {
        let mut ways = vec![(f64::INFINITY, 0); self.nodes.len()];
        // Numbers that are not negative are in the order of their bits.
        let mut front = BinaryHeap::new();
        for goal in goals {
            let slot = self.slot_of_node(goal).ok_or_else(|| super::not_a_node(goal))?;
            ways[slot] = (0.0, slot);
            front.push(Reverse((0, slot)));
        }
        let incoming = if self.is_directed { &self.incoming } else { &self.outgoing };
        while let Some(Reverse((bits, slot))) = front.pop() {
            let (distance, _) = ways[slot];
            if bits != distance.to_bits() {
                continue;
            }
            for End { slot: earlier, weight } in incoming[slot].iter() {
                if weight < 0.0 {
                    return Err(Error::run(format!("a link on a path has the length {weight}"))
                        .help("a weight is a length here, and must not be negative"));
                } else if distance + weight < ways[earlier as usize].0 {
                    ways[earlier as usize] = (distance + weight, slot);
                    front.push(Reverse(((distance + weight).to_bits(), earlier as usize)));
                }
            }
        }
        let all = self.nodes.iter().zip(ways).filter(|(_, (distance, _))| distance.is_finite());
        let route = |(&(node, _), (distance, next)): (&(AgentId, _), (f64, usize))| Route {
            node,
            distance,
            next: self.nodes[next].0,
        };
        Ok(Routes(all.map(route).collect()))
    }

    /// The shortest ways to one goal. They are kept until the network changes.
    pub(crate) fn routes_to_node(&self, goal: AgentId) -> Result<Arc<Routes>, Error> {
        let bytes = self.nodes.len() * size_of::<Route>();
        self.known_routes.get_or_make(goal, bytes, || self.routes_to([goal]))
    }

    /// The first link on the way from a node. Fails if that link has gone.
    pub(crate) fn first_link(&self, routes: &Routes, from: AgentId) -> Result<Option<Link>, Error> {
        let Some(next) = routes.next(from) else { return Ok(None) };
        let find = || {
            let (from, to) = (self.slot_of_node(from)?, self.slot_of_node(next)? as u32);
            Some(self.link_to(End { slot: to, weight: self.outgoing[from].weight_to(to)? }))
        };
        find().map(Some).ok_or_else(|| {
            Error::run(format!("its route leads from node {from} to node {next}, but no link does"))
                .help("call `routes_to` again after the links change")
        })
    }
}
