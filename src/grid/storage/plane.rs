//! The storage behind a bitboard: one bit a cell, row after row, with nothing between rows.
//!
//! A row is a whole number of bytes, so the row above any stretch of cells is the same stretch at
//! a byte offset, and a kernel can treat the board as one long line of 512-cell blocks. Zeros pad
//! both ends, so those offset reads need no special case at the top or the bottom.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bitvec::prelude::*;
use glam::{IVec2, ivec2};

use super::block_set::{Block, BlockSet, FEW_BLOCKS};
use super::ranks::Ranks;
use super::summary::Summary;
use crate::grid::Area;

#[cfg(target_endian = "big")]
compile_error!("the bitboard reads its words as little-endian bytes");

/// How many cells away a kernel may look, and so the rows of zeros above and below the frame.
pub(crate) const REACH: i32 = 3;
const SPARE_ROWS: usize = REACH as usize;

const CACHE_LINE: usize = 64;

/// The bits of the cells in `frame`, whose left edge and width are multiples of 8.
#[derive(Clone)]
pub(crate) struct Plane {
    words: Vec<u64>,
    frame: Area,
    blocks: usize,
    /// The byte that holds the frame's first cell.
    start: usize,
    /// At least so many empty rings of cells lie just inside the frame. Any change sets it to 0.
    pub known_clearance: u32,
    /// Worked out when it is first needed. Any change drops it.
    summary: OnceLock<Box<Summary>>,
    /// The counts of cells by block, worked out when first needed. A change of one cell updates them,
    /// and any other drops them.
    ranks: OnceLock<Ranks>,
    /// Whether the plane is large enough to keep a summary and ranks.
    is_large: bool,
}

/// How many planes have been dropped. While it stands still, every plane's bytes are where they were.
static DROPPED: AtomicU64 = AtomicU64::new(0);

impl Drop for Plane {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, Relaxed);
    }
}

/// The bits of [a square](Plane::square), from rows in which it starts `skipped` bits in.
#[inline(always)]
pub(super) fn gather_square<const SIDE: usize>(skipped: usize, row: impl Fn(usize) -> u16) -> u64 {
    let mut halves = [0; 2];
    let columns = ((1 << SIDE) - 1) * 0x0001_0001_0001_0001;
    for y in 0..SIDE {
        halves[y / 4] |= u64::from(row(y)) << (16 * (y % 4));
    }
    halves[0] >> skipped & columns | (halves[1] >> skipped & columns) << 8
}

impl Default for Plane {
    fn default() -> Self {
        Self::new(Area::default())
    }
}

impl Plane {
    pub fn new(frame: Area) -> Self {
        let padding = SPARE_ROWS * frame.size.x as usize / 8 + CACHE_LINE;
        let bytes = (frame.count() / 8) as usize + 2 * padding + 2 * CACHE_LINE;
        let words = vec![0u64; bytes.div_ceil(8)];
        let address = words.as_ptr().addr();
        let start = (address + padding).next_multiple_of(CACHE_LINE) - address;
        let blocks = ((frame.count() / 8) as usize).div_ceil(size_of::<Block>());
        Self {
            words,
            frame,
            blocks,
            start,
            known_clearance: 0,
            summary: OnceLock::new(),
            ranks: OnceLock::new(),
            is_large: blocks > FEW_BLOCKS,
        }
    }

    /// A number that changes whenever a plane is dropped.
    #[inline(always)]
    pub fn epoch() -> u64 {
        DROPPED.load(Relaxed)
    }

    /// The cells that lie within `depth` of the frame's edge, which is less than 8.
    pub fn rim(frame: Area, depth: usize) -> Self {
        let mut rim = Self::new(frame);
        let height = frame.size.y as usize;
        for (y, row) in rim.rows_mut().enumerate() {
            if y < depth || y + depth >= height {
                row.fill(u8::MAX);
            }
            row[0] |= !(u8::MAX << depth);
            row[row.len() - 1] |= !(u8::MAX >> depth);
        }
        rim
    }

    /// Starts afresh, unless it has this frame.
    #[inline]
    pub fn fit(&mut self, frame: Area) {
        if self.frame != frame {
            *self = Self::new(frame);
        }
    }

    #[inline(always)]
    fn forget_what_is_known(&mut self) {
        self.known_clearance = 0;
        if self.summary.get_mut().is_some() {
            self.drop_summary();
        }
    }

    #[cold]
    #[inline(never)]
    fn drop_summary(&mut self) {
        self.summary.take();
    }

    /// Where the plane has cells. `None` if it is too small to need a summary.
    #[inline(always)]
    pub fn summary(&self) -> Option<&Summary> {
        let summarize = || Box::new(Summary::new(BlockSet::filled(self.blocks())));
        (self.blocks > FEW_BLOCKS).then(|| &**self.summary.get_or_init(summarize))
    }

