//! A graph whose moves have rewards, and the bounds on what they are worth.
//!
//! A finished game is a move that leads nowhere, with the payoff as its reward. Seat 1 seeks the most
//! reward, and seat 2 the least.

use std::ops::Range;

use crate::drive::exact::graph::{Edge, Graph};

/// The least and the most that a value can be.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const NONE: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline]
    pub fn at(value: f64) -> Self {
        Self { low: value, high: value }
    }

    #[inline]
    pub fn middle(self) -> f64 {
        self.low / 2.0 + self.high / 2.0
    }

    #[inline]
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    #[inline]
    pub fn size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    #[inline]
    pub fn spanning(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    pub fn plus(self, other: Self, times: f64) -> Self {
        Self { low: self.low + times * other.low, high: self.high + times * other.high }
    }

    /// Adds to a sum of the sizes of terms.
    #[inline]
    pub fn plus_size_of(self, other: Self, times: f64) -> Self {
        self.plus(Self { low: other.low.abs(), high: other.high.abs() }, times)
    }

    /// The share of their sizes by which rounding may change a sum of so many terms.
    #[inline]
    pub fn rounding_of(terms: usize) -> f64 {
        (terms + 8) as f64 * (f64::EPSILON / 2.0)
    }

    /// Allows for rounding in a sum, which is at most a `share` of the `sizes` of its terms.
    #[inline]
    pub fn widened(self, share: f64, sizes: Self) -> Self {
        Self { low: self.low - share * sizes.low.abs(), high: self.high + share * sizes.high.abs() }
    }

    /// The number within them that has the fewest digits.
    pub fn simplest(self) -> f64 {
        let digits = -libm::floor(libm::log10(self.width()));
        let rounded =
            |digits: f64| (self.middle() * libm::exp10(digits)).round() / libm::exp10(digits);
        let candidates = [0.0, rounded(digits - 1.0), rounded(digits)];
        candidates
            .into_iter()
            .find(|value| (self.low..=self.high).contains(value))
            .unwrap_or(self.middle())
    }
}

/// What never finishing is worth to a lone player who counts the cost. It stands for minus infinity,
/// and whatever has some chance of it is below its square root.
pub(super) const HOPELESS: f64 = -1e200;

pub(super) fn is_hopeless(value: f64) -> bool {
    value < -(-HOPELESS).sqrt()
}

#[derive(Default)]
pub(super) struct Game {
    pub graph: Graph<f64>,
    /// The reward of each move.
    pub rewards: Vec<f64>,
    /// What a play that never ends is worth beside its rewards.
    pub endless_payoff: f64,
    /// The size of the smallest reward, beside which a value can be as good as 0.
    pub unit: f64,
}

impl Game {
    #[inline]
    pub fn moves(&self, node: u32) -> Range<usize> {
        self.graph.moves(node)
    }

    /// The nodes that a move leads to, with their probabilities.
    #[inline]
    pub fn edges(&self, step: usize) -> impl ExactSizeIterator<Item = (u32, f64)> {
        self.graph.edges_of(step..step + 1).iter().map(|&Edge { to, odds }| (to, odds))
    }

    /// What a move is worth, given what each node is.
    #[inline]
    pub fn worth(&self, step: usize, values: &[Bounds]) -> Bounds {
        let mut sum = Bounds::at(self.rewards[step]);
        let mut sizes = Bounds::at(self.rewards[step].abs());
        for (target, odds) in self.edges(step) {
            sum = sum.plus(values[target as usize], odds);
            sizes = sizes.plus_size_of(values[target as usize], odds);
        }
        if self.edges(step).len() == 0 {
            sum
        } else {
            sum.widened(Bounds::rounding_of(self.edges(step).len()), sizes)
        }
    }

    #[inline]
    pub fn add_edge(&mut self, to: u32, odds: f64) {
        self.graph.edges.push(Edge { to, odds });
    }

    /// Ends a move, which has the edges since the last one.
    #[inline]
    pub fn end_move(&mut self, reward: f64) {
        self.rewards.push(reward);
        self.graph.end_move();
    }

    #[inline]
    pub fn truncate(&mut self, nodes: u32) {
        self.rewards.truncate(self.graph.moves_of(0..nodes).end);
        self.graph.truncate(nodes);
    }

    /// Becomes a copy of another game's nodes from `first` on, whose edges lead where `retarget`
    /// says.
    #[inline]
    pub fn copy_from(&mut self, other: &Self, first: u32, retarget: impl FnMut(u32) -> u32) {
        self.graph.copy_from(&other.graph, first, retarget);
        self.rewards.clear();
        self.rewards.extend_from_slice(&other.rewards[other.graph.moves_of(0..first).end..]);
    }

    /// Becomes a copy of `game` with no choices, in which each node picks at random among its
    /// `moves`.
    pub fn play(&mut self, game: &Self, moves: impl Fn(u32) -> Range<usize>) {
        self.truncate(0);
        self.endless_payoff = game.endless_payoff;
        self.unit = game.unit;
        for steps in (0..game.graph.len()).map(moves) {
            let share = 1.0 / steps.len() as f64;
            let edges = game.graph.edges_of(steps.clone()).iter();
            edges.for_each(|&Edge { to, odds }| self.add_edge(to, odds * share));
            self.end_move(game.rewards[steps].iter().sum::<f64>() * share);
            self.graph.end_node(0);
        }
    }
}
