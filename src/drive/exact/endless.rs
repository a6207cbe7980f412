//! Finds the endless states: those from which no run can finish.
//!
//! A strongly connected component that a search leaves without having met a finished state is endless.
//! If it does meet one, every state that it still holds leads there.

use std::cell::Cell;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::chain::{Chain, Kind};
use super::components::{Components, Walk};
use super::expand::Expander;
use crate::base::has_room_to_double;
use crate::engine::Limits;

/// A look past the last round may write this many bytes of outcomes, and add this many to the
/// chain. Neither follows `max_states`, which must leave a result as it is.
const MOST_WRITTEN: u64 = 1 << 29;
const MOST_ADDED: u64 = 1 << 27;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unseen,
    CanFinish,
    /// It leads to a state that has not been expanded.
    Undecided,
}

#[derive(Default)]
struct Search {
    marks: Vec<Mark>,
    components: Components,
    has_marked: bool,
}

/// Marks the states that the chain shows to be endless as it stands. Says if any is new.
pub(super) fn mark(chain: &mut Chain) -> bool {
    let mut search = Search::default();
    (0..chain.len() as u32).rev().for_each(|root| search.run(root, chain, |_, _| false));
    search.has_marked
}

/// What a look past the last round came to.
pub(super) struct Verdict {
    pub has_marked: bool,
    pub is_complete: bool,
}

/// Marks the endless states of a chain whose unexpanded ones are reached after `round`. It expands
/// more as it needs them, within a fixed budget.
pub(super) fn look_ahead(chain: &mut Chain, expander: &mut Expander, round: u64) -> Verdict {
    let limits = expander.limits;
    let roots = chain.len();
    let most_bytes = chain.bytes() + MOST_ADDED;
    expander.limits = Limits { max_states: u64::MAX, most_bytes: MOST_ADDED / 2, ..limits };
    let mut search = Search::default();
    let mut reached_after = vec![round; roots];
    let mut written = 0;
    let may_go_on = Cell::new(true);
    let mut expand = |chain: &mut Chain, state: u32| {
        if !may_go_on.get() {
            return false;
        }
        let round = reached_after[state as usize];
        let before = chain.bytes();
        // A fault in a round that was not asked for is no fault of this run.
        let Ok(found) = expander.expand(chain, &[state], round, 1) else {
            may_go_on.set(false);
            return false;
        };
        chain.absorb(&[state], &found);
        reached_after.resize(chain.len(), round + 1);
        written += found.successors.bytes();
        // Asking the system for memory is too slow to do for every state.
        let is_due = chain.bytes() >> 20 != before >> 20;
        may_go_on.set(
            written < MOST_WRITTEN
                && chain.bytes() < most_bytes
                && (!is_due || has_room_to_double(chain.bytes()))
                && !limits.is_interrupted(),
        );
        chain.kinds[state as usize] == Kind::Expanded
    };
    let mut allowance = 4u64;
    // Each root may expand a few states, then more, so that no deep search starves the others.
    let is_complete = loop {
        for root in (0..roots as u32).rev() {
            let mut expanded = 0;
            search.run(root, chain, |chain, state| {
                expanded += 1;
                expanded <= allowance && expand(chain, state)
            });
            if search.marks[root as usize] == Mark::Undecided {
                search.walk_at_random(root, chain, allowance / 4, &mut expand);
            }
        }
        let is_complete = !search.marks[..roots].contains(&Mark::Undecided);
        if is_complete || !may_go_on.get() {
            break is_complete;
        }
        let undecided = search.marks.iter_mut().filter(|mark| **mark == Mark::Undecided);
        undecided.for_each(|mark| *mark = Mark::Unseen);
        allowance *= 4;
    };
    expander.limits = limits;
    Verdict { has_marked: search.has_marked, is_complete }
}

impl Search {
    /// Marks `root` and the states on its way. `expand` says whether it has expanded a state.
    fn run(&mut self, root: u32, chain: &mut Chain, expand: impl FnMut(&mut Chain, u32) -> bool) {
        self.marks.resize(chain.len(), Mark::Unseen);
        let mut probe = Probe { chain, marks: &mut self.marks, expand, has_marked: false };
        if let Ok(true) = probe.is_open(root)
            && let Err(mark) = self.components.search(root, &mut probe)
        {
            self.components.give_up(|state| probe.marks[state as usize] = mark);
        }
        self.has_marked |= probe.has_marked;
    }

    /// Takes up to so many random steps from `root`, and marks their states if they lead to a finish.
    /// A search that goes depth first can follow one endless path past every way out.
    fn walk_at_random(
        &mut self,
        root: u32,
        chain: &mut Chain,
        steps: u64,
        mut expand: impl FnMut(&mut Chain, u32) -> bool,
    ) {
        let mut path = vec![root];
        for step in 0..steps {
            let state = path[step as usize];
            if chain.kinds[state as usize] == Kind::Unexpanded && !expand(chain, state) {
                break;
            }
            self.marks.resize(chain.len(), Mark::Unseen);
            let edges = chain.edges(state);
            let random = xxh3_64(bytemuck::bytes_of(&[root.into(), steps, step]));
            let Some(place) = random.checked_rem(edges.len() as u64) else { break };
            let next = edges[place as usize].to;
            match (chain.kinds[next as usize], self.marks[next as usize]) {
                (Kind::Endless, _) => break,
                (Kind::Finished, _) | (_, Mark::CanFinish) => {
                    path.iter().for_each(|&state| self.marks[state as usize] = Mark::CanFinish);
                    break;
                }
                _ => path.push(next),
            }
        }
    }
}

/// A search from one root, which stops with the mark of all that it holds as soon as that is known.
struct Probe<'a, Expand> {
    chain: &'a mut Chain,
    marks: &'a mut Vec<Mark>,
    expand: Expand,
    has_marked: bool,
}

impl<Expand> Probe<'_, Expand> {
    /// Whether a state has yet to be searched, unless it decides the search.
    fn is_open(&self, state: u32) -> Result<bool, Mark> {
        match (self.chain.kinds[state as usize], self.marks[state as usize]) {
            (Kind::Endless, _) => Ok(false),
            (Kind::Finished, _) => Err(Mark::CanFinish),
            (_, Mark::Unseen) => Ok(true),
            (_, mark) => Err(mark),
        }
    }
}

impl<Expand: FnMut(&mut Chain, u32) -> bool> Walk for Probe<'_, Expand> {
    type Stop = Mark;

    fn enter(&mut self, state: u32, _: usize) -> Result<Range<u32>, Mark> {
        if self.chain.kinds[state as usize] == Kind::Unexpanded && !(self.expand)(self.chain, state)
        {
            return Err(Mark::Undecided);
        }
        self.marks.resize(self.chain.len(), Mark::Unseen);
        match self
            .chain
            .edges(state)
            .iter()
            .any(|edge| self.is_open(edge.to) == Err(Mark::CanFinish))
        {
            true => Err(Mark::CanFinish),
            false => Ok(self.chain.graph.span(self.chain.moves(state))),
        }
    }

    fn follow(&mut self, edges: &mut Range<u32>) -> Result<Option<u32>, Mark> {
        for target in edges.rev().map(|edge| self.chain.graph.edges[edge as usize].to) {
            if self.is_open(target)? {
                return Ok(Some(target));
            }
        }
        Ok(None)
    }

    fn leave(&mut self, members: &[u32]) -> Result<(), Mark> {
        members.iter().for_each(|&state| self.chain.kinds[state as usize] = Kind::Endless);
        self.has_marked = true;
        Ok(())
    }
}
