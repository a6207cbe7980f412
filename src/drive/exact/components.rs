//! The strongly connected components of a graph, by Pearce's form of Tarjan's method (2016).
//!
//! The graph crates recurse, which a long game would overflow, and need the whole graph first.

use std::ops::Range;

use crate::base::Error;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// A graph that may be found only as it is searched.
pub(super) trait Walk {
    /// What can end a search early.
    type Stop;

    /// The places of the edges of a node, which is first reached by a path of so many edges.
    fn enter(&mut self, node: u32, depth: usize) -> Result<Range<u32>, Self::Stop>;

    /// Takes the next edge that matters from those that are left, and says where it leads.
    fn follow(&mut self, edges: &mut Range<u32>) -> Result<Option<u32>, Self::Stop>;

    /// Takes a component, after all those that it leads to. Within one, a node comes after its
    /// successors as far as loops allow, so the last is the first that was entered.
    fn leave(&mut self, members: &[u32]) -> Result<(), Self::Stop>;
}

struct Step {
    node: u32,
    rank: u32,
    first_waiting: usize,
    edges: Range<u32>,
}

#[derive(Default)]
pub(super) struct Components {
    /// For each node, the earliest rank that it is known to lead back to.
    earliest: Vec<u32>,
    path: Vec<Step>,
    /// The nodes that have been left, and whose components are still open.
    waiting: Vec<u32>,
}

impl Components {
    #[inline]
    fn earliest(&mut self, node: u32) -> &mut u32 {
        if self.earliest.len() <= node as usize {
            self.earliest.resize(node as usize + 1, UNSEEN);
        }
        &mut self.earliest[node as usize]
    }

    /// Finds the components that `start` leads to, and that no earlier search has found.
    pub fn search<W: Walk>(&mut self, start: u32, walk: &mut W) -> Result<(), W::Stop> {
        let mut next = (*self.earliest(start) == UNSEEN).then_some(start);
        let mut ranks = 0;
        loop {
            if let Some(node) = next.take() {
                ranks += 1;
                *self.earliest(node) = ranks;
                let depth = self.path.len();
                let first_waiting = self.waiting.len();
                self.path.push(Step { node, rank: ranks, first_waiting, edges: 0..0 });
                self.path[depth].edges = walk.enter(node, depth)?;
            }
            let Some(step) = self.path.last_mut() else { return Ok(()) };
            let mut earliest = self.earliest[step.node as usize];
            while let Some(target) = walk.follow(&mut step.edges)? {
                match self.earliest.get(target as usize) {
                    None | Some(&UNSEEN) => {
                        next = Some(target);
                        break;
                    }
                    Some(&rank) => earliest = earliest.min(rank),
                }
            }
            self.earliest[step.node as usize] = earliest;
            let Some(Step { node, rank, first_waiting, .. }) = self.path.pop_if(|_| next.is_none())
            else {
                continue;
            };
            self.waiting.push(node);
            if earliest == rank {
                walk.leave(&self.waiting[first_waiting..])?;
                self.waiting
                    .drain(first_waiting..)
                    .for_each(|node| self.earliest[node as usize] = DONE);
            } else if let Some(parent) = self.path.last() {
                let parents_earliest = &mut self.earliest[parent.node as usize];
                *parents_earliest = earliest.min(*parents_earliest);
            }
        }
    }

    /// After a search that has stopped early, forgets the nodes that it held, and shows them to `visit`.
    pub fn give_up(&mut self, mut visit: impl FnMut(u32)) {
        for node in self.path.drain(..).map(|step| step.node).chain(self.waiting.drain(..)) {
            self.earliest[node as usize] = UNSEEN;
            visit(node);
        }
    }
}

/// A graph of so many nodes, with the edges of each and the target of each edge, and what to do with its
/// components. A target past the last node is outside it.
struct Stored<Edges, Target, Visit> {
    nodes: u32,
    edges: Edges,
    target: Target,
    visit: Visit,
}

impl<Edges, Target, Visit> Walk for Stored<Edges, Target, Visit>
where
    Edges: Fn(u32) -> Range<u32>,
    Target: Fn(u32) -> u32,
    Visit: FnMut(&[u32]) -> Result<(), Error>,
{
    type Stop = Error;

    fn enter(&mut self, node: u32, _: usize) -> Result<Range<u32>, Error> {
        Ok((self.edges)(node))
    }

    #[inline]
    fn follow(&mut self, edges: &mut Range<u32>) -> Result<Option<u32>, Error> {
        Ok(edges.map(&self.target).find(|&target| target < self.nodes))
    }

    fn leave(&mut self, members: &[u32]) -> Result<(), Error> {
        (self.visit)(members)
    }
}

/// Hands `visit` each component of a [`Stored`] graph.
pub(super) fn each_component(
    nodes: u32,
    edges: impl Fn(u32) -> Range<u32>,
    target: impl Fn(u32) -> u32,
    visit: impl FnMut(&[u32]) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut all = Components { earliest: vec![UNSEEN; nodes as usize], ..Components::default() };
    let mut stored = Stored { nodes, edges, target, visit };
    (0..nodes).try_for_each(|start| all.search(start, &mut stored))
}
