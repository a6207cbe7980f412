//! One loop over some blocks of several planes, a register at a time and across threads.
//!
//! A kernel reads each plane at small offsets from the register in hand. A check on each read would
//! cost more than the read, so the bounds are checked once, when a [`Pass`] lends the plane.

#![expect(unsafe_code, reason = "loads and stores whose bounds are checked once a pass")]

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::on_backend;
use crate::engine::Backend;
use crate::grid::{Block, BlockSet, FEW_BLOCKS, Plane, REACH};

/// Passes over no more blocks than this (a 1024² board has 2,048) stay on one thread.
const SERIAL_BLOCKS: usize = 2048;

/// As many cells as the back end's registers hold: a block, or a half or a quarter of one.
pub(crate) type Register<S> = <S as Simd>::u64s;

/// The blocks to visit, among the first `blocks` of planes with rows of `stride` bytes.
///
/// Use its readers and writers only in its own kernel.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    stride: usize,
    blocks: usize,
    active: &'a [u64],
}

/// A plane that a pass reads.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(*const u8, PhantomData<&'a Plane>);

/// A plane that a pass changes, each register in its turn.
#[derive(Clone, Copy)]
pub(crate) struct Writer<'a>(*mut u8, PhantomData<&'a mut Plane>);

// SAFETY: it is a shared borrow of bytes.
unsafe impl Sync for Reader<'_> {}

// SAFETY: it touches only the register in hand, and a pass gives each register to one thread.
unsafe impl Sync for Writer<'_> {}

/// The active ones among 64 blocks.
#[derive(Clone, Copy)]
pub struct Span {
    first: usize,
    active: u64,
    stride: usize,
    /// Otherwise every block counts as filled and as changed, which spares looking.
    is_tracked: bool,
}

/// What a kernel found in a [`Span`], with a bit for each of its blocks.
#[derive(Clone, Copy, Default)]
pub struct Found {
    pub(crate) filled: u64,
    pub(crate) changed: u64,
    pub(crate) count: u64,
}

/// What a kernel found in each span of a pass.
pub(crate) struct Findings(SmallVec<[Found; 2]>);

/// The place of the register in hand.
#[derive(Clone, Copy)]
pub(crate) struct At<S> {
    pub simd: S,
    byte: usize,
    stride: usize,
}

impl<'a> Pass<'a> {
    #[inline]
    pub fn new(stride: usize, blocks: usize, active: &'a BlockSet) -> Self {
        let end = |last: &u64| 64 * active.0.len() - last.leading_zeros() as usize;
        assert!(active.0.last().map_or(0, end) <= blocks, "a pass is longer than its planes");
        Self { stride, blocks, active: &active.0 }
    }

    /// Where the block `first` is among a plane's padded bytes.
    #[inline(always)]
    fn start(self, plane: &Plane, first: usize) -> usize {
        let fits = plane.stride() == self.stride && first + self.blocks <= plane.blocks().len();
        assert!(fits, "a plane does not fit its pass");
        plane.padded().1 + first * size_of::<Block>()
    }

    /// Reads a plane from its block `first` on.
    #[inline(always)]
    pub fn reader<'p>(self, plane: &'p Plane, first: usize) -> Reader<'p> {
        Reader(plane.padded().0.as_ptr().wrapping_add(self.start(plane, first)), PhantomData)
    }

    #[inline(always)]
    pub fn writer<'p>(self, plane: &'p mut Plane, first: usize) -> Writer<'p> {
        let start = self.start(plane, first);
        Writer(plane.padded_mut().0.as_mut_ptr().wrapping_add(start), PhantomData)
    }

    #[inline(always)]
    pub fn run(self, kernel: &(dyn Fn(Span) -> Found + Sync)) -> Findings {
        let mut found = Findings(match self.active.len() {
            few @ ..=2 => SmallVec::from_buf_and_len([Found::default(); 2], few),
            spans => smallvec![Found::default(); spans],
        });
        if self.blocks <= SERIAL_BLOCKS || rayon::current_num_threads() == 1 {
            self.run_part(0, &mut found.0, kernel);
        } else {
            // A few parts a thread let a fast core take over from a slow one.
            self.split(0, &mut found.0, 4 * rayon::current_num_threads(), kernel);
        }
        found
    }

    #[inline(always)]
    fn run_part(self, first: usize, found: &mut [Found], kernel: &(dyn Fn(Span) -> Found + Sync)) {
        for ((word, found), &active) in (first..).zip(found).zip(&self.active[first..]) {
            if active != 0 {
                *found = kernel(Span {
                    first: 64 * word,
                    active,
                    stride: self.stride,
                    is_tracked: self.blocks > FEW_BLOCKS,
                });
            }
        }
    }

    fn split(
        self,
        first: usize,
        found: &mut [Found],
        parts: usize,
        kernel: &(dyn Fn(Span) -> Found + Sync),
    ) {
        let words = &self.active[first..][..found.len()];
        let work: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        if parts == 1 || work <= 3 * SERIAL_BLOCKS / 2 {
            return self.run_part(first, found, kernel);
        }
        let (upper, lower) = found.split_at_mut(words.len() / 2);
        rayon::join(
            || self.split(first, upper, parts / 2, kernel),
            || self.split(first + words.len() / 2, lower, parts / 2, kernel),
        );
    }
}

