//! What each node of a game is worth, and the move that best play takes there.

use super::component::{Component, OUTSIDE};
use super::game::{Bounds, Game, HOPELESS, is_hopeless};
use crate::base::Error;
use crate::drive::exact::components::each_component;
use crate::engine::Limits;

const UNDECIDED: u32 = u32::MAX;

/// The most that two moves can differ by and be equal, as a fraction of their size.
const TIED: f64 = 1e-12;

/// The values of a game's nodes. The lists are reused from one game to the next, and all but
/// `worths` go by node.
#[derive(Default)]
pub(super) struct Values {
    /// The game's exits come after its nodes, here and in `progresses`.
    pub bounds: Vec<Bounds>,
    /// Whether best play from a node makes progress: it can come to an end, or to another value.
    pub progresses: Vec<bool>,
    /// The worth of each move.
    pub worths: Vec<Bounds>,
    /// The place of the best move among the node's.
    pub best: Vec<u32>,
    /// How many nodes were decided before this one. A move makes progress by way of earlier nodes.
    pub ranks: Vec<u64>,
    decided: u64,
    /// Whether best moves are picked. If not, the games have no choices, and a loop that cannot be
    /// solved gets infinite bounds.
    decides: bool,
    component: Component,
    places: Vec<u32>,
}

fn refill<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
    list.clear();
    list.resize(length, value);
}

impl Values {
    pub fn new(decides: bool) -> Self {
        Self { decides, ..Self::default() }
    }

    /// Solves a game. `exits` has the value of each target past its nodes, and whether play makes
    /// progress from it. In a game with no loop, each node must come before those that it leads to.
    #[inline]
    pub fn solve(
        &mut self,
        (game, has_a_loop): (&Game, bool),
        exits: impl Iterator<Item = (Bounds, bool)>,
        limits: Limits,
    ) -> Result<(), Error> {
        let (graph, nodes) = (&game.graph, game.graph.len());
        refill(&mut self.bounds, nodes as usize, Bounds::ANY);
        refill(&mut self.progresses, nodes as usize, false);
        for (bounds, progresses) in exits {
            self.bounds.push(bounds);
            self.progresses.push(progresses);
        }
        self.worths.resize(game.rewards.len(), Bounds::ANY);
        self.ranks.resize(nodes as usize, 0);
        refill(&mut self.best, nodes as usize, UNDECIDED);
        if !has_a_loop {
            (0..nodes).rev().for_each(|node| self.back_up(game, node));
            return Ok(());
        }
        refill(&mut self.places, self.bounds.len(), OUTSIDE);
        let edges = |node| graph.span(graph.moves(node));
        let target = |edge| graph.edges[edge as usize].to;
        each_component(nodes, edges, target, |members| match *members {
            [node] if graph.edges_of(graph.moves(node)).iter().all(|edge| edge.to != node) => {
                self.back_up(game, node);
                Ok(())
            }
            _ => self.iterate(game, members, limits),
        })
    }

    /// Works out the worth of a node's moves, once that of their targets is final.
    #[inline]
    fn weigh(&mut self, game: &Game, node: u32) {
        game.moves(node).for_each(|step| self.worths[step] = game.worth(step, &self.bounds));
    }

    /// Bellman's backup, for a node that is on no loop.
    #[inline]
    fn back_up(&mut self, game: &Game, node: u32) {
        self.weigh(game, node);
        if game.graph.seats[node as usize] == 0 {
            self.bounds[node as usize] = self.worths[game.moves(node).start];
            if self.decides {
                self.record(node, 0, self.may_progress(game, node, 0));
            }
            return;
        }
        let seeks_least = game.graph.seats[node as usize] == 2;
        let pick = |one: f64, other: f64| if seeks_least { one.min(other) } else { one.max(other) };
        let better = |one: Bounds, other: Bounds| Bounds {
            low: pick(one.low, other.low),
            high: pick(one.high, other.high),
        };
        let best = self.worths[game.moves(node)].iter().copied().reduce(better);
        self.bounds[node as usize] = best.unwrap_or_default();
        if self.decides {
            let way = self.progressing_move(game, node, usize::MAX);
            self.take(game, node, way);
        }
    }

    /// Interval iteration, for nodes that all lead to each other.
    fn iterate(&mut self, game: &Game, members: &[u32], limits: Limits) -> Result<(), Error> {
        let mut places = std::mem::take(&mut self.places);
        let solvable = self.solvable(game, members, &mut places);
        (0..).zip(&solvable).for_each(|(place, &node)| places[node as usize] = place);
        self.component.unit = game.unit;
        let loaded = self.component.load(game, &solvable, &places, &self.bounds);
        if let Err(error) = loaded.and_then(|()| self.component.solve(game.endless_payoff, limits))
        {
            if self.decides || error.is_transient() {
                return Err(error);
            }
            refill(&mut self.component.values, solvable.len(), Bounds::ANY);
        }
        for (&node, &value) in solvable.iter().zip(&self.component.values) {
            (places[node as usize], self.bounds[node as usize]) = (OUTSIDE, value);
        }
        self.places = places;
        if self.decides {
            members.iter().for_each(|&node| self.weigh(game, node));
            self.decide(game, members);
        }
        Ok(())
    }

