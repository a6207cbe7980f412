//! One loop over some blocks of several planes, a register at a time and across threads.
//!
//! A kernel reads each plane at small offsets from the register in hand. A check on each read would
//! cost more than the read, so the bounds are checked once, when a [`Pass`] lends the plane.

#![expect(unsafe_code, reason = "loads and stores whose bounds are checked once a pass")]

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use crate::grid::{Block, BlockSet, FEW_BLOCKS, Plane, REACH};

/// No more blocks than this (a 1024² board has 2,048) stay on one thread.
const SERIAL_BLOCKS: usize = 3072;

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
unsafe impl Send for Reader<'_> {}

// SAFETY: it is a borrow of bytes that nothing else has.
unsafe impl Send for Writer<'_> {}

// SAFETY: it is a shared borrow of bytes.
unsafe impl Sync for Reader<'_> {}

// SAFETY: it touches only the register in hand, and a pass gives each register to one thread.
unsafe impl Sync for Writer<'_> {}

/// The blocks of one call of a kernel.
#[derive(Clone, Copy)]
pub struct Span {
    stride: usize,
    /// On a large plane, a bit for each active one among 64 blocks. On a small one, 0.
    active: u64,
    /// The first byte of those 64 blocks, or the end of a small plane, all of which is visited.
    byte: usize,
}

/// What a kernel found in a [`Span`].
#[derive(Clone, Copy, Default)]
pub struct Found {
    /// For each set of cells that it watched, a bit for each block that has any.
    blocks: [u64; 3],
    pub(crate) count: u64,
    pub(crate) has_reached_the_rim: bool,
}

/// What a kernel found in a whole pass.
pub(crate) struct Findings {
    /// What was found in each span. It is empty for a small plane.
    spans: Vec<Found>,
    pub count: u64,
    /// Whether an agent has entered the margin of the frame. On a large plane it is always true.
    pub has_reached_the_rim: bool,
}

/// The place of the register in hand.
#[derive(Clone, Copy)]
pub(crate) struct At<S> {
    pub simd: S,
    byte: usize,
    /// Which register of its block it is.
    part: usize,
    stride: usize,
}

impl<'a> Pass<'a> {
    #[inline(always)]
    pub fn new(stride: usize, blocks: usize, active: &'a BlockSet) -> Self {
        let end = |last: &u64| 64 * active.0.len() - last.leading_zeros() as usize;
        let fits = active.0.last().map_or(blocks <= FEW_BLOCKS, |last| end(last) <= blocks);
        assert!(fits, "a pass does not fit its blocks");
        Self { stride, blocks, active: &active.0 }
    }

    /// Where the block `first` is among a plane's padded bytes.
    #[inline(always)]
    fn start(self, plane: &Plane, first: usize) -> usize {
        let fits = plane.stride() == self.stride && first + self.blocks <= plane.block_count();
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
        let Some(whole) = self.whole() else { return self.run_by_span(kernel) };
        let Found { count, has_reached_the_rim, .. } = kernel(whole);
        Findings { spans: Vec::new(), count, has_reached_the_rim }
    }

    /// The one span of a small plane.
    #[inline(always)]
    pub fn whole(self) -> Option<Span> {
        let byte = self.blocks * size_of::<Block>();
        self.active.is_empty().then_some(Span { stride: self.stride, active: 0, byte })
    }

    fn run_by_span(self, kernel: &(dyn Fn(Span) -> Found + Sync)) -> Findings {
        let mut spans = vec![Found::default(); self.active.len()];
        let threads = rayon::current_num_threads();
        // A few parts a thread let a fast core take over from a slow one.
        self.split(0, &mut spans, if threads == 1 { 1 } else { 4 * threads }, kernel);
        Findings {
            count: spans.iter().map(|found| found.count).sum(),
            spans,
            has_reached_the_rim: true,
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
        let work = || words.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        if parts == 1 || work() <= SERIAL_BLOCKS {
            for ((word, found), &active) in (first..).zip(found).zip(words) {
                if active != 0 {
                    let byte = 64 * word * size_of::<Block>();
                    *found = kernel(Span { stride: self.stride, active, byte });
                }
            }
            return;
        }
        let (upper, lower) = found.split_at_mut(words.len() / 2);
        rayon::join(
            || self.split(first, upper, parts / 2, kernel),
            || self.split(first + words.len() / 2, lower, parts / 2, kernel),
        );
    }
}

impl Findings {
    /// The blocks that have any cell of one of the sets that the kernel watched, by its `place`
    /// among them.
    #[inline(always)]
    pub fn blocks(&self, place: usize) -> BlockSet {
        if self.spans.is_empty() {
            return BlockSet::default();
        }
        BlockSet(self.spans.iter().map(|found| found.blocks[place]).collect())
    }