    /// How many cells its blocks hold. Those of a small plane are counted afresh.
    pub fn ranks(&self) -> Cow<'_, Ranks> {
        match self.blocks > FEW_BLOCKS {
            true => Cow::Borrowed(self.ranks.get_or_init(|| Ranks::of(self.words()))),
            false => Cow::Owned(Ranks::of(self.words())),
        }
    }

    /// The summary, for a kernel that will change the plane and then [`set`](Self::set_summary) it.
    #[inline(always)]
    pub fn take_summary(&mut self) -> Option<Summary> {
        self.summary()?;
        self.summary.take().map(|summary| *summary)
    }

    pub fn set_summary(&mut self, summary: Summary) {
        self.summary = Box::new(summary).into();
    }

    /// Which of these blocks may have cells, counted from the first of them.
    #[inline(always)]
    pub fn filled(&self, blocks: Range<usize>) -> BlockSet {
        match self.summary() {
            Some(summary) => summary.filled.part(blocks),
            None => BlockSet::default(),
        }
    }

    #[inline]
    pub fn frame(&self) -> Area {
        self.frame
    }

    /// The length of a row in bytes.
    #[inline]
    pub fn stride(&self) -> usize {
        self.frame.size.x as u32 as usize / 8
    }

    /// Every byte, padding included, and the place among them of the first cell.
    #[inline]
    pub fn padded(&self) -> (&[u8], usize) {
        (bytemuck::cast_slice(&self.words), self.start)
    }

    /// The frame's cells as bytes, filled up with zeros to a whole number of blocks.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.padded().0[self.start..][..self.byte_count()]
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let (count, (bytes, start)) = (self.byte_count(), self.padded_mut());
        &mut bytes[start..][..count]
    }

    #[inline(always)]
    pub fn padded_mut(&mut self) -> (&mut [u8], usize) {
        self.forget_what_is_known();
        self.ranks.take();
        (bytemuck::cast_slice_mut(&mut self.words), self.start)
    }

    #[inline]
    fn byte_count(&self) -> usize {
        self.blocks * size_of::<Block>()
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks
    }

    #[inline]
    pub fn blocks(&self) -> &[Block] {
        self.bytes().as_chunks().0
    }

    #[inline]
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        self.bytes_mut().as_chunks_mut().0
    }

    /// The frame's cells, 64 to a word.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words[self.start / 8..][..self.byte_count() / 8]
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        self.bytes().chunks_exact(self.stride().max(1)).take(self.frame.size.y as usize)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let stride = self.stride();
        let height = self.frame.size.y as usize;
        self.bytes_mut().chunks_exact_mut(stride.max(1)).take(height)
    }

    /// The bit of the cell at `index` in the frame's reading order.
    #[inline]
    pub fn get(&self, index: usize) -> bool {
        self.words[self.start / 8 + index / 64] >> (index % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn has(&self, cell: IVec2) -> bool {
        self.frame.index_of(cell).is_some_and(|index| self.get(index))
    }

    /// Sets a bit, and returns what it was.
    #[inline(always)]
    pub fn replace(&mut self, index: usize, value: bool) -> bool {
        self.known_clearance = 0;
        let word = &mut self.words[self.start / 8 + index / 64];
        let before = *word;
        let bit = 1 << (index % 64);
        *word = if value { before | bit } else { before & !bit };
        if self.is_large {
            self.forget_what_is_known();
            if let Some(ranks) = self.ranks.get_mut() {
                ranks.add(index, i32::from(value) - i32::from(before & bit != 0));
            }
        }
        before & bit != 0
    }

    /// At least 57 cells from `index` on, the first in the lowest bit.
    #[inline]
    pub fn run(&self, index: usize) -> u64 {
        let (bytes, start) = self.padded();
        let word =
            bytes[start + index / 8..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
        word >> (index % 8)
    }

    /// The bits of the square around the cell at `index`. Each 16 bits hold one of its first four
    /// rows in their low half, and one of the rest in their high half.
    ///
    /// Past the frame's sides it shows the ends of other rows.
    #[inline(always)]
    pub fn square<const SIDE: usize>(&self, index: usize) -> Option<u64> {
        const { assert!(SIDE / 2 <= SPARE_ROWS) };
        let (bytes, start) = self.padded();
        let stride = self.stride();
        let radius = SIDE / 2;
        let corner = 8 * (start - radius * stride) + index - radius;
        let rows = bytes.get(corner / 8..corner / 8 + (SIDE - 1) * stride + 2)?;
        Some(gather_square::<SIDE>(corner % 8, |y| {
            bytemuck::pod_read_unaligned(&rows[y * stride..][..2])
        }))
    }

    /// The blocks that may have cells, if they are known and are few of all.
    fn few_filled(&self) -> Option<impl Iterator<Item = (usize, &Block)>> {
        let filled = &self.summary.get()?.filled;
        (filled.count() < self.blocks / 256)
            .then(|| filled.iter().map(|place| (place, &self.blocks()[place])))
    }

    pub fn count(&self) -> usize {
        match self.few_filled() {
            Some(blocks) => blocks.map(|(_, block)| block.view_bits::<Lsb0>().count_ones()).sum(),
            None => self.words().view_bits::<Lsb0>().count_ones(),
        }
    }

    pub fn is_empty(&self) -> bool {
        let blocks = self.blocks();
        match self.summary() {
            Some(Summary { filled, is_empty, .. }) => {
                *is_empty.get_or_init(|| filled.iter().all(|block| blocks[block] == [0; _]))
            }
            None => blocks.iter().all(|block| *block == [0; _]),
        }
    }

    /// The set cells in reading order.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> + Clone {
        let Area { min, size } = self.frame;
        let mut words = self.words().iter();
        // The bits that are left of the word in hand, and where its first one is in its row.
        let mut word = 0u64;
        let mut x = -64;
        let mut y = min.y;
        std::iter::from_fn(move || {
            while word == 0 {
                (word, x) = (*words.next()?, x + 64);
            }
            let bit = word.trailing_zeros() as i64;
            word &= word - 1;
            while x + bit >= size.x.into() {
                (x, y) = (x - i64::from(size.x), y + 1);
            }
            Some(ivec2(min.x + (x + bit) as i32, y))
        })
    }

    /// The smallest area around the set cells.
    pub fn bounds(&self) -> Area {
        if let Some(blocks) = self.few_filled() {
            let width = self.frame.size.x as usize;
            let indices = blocks.flat_map(|(place, block)| {
                let first = place * 8 * size_of::<Block>();
                block.view_bits::<Lsb0>().iter_ones().map(move |bit| first + bit)
            });
            let offsets =
                indices.map(|index| ivec2((index % width) as i32, (index / width) as i32));
            return Area::around(offsets.map(|offset| self.frame.min + offset));
        }
        let is_filled = |row: &[u8]| row.iter().fold(0, |any, byte| any | byte) != 0;
        let (Some(top), Some(bottom)) =
            (self.rows().position(is_filled), self.rows().rposition(is_filled))
        else {
            return Area::default();
        };
        let rows = &self.bytes()[top * self.stride()..(bottom + 1) * self.stride()];
        let column = |x: usize| {
            let any = rows[x..].iter().step_by(self.stride()).fold(0, |any, byte| any | byte);
            (any != 0).then_some((x as i32 * 8, any))
        };
        let left = (0..self.stride())
            .find_map(column)
            .map_or(0, |(x, any)| x + any.trailing_zeros() as i32);
        let right =
            (0..self.stride()).rev().find_map(column).map_or(0, |(x, any)| x + any.ilog2() as i32);
        Area::around(
            [ivec2(left, top as i32), ivec2(right, bottom as i32)]
                .map(|corner| self.frame.min + corner),
        )
    }

    /// How many empty rings of cells lie just inside the frame, counted up to 8.
    pub fn clearance(&self) -> u32 {
        let stride = self.stride();
        let bytes = &self.bytes()[..(self.frame.count() / 8) as usize];
        let Some((&first, &last)) = bytes.first().zip(bytes.last()) else { return 0 };
        // Where two rows meet, one read takes the last byte of one and the first of the next.
        let mut seams = u16::from_le_bytes([last, first]);
        let mut rest = &bytes[stride - 1..];
        while let Some((seam, later)) = rest.first_chunk().zip(rest.get(stride..)) {
            (seams, rest) = (seams | u16::from_le_bytes(*seam), later);
        }
        let [right, left] = seams.to_le_bytes();
        let words = self.words();
        let first = words
            .iter()
            .position(|&word| word != 0)
            .map(|at| at * 8 + words[at].trailing_zeros() as usize / 8);
        let last = words
            .iter()
            .rposition(|&word| word != 0)
            .map(|at| at * 8 + words[at].ilog2() as usize / 8);
        let empty_bytes =
            first.zip(last).map_or(usize::MAX, |(first, last)| first.min(bytes.len() - 1 - last));
        left.trailing_zeros().min(right.leading_zeros()).min((empty_bytes / stride).min(8) as u32)
    }

    /// The same cells in another frame. Any outside it are left behind.
    pub fn reframed(&self, frame: Area) -> Self {
        let mut copy = Self::new(frame);
        if frame == self.frame {
            copy.bytes_mut().copy_from_slice(self.bytes());
            return copy;
        }
        let min = frame.min.max(self.frame.min);
        let size = frame.max().min(self.frame.max()) - min + 1;
        if size.min_element() > 0 {
            let (from, to) = ((min - self.frame.min).as_uvec2(), (min - frame.min).as_uvec2());
            let pairs = self.rows().skip(from.y as usize).zip(copy.rows_mut().skip(to.y as usize));
            let bytes = |x: u32| x as usize / 8..(x as usize + size.x as usize) / 8;
            for (old, new) in pairs {
                new[bytes(to.x)].copy_from_slice(&old[bytes(from.x)]);
            }
        }
        copy
    }
}
