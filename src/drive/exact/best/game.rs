//! A game as a graph. A node has moves, and a move leads by chance to other nodes.
//!
//! A node at which nobody chooses has one move. A finished game is a move that leads nowhere, with
//! the payoff as its reward. Seat 1 seeks the most reward, and seat 2 the least.

use std::ops::Range;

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

    /// Allows for rounding in a sum of so many terms, whose sizes add up to `sizes`.
    #[inline]
    pub fn widened(self, terms: usize, sizes: Self) -> Self {
        let share = (terms + 8) as f64 * (f64::EPSILON / 2.0);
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

pub(super) struct Game {
    /// Who chooses at each node, or 0.
    pub seats: Vec<u8>,
    /// Where the moves of each node start, and the edges of each move. Both end with the total.
    pub first_moves: Vec<u32>,
    pub first_edges: Vec<u32>,
    pub rewards: Vec<f64>,
    pub targets: Vec<u32>,
    pub odds: Vec<f64>,
    /// What a play that never ends is worth beside its rewards.
    pub endless_payoff: f64,
    /// The node that play starts from.
    pub start: u32,
}

impl Game {
    pub fn new() -> Self {
        let (seats, rewards, targets, odds, endless_payoff) = Default::default();
        Self {
            seats,
            first_moves: vec![0],
            first_edges: vec![0],
            rewards,
            targets,
            odds,
            endless_payoff,
            start: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.seats.len()
    }

    #[inline]
    pub fn moves(&self, node: u32) -> Range<usize> {
        self.first_moves[node as usize] as usize..self.first_moves[node as usize + 1] as usize
    }

    #[inline]
    fn span(&self, moves: Range<usize>) -> Range<usize> {
        self.first_edges[moves.start] as usize..self.first_edges[moves.end] as usize
    }

    /// The nodes that a move leads to, with their probabilities.
    #[inline]
    pub fn edges(&self, step: usize) -> impl ExactSizeIterator<Item = (u32, f64)> {
        let span = self.span(step..step + 1);
        self.targets[span.clone()].iter().copied().zip(self.odds[span].iter().copied())
    }

    /// The nodes that any move from `node` leads to.
    #[inline]
    pub fn successors(&self, node: u32) -> &[u32] {
        &self.targets[self.span(self.moves(node))]
    }

    /// What a move is worth, given what each node is.
    #[inline]
    pub fn worth(&self, step: usize, values: &[Bounds]) -> Bounds {
        let (mut sum, mut sizes) =
            (Bounds::at(self.rewards[step]), Bounds::at(self.rewards[step].abs()));
        for (target, odds) in self.edges(step) {
            (sum, sizes) = (
                sum.plus(values[target as usize], odds),
                sizes.plus_size_of(values[target as usize], odds),
            );
        }
        if self.edges(step).len() == 0 { sum } else { sum.widened(self.edges(step).len(), sizes) }
    }

    /// The size of the smallest reward, beside which a value can be as good as 0.
    pub fn unit(&self) -> f64 {
        let sizes = self.rewards.iter().map(|reward| reward.abs()).filter(|&size| size > 0.0);
        sizes.reduce(f64::min).unwrap_or(1.0)
    }

    #[inline]
    pub fn add_edge(&mut self, target: u32, odds: f64) {
        self.targets.push(target);
        self.odds.push(odds);
    }

    /// Ends a move, which has the edges since the last one.
    #[inline]
    pub fn end_move(&mut self, reward: f64) {
        self.rewards.push(reward);
        self.first_edges.push(self.targets.len() as u32);
    }

    /// Ends a node, which has the moves since the last one.
    #[inline]
    pub fn end_node(&mut self, seat: u8) {
        self.seats.push(seat);
        self.first_moves.push(self.rewards.len() as u32);
    }

    /// The game with no choices left, in which each node takes any of the moves that `moves` gives.
    pub fn played(&self, moves: impl Fn(u32) -> Range<usize>) -> Self {
        let mut played =
            Self { endless_payoff: self.endless_payoff, start: self.start, ..Self::new() };
        for steps in (0..self.len() as u32).map(moves) {
            let share = 1.0 / steps.len() as f64;
            let edges = steps.clone().flat_map(|step| self.edges(step));
            edges.for_each(|(target, odds)| played.add_edge(target, odds * share));
            played.end_move(self.rewards[steps].iter().sum::<f64>() * share);
            played.end_node(0);
        }
        played
    }
}
