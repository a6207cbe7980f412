//! A Fenwick tree over a plane's blocks, which finds the nth cell with no scan.

use super::block_set::Block;

pub(crate) const WORDS_IN_A_BLOCK: usize = size_of::<Block>() / 8;

/// Entry `n`, counted from 1, is the number of cells in the `n & -n` blocks that end with the nth.
#[derive(Clone)]
pub(crate) struct Ranks(Vec<u32>);

impl Ranks {
    pub fn of(words: &[u64]) -> Self {
        let count = |block: &[u64]| block.iter().map(|word| word.count_ones()).sum();
        let mut sums: Vec<u32> =
            [0].into_iter().chain(words.chunks(WORDS_IN_A_BLOCK).map(count)).collect();
        for entry in 1..sums.len() {
            let (below, parent) = (sums[entry], entry + (entry & entry.wrapping_neg()));
            if let Some(sum) = sums.get_mut(parent) {
                *sum += below;
            }
        }
        Self(sums)
    }

    /// Counts a change to the cell at `index`.
    #[inline(never)]
    pub fn add(&mut self, index: usize, change: i32) {
        let mut entry = index / (64 * WORDS_IN_A_BLOCK) + 1;
        while let Some(sum) = self.0.get_mut(entry) {
            *sum = sum.wrapping_add_signed(change);
            entry += entry & entry.wrapping_neg();
        }
    }

    pub fn total(&self) -> usize {
        let entries = std::iter::successors(Some(self.0.len() - 1), |&entry| {
            entry.checked_sub(1).map(|less| entry & less)
        });
        entries.map(|entry| self.0[entry] as usize).sum()
    }

    /// The block with the nth of these cells that is not among `taken`, which are some of them, and how
    /// many such come before it in that block.
    pub fn find(&self, taken: Option<&Self>, mut nth: usize) -> (usize, usize) {
        let mut block = 0;
        for level in (0..=self.0.len().ilog2()).rev() {
            let entry = block + (1 << level);
            if let Some(all) = self.0.get(entry)
                && let Some(rest) =
                    nth.checked_sub((all - taken.map_or(0, |taken| taken.0[entry])) as usize)
            {
                (block, nth) = (entry, rest);
            }
        }
        (block, nth)
    }
}