    /// Writes that set of [`blocks`](Self::blocks) to `all` from its block `first` on, but only where
    /// the pass was `active`.
    pub fn update(&self, place: usize, active: &BlockSet, all: &mut BlockSet, first: usize) {
        for ((all, active), found) in all.0[first / 64..].iter_mut().zip(&active.0).zip(&self.spans)
        {
            *all = *all & !active | found.blocks[place];
        }
    }
}

impl Span {
    /// Visits each register. On a large plane, it watches which blocks have any of the cells that
    /// `visit` returns.
    #[inline(always)]
    pub(crate) fn each<S: Simd, const WATCHED: usize>(
        self,
        simd: S,
        mut visit: impl FnMut(At<S>) -> [Register<S>; WATCHED],
    ) -> Found {
        let mut found = Found::default();
        let mut left = self.active;
        let lowest = |left: u64| self.byte + left.trailing_zeros() as usize * size_of::<Block>();
        let mut block = if left == 0 { 0 } else { lowest(left) };
        if left == 0 && self.byte == 0 {
            return found;
        }
        loop {
            let mut watched = [no_cells(simd); WATCHED];
            for part in 0..size_of::<Block>() / S::u8s::LEN {
                let byte = block + part * S::u8s::LEN;
                let cells = visit(At { simd, byte, part, stride: self.stride });
                for place in 0..WATCHED {
                    watched[place] |= cells[place];
                }
            }
            if self.active == 0 {
                block += size_of::<Block>();
                if block == self.byte {
                    return found;
                }
                continue;
            }
            let rest = left & (left - 1);
            #[expect(clippy::needless_range_loop, reason = "an iterator may not be inlined")]
            for place in 0..WATCHED {
                found.blocks[place] |= if any_cell(simd, watched[place]) { left ^ rest } else { 0 };
            }
            if rest == 0 {
                return found;
            }
            (block, left) = (lowest(rest), rest);
        }
    }
}

#[inline(always)]
pub(crate) fn no_cells<S: Simd>(simd: S) -> Register<S> {
    Register::<S>::splat(simd, 0)
}

#[inline(always)]
pub(crate) fn any_cell<S: Simd>(_: S, cells: Register<S>) -> bool {
    !cells.simd_eq(0).all_true()
}

impl<S: Simd> At<S> {
    /// How many bytes into the pass it is.
    #[inline(always)]
    pub fn byte(self) -> usize {
        self.byte
    }

    /// Those of its cells that are in the first or the last byte of their block.
    #[inline(always)]
    pub fn block_ends(self) -> Register<S> {
        const ENDS: [u64; 8] = [0xff, 0, 0, 0, 0, 0, 0, 0xff << 56];
        let lanes = Register::<S>::LEN;
        Register::<S>::from_slice(self.simd, &ENDS[self.part * lanes..][..lanes])
    }

    /// # Safety
    ///
    /// `first` must come from this pass, and `offset` be at most [`REACH`] rows and 8 bytes.
    #[inline(always)]
    unsafe fn load(self, first: *const u8, offset: isize) -> Register<S> {
        const { assert!(size_of::<Register<S>>() == S::u8s::LEN) };
        // SAFETY: the register is within the blocks that `Pass::start` checked, and a plane has
        // more than that much padding on both sides of its blocks.
        // A register is nothing but its bytes, and `self` proves that the CPU has it.
        unsafe { first.add(self.byte).offset(offset).cast::<Register<S>>().read_unaligned() }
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
        let row = down as isize * at.stride as isize;
        let bits = right.unsigned_abs();
        // SAFETY: the offsets were checked just above.
        unsafe {
            match right {
                0 => at.load(self.0, row),
                1.. => at.load(self.0, row) >> bits | at.load(self.0, row + 8) << (64 - bits),
                _ => at.load(self.0, row) << bits | at.load(self.0, row - 8) >> (64 - bits),
            }
        }
    }

    /// For each cell, the one to its right or else to its left. Unlike [`near`](Self::near), it has no
    /// branch where the side is not a constant.
    #[inline(always)]
    pub fn beside<S: Simd>(self, at: At<S>, is_right: bool) -> Register<S> {
        let (word, bits) = if is_right { (0, 1) } else { (-8, 63) };
        // SAFETY: the offsets are at most 8 bytes.
        unsafe { at.load(self.0, word) >> bits | at.load(self.0, word + 8) << (64 - bits) }
    }

    /// For each cell of the `last` column, the first cell of its row, or else the other way round.
    /// What it gives for other cells has no meaning.
    #[inline(always)]
    pub fn other_end<S: Simd>(self, at: At<S>, last: usize, is_for_last: bool) -> Register<S> {
        let (bytes, bits) = ((last / 8).min(at.stride) as isize, last as u32 % 8);
        let (offset, up, down) = if is_for_last { (-bytes, bits, 0) } else { (bytes, 0, bits) };
        // SAFETY: the offset is at most a row.
        unsafe { at.load(self.0, offset) << up >> down }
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

/// The spare rows just above and below a plane that wraps, as far as a pass reads them.
#[derive(Clone, Copy)]
pub(crate) struct FarRows<'a> {
    plane: Writer<'a>,
    stride: usize,
    height: usize,
    reads: ReadRows,
}

/// Which of the rows beside its own a cell looks at.
#[derive(Clone, Copy)]
pub(crate) struct ReadRows {
    pub above: bool,
    pub below: bool,
}

impl<'a> FarRows<'a> {
    /// Returns the rows and a reader of the plane, which must not be in use while they are changed.
    #[inline(always)]
    pub fn of(pass: Pass, plane: &'a mut Plane, reads: ReadRows) -> (Self, Reader<'a>) {
        let height = plane.frame().size.y as usize;
        assert!(height > 0, "a plane that wraps has a row");
        let plane = pass.writer(plane, 0);
        (Self { plane, stride: pass.stride, height, reads }, Reader(plane.0, PhantomData))
    }

    /// Copies the last row above the plane and the first below it, or else clears those copies.
    #[inline(always)]
    pub fn show(self, is_shown: bool) {
        let Self { plane: Writer(first, _), stride, height, reads } = self;
        let show = |spare: isize, own: isize| {
            // SAFETY: the plane is borrowed for writing, and has spare rows on both sides of its own.
            unsafe {
                let [spare, own] = [spare, own].map(|row| first.offset(row * stride as isize));
                match is_shown {
                    true => spare.copy_from_nonoverlapping(own, stride),
                    false => spare.write_bytes(0, stride),
                }
            }
        };
        if reads.above {
            show(-1, height as isize - 1);
        }
        if reads.below {
            show(height as isize, 0);
        }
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
        unsafe { self.0.add(at.byte).cast::<Register<S>>().write_unaligned(cells) }
    }
}
