//! A bit for each block of a plane, so that a pass can skip what is empty or still.

use std::ops::Range;

use smallvec::SmallVec;

use crate::base::set_bits;

/// 512 cells: the least that a kernel handles.
pub(crate) type Block = [u8; 64];

/// With no more blocks than this, visiting them all is quicker than keeping track.
pub(crate) const FEW_BLOCKS: usize = 128;

/// A set of blocks. For a plane of at most [`FEW_BLOCKS`] it has no words, and stands for them all.
#[derive(Clone, Default)]
pub(crate) struct BlockSet(pub Vec<u64>);

/// What decides which blocks of a plane are near each other.
#[derive(Clone, Copy)]
pub(crate) struct PlaneShape {
    pub blocks: usize,
    /// The length of a row in bytes.
    pub stride: usize,
    pub wraps: bool,
}

impl BlockSet {
    pub fn none(blocks: usize) -> Self {
        Self(vec![0; blocks.div_ceil(64)])
    }

    pub fn all(blocks: usize) -> Self {
        let mut all = Self(vec![u64::MAX; blocks.div_ceil(64)]);
        all.trim(blocks);
        all
    }

    /// The blocks that are not all zeros.
    pub fn filled(blocks: &[Block]) -> Self {
        let word = |blocks: &[Block]| {
            blocks.iter().rev().fold(0, |word, block| word << 1 | u64::from(*block != [0; 64]))
        };
        Self(blocks.chunks(64).map(word).collect())
    }

    #[inline]
    fn trim(&mut self, blocks: usize) {
        if let Some(last) = self.0.last_mut() {
            *last &= u64::MAX >> (blocks.wrapping_neg() % 64);
        }
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        if !other.0.is_empty() {
            self.0.clone_from(&other.0);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().filter(|&(_, &word)| word != 0);
        words.flat_map(|(place, &word)| set_bits(word).map(move |bit| 64 * place + bit))
    }

    /// The blocks of this set that `other` lacks.
    #[inline]
    pub fn without<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.0.iter().enumerate().flat_map(|(place, word)| {
            let left = word & !other.0.get(place).unwrap_or(&0);
            set_bits(left).map(move |bit| 64 * place + bit)
        })
    }

    /// These of its blocks, counted from the first of them, which must start a word.
    #[inline]
    pub fn part(&self, blocks: Range<usize>) -> Self {
        Self(self.0[blocks.start / 64..blocks.end.div_ceil(64)].into())
    }

    /// The blocks with a cell that is at most `rows` rows and 3 columns from a cell of these. It
    /// may give more.
    #[inline(always)]
    pub fn around(&self, rows: usize, shape: PlaneShape) -> Self {
        if self.0.is_empty() { Self::default() } else { self.spread(rows, 1, shape) }
    }

    /// As [`around`](Self::around), for cells that are in neither the first nor the last byte of a
    /// block.
    pub fn around_middles(&self, rows: usize, shape: PlaneShape) -> Self {
        self.spread(rows, 0, shape)
    }

    /// `slack` is how many bytes it reaches past the ends of a block.
    fn spread(
        &self,
        rows: usize,
        slack: isize,
        PlaneShape { blocks, stride, wraps }: PlaneShape,
    ) -> Self {
        // Rows lie end to end, so across the seam between east and west is nearly a row away.
        let (rows, slack) = if wraps { (rows as isize + 1, 3) } else { (rows as isize, slack) };
        let mut shifts = SmallVec::<[isize; 32]>::new();
        for bytes in (-rows..=rows).map(|row| row * stride as isize) {
            let first = shifts.last().map_or(isize::MIN, |last| last + 1);
            shifts.extend(((bytes - slack) >> 6).max(first)..=(bytes + 63 + slack) >> 6);
        }
        let mut near = Self::none(blocks);
        let words = &mut near.0[..];
        for (place, &word) in self.0.iter().enumerate().filter(|&(_, &word)| word != 0) {
            for shift in &shifts {
                let (low, moved) =
                    (place.wrapping_add_signed(shift >> 6), u128::from(word) << (shift & 63));
                for (place, half) in [(low, moved), (low.wrapping_add(1), moved >> 64)] {
                    if let Some(word) = words.get_mut(place) {
                        *word |= half as u64;
                    }
                }
            }
        }
        if wraps {
            let depth = ((rows as usize + 1) * stride).div_ceil(64).min(blocks - 1) + 1;
            let ends = || (0..depth).chain(blocks - depth..blocks);
            if ends().any(|block| words[block / 64] >> (block % 64) & 1 == 1) {
                ends().for_each(|block| words[block / 64] |= 1 << (block % 64));
            }
        }
        near.trim(blocks);
        near
    }
}
