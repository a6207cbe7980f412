//! A strongly connected component of a game, with a low and a high bound on each node's value.

use std::ops::Range;

use super::game::{Bounds, Game, HOPELESS, is_hopeless};
use crate::base::Error;

/// A sweep that changes the bounds by less than this fraction of their size has stalled.
const STALLED: f64 = 1e-15;

/// This stands for the place of a node that is not in the component.
pub(super) const OUTSIDE: u32 = u32::MAX;

pub(super) struct Node {
    pub moves: Range<u32>,
    pub seeks_least: bool,
}

pub(super) struct Move {
    /// The move's edges that stay within the component.
    edges: Range<u32>,
    /// The [`rounding_of`](Bounds::rounding_of) its terms.
    rounding: f64,
    /// The reward, and what the other edges add to it.
    outside: Bounds,
    sizes_outside: Bounds,
    /// The probability of leaving the component.
    leaves: f64,
    /// Whether it has no reward, and no edge that leaves the component.
    pub is_closed: bool,
}

/// A copy of a component, with its nodes numbered from 0.
#[derive(Default)]
pub(super) struct Component {
    pub nodes: Vec<Node>,
    pub moves: Vec<Move>,
    pub edges: Vec<(u32, f64)>,
    pub values: Vec<Bounds>,
    /// The game's [`unit`](Game::unit).
    pub unit: f64,
    /// Whether terms of a sum can cancel.
    has_both_signs: bool,
    /// The widest bounds that it leads out to.
    pub width_outside: f64,
}

fn refuse_endless_rewards() -> Error {
    Error::run("best play cannot bound the rewards of a loop in which play can go on for ever")
        .help("take out any option that only waits, or have the game finish after some number of rounds")
}

impl Component {
    #[inline]
    pub fn edges(&self, step: u32) -> &[(u32, f64)] {
        let Range { start, end } = self.moves[step as usize].edges;
        &self.edges[start as usize..end as usize]
    }

    #[inline(always)]
    pub fn worth(&self, step: u32) -> Bounds {
        let Move { outside, sizes_outside, rounding, .. } = &self.moves[step as usize];
        let edges = self.edges(step).iter();
        let terms_inside = edges.map(|&(node, odds)| (self.values[node as usize], odds));
        let sum = terms_inside.clone().fold(*outside, |sum, (value, odds)| sum.plus(value, odds));
        let sizes = || {
            terms_inside.fold(*sizes_outside, |sum, (value, odds)| sum.plus_size_of(value, odds))
        };
        sum.widened(*rounding, if self.has_both_signs { sizes() } else { sum })
    }

    /// Becomes a copy of `members`, with first bounds. `places` has each one's place among them.
    pub fn load(
        &mut self,
        game: &Game,
        members: &[u32],
        places: &[u32],
        values: &[Bounds],
    ) -> Result<(), Error> {
        self.nodes.clear();
        self.moves.clear();
        self.edges.clear();
        self.width_outside = 0.0;
        let mut exits = Bounds::NONE;
        let mut rewards = Bounds::at(0.0);
        let mut can_repeat = false;
        for &member in members {
            let first_move = self.moves.len() as u32;
            let is_dead_end = |(to, _): (u32, f64)| {
                places[to as usize] == OUTSIDE && is_hopeless(values[to as usize].high)
            };
            for step in game.moves(member).filter(|&step| !game.edges(step).any(is_dead_end)) {
                let reward = game.rewards[step];
                let first_edge = self.edges.len() as u32;
                let mut outside = Bounds::at(reward);
                let mut sizes_outside = Bounds::at(reward.abs());
                let mut leaves = 0.0;
                for (target, odds) in game.edges(step) {
                    if places[target as usize] == OUTSIDE {
                        let value = values[target as usize];
                        outside = outside.plus(value, odds);
                        leaves += odds;
                        exits = exits.spanning(value);
                        sizes_outside = sizes_outside.plus_size_of(value, odds);
                        self.width_outside = self.width_outside.max(value.width());
                    } else {
                        self.edges.push((places[target as usize], odds));
                    }
                }
                let edges = first_edge..self.edges.len() as u32;
                let rounding = Bounds::rounding_of(game.edges(step).len());
                rewards = rewards.spanning(Bounds::at(reward));
                can_repeat |= reward != 0.0 && !edges.is_empty();
                let is_closed = reward == 0.0 && leaves == 0.0;
                self.moves.push(Move {
                    edges,
                    rounding,
                    outside,
                    sizes_outside,
                    leaves,
                    is_closed,
                });
            }
            let seeks_least = game.graph.seats[member as usize] == 2;
            self.nodes.push(Node { moves: first_move..self.moves.len() as u32, seeks_least });
        }
        if exits == Bounds::NONE || (self.can_close() && game.endless_payoff != HOPELESS) {
            exits = exits.spanning(Bounds::at(game.endless_payoff));
        }
        let times = if can_repeat { self.most_steps(rewards.high > 0.0) } else { 1.0 };
        let first = exits.plus(rewards, times);
        if !first.width().is_finite() {
            return Err(refuse_endless_rewards());
        }
        self.has_both_signs = first.low < 0.0 && first.high > 0.0;
        self.values.clear();
        self.values.resize(members.len(), first);
        Ok(())
    }

    fn can_close(&self) -> bool {
        self.moves.iter().any(|step| step.is_closed)
    }

    /// An upper bound on the mean number of steps in which one player can leave, whatever the other
    /// does.
    fn most_steps(&self, for_least: bool) -> f64 {
        let mut has_left = vec![0.0; self.nodes.len()];
        let mut can_leave = 0;
        for sweeps in 1.. {
            for (place, node) in self.nodes.iter().enumerate() {
                let by_move = node.moves.clone().map(|step| {
                    let later =
                        self.edges(step).iter().map(|&(to, odds)| odds * has_left[to as usize]);
                    self.moves[step as usize].leaves + later.sum::<f64>()
                });
                let pick = if node.seeks_least == for_least { f64::max } else { f64::min };
                has_left[place] = by_move.reduce(pick).unwrap_or(0.0);
            }
            let before = can_leave;
            can_leave = has_left.iter().filter(|&&odds| odds > 0.0).count();
            if can_leave == before || can_leave == has_left.len() {
                let least = has_left.iter().copied().fold(1.0, f64::min);
                return f64::from(sweeps) * has_left.len() as f64 / least;
            }
        }
        f64::INFINITY
    }

    /// Narrows a node's bounds, and says whether that was by much.
    #[inline(always)]
    pub fn narrow(&mut self, place: usize, to: Bounds) -> bool {
        let old = self.values[place];
        let low = if to.low > old.low { to.low } else { old.low };
        let high = if to.high < old.high { to.high } else { old.high };
        self.values[place] = Bounds { low, high };
        let is_much = |change: f64, value: f64| change > STALLED * (self.unit + value.abs());
        is_much(low - old.low, low) | is_much(old.high - high, high)
    }

    /// Applies Bellman's backup to each node, and says whether any bound moved by much.
    pub fn sweep(&mut self) -> bool {
        let mut has_moved = false;
        for place in 0..self.nodes.len() {
            let Node { ref moves, seeks_least } = self.nodes[place];
            let better =
                |one: f64, other: f64| if (other > one) != seeks_least { other } else { one };
            let mut best = self.worth(moves.start);
            for step in moves.start + 1..moves.end {
                let worth = self.worth(step);
                best = Bounds {
                    low: better(best.low, worth.low),
                    high: better(best.high, worth.high),
                };
            }
            has_moved |= self.narrow(place, best);
        }
        has_moved
    }
}
