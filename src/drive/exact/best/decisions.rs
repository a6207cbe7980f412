//! The best options and the values of moves, which are kept after a solved component's nodes are
//! dropped.

use std::ops::Range;

use foldhash::HashMap;

use super::conflict::Conflict;
use super::game::{Bounds, Game};
use super::round_tree::Nodes;
use super::values::Values;
use crate::engine::BestOptions;

/// What is kept of one move.
pub(super) struct Entry {
    pub worth: Bounds,
    /// Whether no other move of its node is better.
    pub is_right: bool,
}

#[derive(Default)]
pub(super) struct Decisions {
    pub best: BestOptions,
    /// The choices that look the same in several states, but whose best options differ there.
    pub conflicts: HashMap<u64, Conflict>,
    /// Whether `best` is final, so that play keeps to it.
    pub is_settled: bool,
    /// If it is wanted, for each option that is offered where the choice matters, whether it is ever right.
    pub is_ever_right: Option<HashMap<u32, bool>>,
    /// Whether the moves of every state are wanted, or only those of the states in `firsts`.
    pub wants_all: bool,
    /// Where the entries of a state's moves start.
    pub firsts: HashMap<u32, usize>,
    entries: Vec<Entry>,
}

impl Decisions {
    pub fn bytes(&self) -> usize {
        self.best.bytes() + size_of_val(&self.entries[..]) + 32 * self.firsts.len()
    }

    pub fn start_again(&mut self) {
        self.best = BestOptions::default();
        self.conflicts = HashMap::default();
        self.entries = Vec::new();
        if let Some(is_ever_right) = &mut self.is_ever_right {
            is_ever_right.clear();
        }
    }

    #[inline]
    pub fn wants(&self, state: u32) -> bool {
        self.wants_all || self.firsts.contains_key(&state)
    }

    /// Records the best options of a component, which is a copy of `nodes` from `first` on. Once
    /// the options are settled, it writes them into `values` instead.
    #[inline]
    pub fn add(&mut self, game: &Game, values: &mut Values, nodes: &Nodes, first: u32) {
        for node in (0..game.graph.len()).filter(|&node| game.graph.seats[node as usize] > 0) {
            let as_shown = nodes.as_shown[(first + node) as usize];
            let chosen = values.best[node as usize];
            let known = *self.best.entry(as_shown, chosen);
            if self.is_settled {
                values.best[node as usize] = known;
                continue;
            } else if known != chosen {
                self.conflicts.entry(as_shown).or_default();
            }
            if let Some(conflict) = self.conflicts.get_mut(&as_shown) {
                conflict.add_node(game, values, node);
            }
            let Some(is_ever_right) = &mut self.is_ever_right else { continue };
            let options = &nodes.options[nodes.game.graph.moves(first + node)];
            if values.right_moves(game, node).count() < options.len() {
                options.iter().for_each(|&option| _ = is_ever_right.entry(option).or_insert(false));
                let right = values.right_moves(game, node);
                is_ever_right.extend(right.map(|place| (options[place as usize], true)));
            }
        }
    }

    /// Notes the moves of a state's nodes, if they are wanted.
    #[inline]
    pub fn add_state(&mut self, state: u32, game: &Game, values: &Values, nodes: Range<u32>) {
        if self.is_settled || !self.wants(state) {
            return;
        }
        self.firsts.insert(state, self.entries.len());
        for node in nodes {
            let first = self.entries.len();
            self.entries.extend(
                game.graph
                    .moves(node)
                    .map(|step| Entry { worth: values.worths[step], is_right: false }),
            );
            values
                .right_moves(game, node)
                .for_each(|place| self.entries[first + place as usize].is_right = true);
        }
    }

    /// The entries of some moves, which are counted from the first move of `state`.
    pub fn entries(&self, state: u32, moves: Range<usize>) -> Option<&[Entry]> {
        self.entries.get(*self.firsts.get(&state)?..)?.get(moves)
    }
}