    /// Whether a move may be as good as the best one, for all that the bounds can tell.
    pub fn may_be_best(&self, game: &Game, node: u32, place: u32) -> bool {
        let value = self.bounds[node as usize];
        let slack = TIED * value.size().max(game.unit);
        let worth = self.worths[game.moves(node).start + place as usize];
        is_hopeless(value.high)
            || worth.overlaps(Bounds { low: value.low - slack, high: value.high + slack })
    }

    /// The members of a component that have a value. Where a play without end is hopeless, those
    /// are the ones from which some play is sure to end, and the rest are marked as hopeless.
    fn solvable(&mut self, game: &Game, members: &[u32], places: &mut [u32]) -> Vec<u32> {
        let mut kept = members.to_vec();
        if game.endless_payoff != HOPELESS {
            return kept;
        }
        loop {
            let mut unsure = kept.clone();
            unsure.iter().for_each(|&node| places[node as usize] = 0);
            loop {
                let before = unsure.len();
                unsure.retain(|&node| {
                    let gets_out = game.moves(node).any(|step| {
                        game.edges(step).all(|(to, _)| !is_hopeless(self.bounds[to as usize].high))
                            && game.edges(step).any(|(to, _)| places[to as usize] == OUTSIDE)
                    });
                    places[node as usize] = if gets_out { OUTSIDE } else { 0 };
                    !gets_out
                });
                if unsure.len() == before {
                    break;
                }
            }
            if unsure.is_empty() {
                return kept;
            }
            for node in unsure {
                (places[node as usize], self.bounds[node as usize]) =
                    (OUTSIDE, Bounds::at(HOPELESS));
            }
            kept.retain(|&node| !is_hopeless(self.bounds[node as usize].high));
        }
    }

    /// The places among a node's moves of those that are sure to be worth as much as any.
    ///
    /// Wide bounds come of a loop that is rarely left, where a small loss would be made many times.
    /// So the wider they are, the less counts as a tie.
    #[inline(always)]
    pub fn right_moves(&self, game: &Game, node: u32) -> impl Iterator<Item = u32> {
        let (value, seat) = (self.bounds[node as usize], game.graph.seats[node as usize]);
        let assured = move |step: usize| match seat {
            0 => 0.0,
            1 => self.worths[step].low,
            _ => -self.worths[step].high,
        };
        let (most, size) = (
            game.moves(node).map(assured).fold(f64::NEG_INFINITY, f64::max),
            value.size().max(game.unit),
        );
        let tie = value.width().min(TIED * size * (TIED * size / value.width()))
            + 32.0 * f64::EPSILON * size;
        (0..)
            .zip(game.moves(node))
            .filter(move |&(_, step)| assured(step) >= most - tie)
            .map(|(place, _)| place)
    }

    /// Picks the move `way`, which makes progress, or else the first right move.
    fn take(&mut self, game: &Game, node: u32, way: Option<u32>) {
        let best = way.or_else(|| self.right_moves(game, node).next());
        self.record(node, best.unwrap_or(0), way.is_some());
    }

    #[inline]
    fn record(&mut self, node: u32, best: u32, progresses: bool) {
        self.best[node as usize] = best;
        self.progresses[node as usize] = progresses;
        self.ranks[node as usize] = self.decided;
        self.decided += 1;
    }

    /// Whether a move may lead where the play is known not to go round for ever, or change its worth.
    #[inline(always)]
    fn may_progress(&self, game: &Game, node: u32, place: u32) -> bool {
        let (step, value) = (game.moves(node).start + place as usize, self.bounds[node as usize]);
        let is_further = |(to, _): (u32, f64)| {
            self.progresses[to as usize] || !value.overlaps(self.bounds[to as usize])
        };
        game.rewards[step] != 0.0 || game.edges(step).len() == 0 || game.edges(step).any(is_further)
    }

    /// A right move that makes progress, from among the first `most` right moves.
    fn progressing_move(&self, game: &Game, node: u32, most: usize) -> Option<u32> {
        let value = self.bounds[node as usize];
        let would_stall = match game.graph.seats[node as usize] {
            1 => value.high < game.endless_payoff,
            2 => value.low > game.endless_payoff,
            _ => false,
        };
        let progresses = |place: u32| self.may_progress(game, node, place);
        if would_stall && !self.right_moves(game, node).all(progresses) {
            return None;
        }
        self.right_moves(game, node).take(most).find(|&place| progresses(place))
    }

    /// Takes the first right move at each node of a component, unless the play would then go round
    /// for ever where its player can do as well or better by ending it.
    fn decide(&mut self, game: &Game, members: &[u32]) {
        let mut open = members.to_vec();
        while !open.is_empty() {
            let before = open.len();
            open.retain(|&node| {
                let way = self.progressing_move(game, node, 1);
                if way.is_some() {
                    self.take(game, node, way);
                }
                way.is_none()
            });
            if open.len() < before {
                continue;
            }
            let later = |&node: &u32| Some((node, self.progressing_move(game, node, usize::MAX)?));
            let ways: Vec<(u32, u32)> = open.iter().filter_map(later).collect();
            if ways.is_empty() {
                return open.into_iter().for_each(|node| self.take(game, node, None));
            }
            ways.into_iter().for_each(|(node, place)| self.take(game, node, Some(place)));
            open.retain(|&node| self.best[node as usize] == UNDECIDED);
        }
    }
}
