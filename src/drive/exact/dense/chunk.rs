//! A chunk of a sparse matrix–vector product in sliced ELLPACK form: some states' probabilities in
//! blocks of eight, and the two passes over them.

use std::ops::Range;

use crate::base::DoubleDouble;

pub(super) const LANES: usize = 8;

/// A probability for each of some states.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Block {
    high: [f64; LANES],
    low: [f64; LANES],
}

impl Block {
    #[inline(always)]
    pub fn of(lane: impl Fn(usize) -> DoubleDouble) -> Self {
        let mut block = Self::default();
        for index in 0..LANES {
            (block.high[index], block.low[index]) = lane(index).parts();
        }
        block
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> DoubleDouble {
        DoubleDouble::from_parts(self.high[index], self.low[index])
    }

    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        Self::of(
            #[inline(always)]
            |index| self.lane(index) + other.lane(index),
        )
    }

    pub fn lanes(blocks: &[Self]) -> impl Iterator<Item = DoubleDouble> {
        blocks.iter().flat_map(|block| (0..LANES).map(|index| block.lane(index)))
    }
}

/// For each block, a row for each item in the longest of its states' lists.
#[derive(Default)]
pub(super) struct Rows<Row> {
    pub rows: Vec<Row>,
    spans: Vec<Range<u32>>,
}

impl<Row> Rows<Row> {
    pub fn push(&mut self, rows: impl Iterator<Item = Row>) {
        let start = self.rows.len() as u32;
        self.rows.extend(rows);
        self.spans.push(start..self.rows.len() as u32);
    }

    #[inline(always)]
    pub fn of(&self, block: usize) -> &[Row] {
        &self.rows[self.spans[block].start as usize..self.spans[block].end as usize]
    }
}

/// Some states of one phase.
#[derive(Default)]
pub(super) struct Chunk {
    pub states: Vec<u32>,
    /// Whether games go on in its states, or end or get stuck there.
    pub is_running: bool,
    pub weights: Vec<Block>,
    /// Empty if the game has no tallies.
    pub visits: Vec<Block>,
    /// The distinct likelihoods of each state's edges.
    pub factors: Rows<Block>,
    /// Where the products that lead to each state are.
    pub sources: Rows<[u32; LANES]>,
}

impl Chunk {
    #[inline(always)]
    pub fn multiply(&mut self, products: &mut [[DoubleDouble; LANES]]) {
        let mut products = products.iter_mut();
        for (block, weight) in self.weights.iter().enumerate() {
            for (factor, row) in self.factors.of(block).iter().zip(&mut products) {
                let product = Block::of(
                    #[inline(always)]
                    |lane| weight.lane(lane) * factor.lane(lane),
                );
                (0..LANES).for_each(|lane| row[lane] = product.lane(lane));
            }
        }
        for (visits, weight) in self.visits.iter_mut().zip(&self.weights) {
            *visits = visits.plus(weight);
        }
    }

    /// Sets each state's probability to the sum of the products that lead to it, and returns their
    /// total.
    #[inline(always)]
    pub fn gather(&mut self, products: &[DoubleDouble]) -> DoubleDouble {
        let (mut all, last) = (Block::default(), products.len() - 1);
        for (block, weight) in self.weights.iter_mut().enumerate() {
            let mut sum = Block::default();
            for row in self.sources.of(block) {
                // `min` spares a branch for the bounds.
                sum = sum.plus(&Block::of(
                    #[inline(always)]
                    |lane| products[last.min(row[lane] as usize)],
                ));
            }
            (*weight, all) = (sum, all.plus(&sum));
        }
        Block::lanes(&[all]).sum()
    }

    pub fn distribution(&self) -> impl Iterator<Item = (u32, DoubleDouble)> {
        let all = self.states.iter().copied().zip(Block::lanes(&self.weights));
        all.filter(|(_, weight)| !weight.is_zero())
    }
}