impl Findings {
    #[inline]
    pub fn filled(&self) -> BlockSet {
        let mut filled = BlockSet::none(64 * self.0.len());
        filled.0.iter_mut().zip(&self.0).for_each(|(word, found)| *word = found.filled);
        filled
    }

    pub fn changed(&self) -> BlockSet {
        BlockSet(self.0.iter().map(|found| found.changed).collect())
    }

    #[inline]
    pub fn count(&self) -> u64 {
        self.0.iter().map(|found| found.count).sum()
    }

    /// Brings the blocks that were `active` up to date in `filled`, from its block `first` on.
    pub fn update(&self, active: &BlockSet, filled: &mut BlockSet, first: usize) {
        for ((filled, active), found) in
            filled.0[first / 64..].iter_mut().zip(&active.0).zip(&self.0)
        {
            *filled = *filled & !active | found.filled;
        }
    }
}

impl Span {
    /// Visits each register. `visit` returns the cells that make a block count as filled and as
    /// changed.
    #[inline(always)]
    pub(crate) fn each<S: Simd>(
        self,
        simd: S,
        mut visit: impl FnMut(At<S>) -> [Register<S>; 2],
    ) -> Found {
        let (mut found, mut left) = (Found::default(), self.active);
        if !self.is_tracked {
            (found.filled, found.changed) = (left, left);
        }
        while left != 0 {
            let (block, rest) = (self.first + left.trailing_zeros() as usize, left & (left - 1));
            let [mut filled, mut changed] = [no_cells(simd); 2];
            for part in 0..size_of::<Block>() / S::u8s::LEN {
                let byte = block * size_of::<Block>() + part * S::u8s::LEN;
                let [cells, changes] = visit(At { simd, byte, stride: self.stride });
                (filled, changed) = (filled | cells, changed | changes);
            }
            if self.is_tracked {
                found.filled |= if any::<S>(filled) { left ^ rest } else { 0 };
                found.changed |= if any::<S>(changed) { left ^ rest } else { 0 };
            }
            left = rest;
        }
        found
    }
}

#[inline(always)]
pub(crate) fn no_cells<S: Simd>(simd: S) -> Register<S> {
    Register::<S>::splat(simd, 0)
}

#[inline(always)]
fn any<S: Simd>(cells: Register<S>) -> bool {
    !cells.simd_eq(0).all_true()
}

impl<S: Simd> At<S> {
    /// How many bytes into the pass it is.
    #[inline(always)]
    pub fn byte(self) -> usize {
        self.byte
    }

    /// # Safety
    ///
    /// `first` must come from this pass, and `offset` be at most [`REACH`] rows and 8 bytes.
    #[inline(always)]
    unsafe fn load(self, first: *const u8, offset: isize) -> Register<S> {
        // SAFETY: the register is within the blocks that `Pass::start` checked, and a plane has
        // more than that much padding on both sides of its blocks.
        let bytes =
            unsafe { std::slice::from_raw_parts(first.add(self.byte).offset(offset), S::u8s::LEN) };
        S::u8s::from_slice(self.simd, bytes).bitcast()
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub fn here<S: Simd>(self, at: At<S>) -> Register<S> {
        self.near(at, 0, 0)
    }

    /// For each cell, the one so many to its right and below it. Past [`REACH`] there are none.
    #[inline(always)]
    pub fn near<S: Simd>(self, at: At<S>, right: i32, down: i32) -> Register<S> {
        if right.unsigned_abs().max(down.unsigned_abs()) > REACH as u32 {
            return no_cells(at.simd);
        }
        let (row, bits) = (down as isize * at.stride as isize, right.unsigned_abs());
        // SAFETY: the offsets were checked just above.
        unsafe {
            match right {
                0 => at.load(self.0, row),
                1.. => at.load(self.0, row) >> bits | at.load(self.0, row + 8) << (64 - bits),
                _ => at.load(self.0, row) << bits | at.load(self.0, row - 8) >> (64 - bits),
            }
        }
    }

    /// For each cell, the one so many later in memory, up to a row either way.
    #[inline(always)]
    pub fn later<S: Simd>(self, at: At<S>, cells: isize) -> Register<S> {
        let row = at.stride as isize;
        let (bytes, bits) = ((cells >> 3).max(-row).min(row), cells as u32 & 7);
        // SAFETY: the offsets are at most a row and a byte.
        unsafe { at.load(self.0, bytes) >> bits | at.load(self.0, bytes + 1) << (8 - bits) }
    }
}

impl Writer<'_> {
    #[inline(always)]
    pub fn here<S: Simd>(self, at: At<S>) -> Register<S> {
        // SAFETY: there is no offset.
        unsafe { at.load(self.0, 0) }
    }

    #[inline(always)]
    pub fn store<S: Simd>(self, at: At<S>, cells: Register<S>) {
        // SAFETY: the register is within the blocks that `Pass::start` checked, the plane is
        // borrowed for writing, and no other thread has this register in hand.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.0.add(at.byte), S::u8s::LEN) };
        cells.to_bytes().store_slice(bytes);
    }
}

/// Copies the active blocks, and finds which of them are filled and which have changed.
pub(crate) fn copy_blocks(backend: Backend, pass: Pass, from: &Plane, to: &mut Plane) -> Findings {
    let (from, to) = (pass.reader(from, 0), pass.writer(to, 0));
    pass.run(&|span| {
        on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
            let (old, new) = (to.here(at), from.here(at));
            to.store(at, new);
            [new, old ^ new]
        }))
    })
}
