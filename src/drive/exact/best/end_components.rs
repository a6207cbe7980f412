//! End components: sets of nodes in which a play goes round while each player takes what looks
//! best.
//!
//! Either player can keep the play inside, so the other gets no more than their best way out, or
//! what an endless play is worth. Kelmendi and others (2018) call this deflating.

use super::component::{Component, Node};
use super::game::Bounds;
use crate::base::Error;
use crate::drive::exact::components::each_component;

/// A move looks best if it is within this fraction of the values' size of the best one.
const NEARLY: f64 = 1e-13;

pub(super) struct EndComponent {
    members: Vec<u32>,
    /// Each move that may leave, and whether the player who seeks the least has it.
    ways_out: Vec<(u32, bool)>,
}

/// The moves that are best if all goes as well for their player as the bounds allow.
fn optimistic_moves(component: &Component, node: &Node) -> impl Iterator<Item = u32> {
    let hope = |step| {
        if node.seeks_least { -component.worth(step).low } else { component.worth(step).high }
    };
    let best = node.moves.clone().map(hope).fold(f64::NEG_INFINITY, f64::max);
    let least = best - NEARLY * component.unit.max(best.abs());
    node.moves.clone().filter(move |&step| hope(step) >= least)
}

impl EndComponent {
    pub fn all_in(component: &Component) -> Result<Vec<Self>, Error> {
        let count = component.nodes.len();
        let mut targets = Vec::new();
        let mut starts = vec![0];
        for node in &component.nodes {
            let edges = optimistic_moves(component, node).flat_map(|step| component.edges(step));
            targets.extend(edges.map(|&(target, _)| target));
            starts.push(targets.len() as u32);
        }
        let edges = |node: u32| starts[node as usize]..starts[node as usize + 1];
        let mut end_components = Vec::new();
        let mut is_member = vec![false; count];
        each_component(
            count as u32,
            edges,
            |edge| targets[edge as usize],
            |members| {
                members.iter().for_each(|&member| is_member[member as usize] = true);
                let stays = |step: u32| {
                    let edges = component.edges(step);
                    component.moves[step as usize].is_closed
                        && edges.iter().all(|&(to, _)| is_member[to as usize])
                };
                let nodes = members.iter().map(|&member| &component.nodes[member as usize]);
                if nodes.clone().all(|node| optimistic_moves(component, node).all(stays)) {
                    let all = nodes
                        .flat_map(|node| node.moves.clone().map(|step| (step, node.seeks_least)));
                    let ways_out = all.filter(|&(step, _)| !stays(step)).collect();
                    end_components.push(Self { members: members.to_vec(), ways_out });
                }
                members.iter().for_each(|&member| is_member[member as usize] = false);
                Ok(())
            },
        )?;
        Ok(end_components)
    }

    /// Narrows the bounds of its members, and says whether that was by much.
    pub fn narrow(&self, component: &mut Component, endless_payoff: f64) -> bool {
        let mut reach = Bounds::at(endless_payoff);
        for &(step, seeks_least) in &self.ways_out {
            match seeks_least {
                true => reach.low = reach.low.min(component.worth(step).low),
                false => reach.high = reach.high.max(component.worth(step).high),
            }
        }
        let members = self.members.iter();
        members
            .fold(false, |has_moved, &member| component.narrow(member as usize, reach) | has_moved)
    }
}
