//! Finds the endless states: those from which no run can finish.
//!
//! A search goes depth first, keeping its states in strongly connected groups (Gabow, 2000). A
//! group that it leaves without having met a finished state is endless. If it does meet one, every
//! state that it still holds leads there.

use super::expand::Expander;
use super::graph::{Graph, Kind};
use crate::base::has_room_to_double;
use crate::engine::Limits;

/// A look past the last round may write this many bytes of outcomes, and add this many to the
/// graph. Neither follows `max_states`, which must leave a result as it is.
const MOST_WRITTEN: u64 = 1 << 29;
const MOST_ADDED: u64 = 1 << 27;

#[derive(Clone, Copy, PartialEq, Eq)]
enum TablePosition {
    Unseen,
    /// At this place among the states that the search holds.
    Held(u32),
    CanFinish,
    /// It leads to a state that has not been expanded.
    Undecided,
}

#[derive(Default)]
struct Search {
    marks: Vec<TablePosition>,
    held: Vec<u32>,
    /// The place in `held` at which each group starts.
    groups: Vec<u32>,
    /// The states from the root to the current one, with how many edges each has left to try.
    path: Vec<(u32, usize)>,
    has_marked: bool,
}

/// Marks the states that the graph shows to be endless as it stands. Says if any is new.
pub(super) fn mark(graph: &mut Graph) -> bool {
    let mut search = Search::default();
    (0..graph.len() as u32).rev().for_each(|root| search.run(root, graph, |_, _| false));
    search.has_marked
}

/// What a look past the last round came to.
pub(super) struct Verdict {
    pub has_marked: bool,
    pub is_complete: bool,
}

/// Marks the endless states of a graph whose unexpanded ones are reached after `round`. It expands
/// more as it needs them, within a fixed budget.
pub(super) fn look_ahead(graph: &mut Graph, expander: &mut Expander, round: u64) -> Verdict {
    let (limits, roots, most_bytes) = (expander.limits, graph.len(), graph.bytes() + MOST_ADDED);
    expander.limits = Limits { max_states: u64::MAX, most_bytes: MOST_ADDED / 2, ..limits };
    let (mut search, mut reached_after) = (Search::default(), vec![round; roots]);
    let (mut written, mut may_go_on, mut allowance) = (0, true, 4u64);
    // Each root may expand a few states, then more, so that no deep search starves the others.
    let is_complete = loop {
        for root in (0..roots as u32).rev() {
            let mut expanded = 0;
            search.run(root, graph, |graph, state| {
                expanded += 1;
                if !may_go_on || expanded > allowance {
                    return false;
                }
                let (round, before) = (reached_after[state as usize], graph.bytes());
                // A fault in a round that was not asked for is no fault of this run.
                let Ok(found) = expander.expand(graph, &[state], round, 1) else {
                    may_go_on = false;
                    return false;
                };
                graph.absorb(&[state], &found);
                reached_after.resize(graph.len(), round + 1);
                written += found.bytes();
                // Asking the system for memory is too slow to do for every state.
                let is_due = graph.bytes() >> 20 != before >> 20;
                may_go_on = written < MOST_WRITTEN
                    && graph.bytes() < most_bytes
                    && (!is_due || has_room_to_double(graph.bytes()))
                    && !limits.is_interrupted();
                graph.kinds[state as usize] == Kind::Expanded
            });
        }
        let is_complete = !search.marks[..roots].contains(&TablePosition::Undecided);
        if is_complete || !may_go_on {
            break is_complete;
        }
        let undecided = search.marks.iter_mut().filter(|mark| **mark == TablePosition::Undecided);
        undecided.for_each(|mark| *mark = TablePosition::Unseen);
        allowance *= 4;
    };
    expander.limits = limits;
    Verdict { has_marked: search.has_marked, is_complete }
}

impl Search {
    /// Marks `root` and the states on its way. `expand` says whether it has expanded a state.
    fn run(
        &mut self,
        root: u32,
        graph: &mut Graph,
        mut expand: impl FnMut(&mut Graph, u32) -> bool,
    ) {
        self.marks.resize(graph.len(), TablePosition::Unseen);
        let mut next = Some(root);
        while let Some(state) = next {
            if let Some(mark) = self.enter(state, graph, &mut expand) {
                self.held.drain(..).for_each(|state| self.marks[state as usize] = mark);
                self.groups.clear();
                self.path.clear();
            }
            next = self.next_state(graph);
        }
    }

    /// Steps to a state. Returns the mark of all that the search holds, if that decides it.
    fn enter(
        &mut self,
        state: u32,
        graph: &mut Graph,
        mut expand: impl FnMut(&mut Graph, u32) -> bool,
    ) -> Option<TablePosition> {
        match (graph.kinds[state as usize], self.marks[state as usize]) {
            (Kind::Endless, _) => None,
            (Kind::Finished, _) => Some(TablePosition::CanFinish),
            (_, mark @ (TablePosition::CanFinish | TablePosition::Undecided)) => Some(mark),
            (_, TablePosition::Held(place)) => {
                while self.groups.pop_if(|start| *start > place).is_some() {}
                None
            }
            (kind, TablePosition::Unseen) => {
                self.marks[state as usize] = TablePosition::Held(self.held.len() as u32);
                self.groups.push(self.held.len() as u32);
                self.held.push(state);
                if kind == Kind::Unexpanded && !expand(graph, state) {
                    return Some(TablePosition::Undecided);
                }
                self.marks.resize(graph.len(), TablePosition::Unseen);
                self.path.push((state, graph.edges(state).len()));
                let can_finish = |to: usize| {
                    graph.kinds[to] == Kind::Finished || self.marks[to] == TablePosition::CanFinish
                };
                let mut edges = graph.edges(state).iter();
                edges.any(|edge| can_finish(edge.to as usize)).then_some(TablePosition::CanFinish)
            }
        }
    }

    /// Where the next untried edge leads. The groups that are left on the way back are endless.
    fn next_state(&mut self, graph: &mut Graph) -> Option<u32> {
        while let Some((state, left)) = self.path.pop() {
            if let Some(edge) = left.checked_sub(1) {
                self.path.push((state, edge));
                return Some(graph.edges(state)[edge].to);
            }
            if let Some(start) = self.groups.pop_if(|start| self.held[*start as usize] == state) {
                let group = self.held.drain(start as usize..);
                group.for_each(|state| graph.kinds[state as usize] = Kind::Endless);
                self.has_marked = true;
            }
        }
        None
    }
}
