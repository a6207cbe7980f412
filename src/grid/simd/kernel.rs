//! What every word-parallel kernel needs: shifted views of a plane, CPU dispatch, and threads.

pub(crate) use fearless_simd::Simd;
use fearless_simd::prelude::*;

use crate::grid::Plane;
pub(crate) use crate::grid::storage::plane::Block;

/// Planes of at most this many blocks (a 1024² board has 2,048) stay on one thread.
const SERIAL_BLOCKS: usize = 2048;

/// As many cells as the back end's registers hold: a block, or a half or a quarter of one.
pub(crate) type Cells<S> = <S as Simd>::u64s;

/// Runs `$body` compiled for the back end, with `$simd` as its token. All that it calls must be
/// `#[inline(always)]`, or it will be compiled without the back end's instructions.
macro_rules! on_backend {
    ($backend:expr, $simd:ident => $body:expr) => {
        {
            use $crate::engine::Instructions;
            // Moving the captures in lets the compiler keep them in registers.
            match $backend.0 {
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] move || $body),
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] move || $body),
                Instructions::Portable => fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $body),
            }
        }
    };
}
pub(crate) use on_backend;

/// The place of one register's cells in a run of blocks.
#[derive(Clone, Copy)]
pub(crate) struct At<S> {
    simd: S,
    block: usize,
    byte: usize,
}

/// Visits each register's worth of `count` blocks.
#[inline(always)]
pub(crate) fn each_register<S: Simd>(simd: S, count: usize, mut visit: impl FnMut(At<S>)) {
    for block in 0..count {
        for part in 0..size_of::<Block>() / S::u8s::LEN {
            visit(At { simd, block, byte: part * S::u8s::LEN });
        }
    }
}

impl<S: Simd> At<S> {
    #[inline(always)]
    pub fn load(self, blocks: &[Block]) -> Cells<S> {
        S::u8s::from_slice(self.simd, &blocks[self.block][self.byte..][..S::u8s::LEN]).bitcast()
    }

    #[inline(always)]
    pub fn store(self, blocks: &mut [Block], cells: Cells<S>) {
        cells.to_bytes().store_slice(&mut blocks[self.block][self.byte..][..S::u8s::LEN]);
    }
}

#[inline(always)]
pub(crate) fn no_cells<S: Simd>(simd: S) -> Cells<S> {
    Cells::<S>::splat(simd, 0)
}

#[inline(always)]
pub(crate) fn any<S: Simd>(cells: Cells<S>) -> bool {
    !cells.simd_eq(0).all_true()
}

/// A band of a plane's blocks, seen from some rows up or down.
#[derive(Clone, Copy)]
pub(crate) struct Band<'a> {
    /// The same blocks a word earlier and later, for the bits that shifts carry in.
    earlier: &'a [Block],
    blocks: &'a [Block],
    later: &'a [Block],
}

impl<'a> Band<'a> {
    /// The `count` blocks from `first` on, where each cell shows the one `rows` below it.
    #[inline(always)]
    pub fn new(plane: &'a Plane, first: usize, count: usize, rows: isize) -> Self {
        let (bytes, start) = plane.padded();
        let start = (start + first * size_of::<Block>())
            .wrapping_add_signed(rows * plane.stride() as isize);
        let bytes = &bytes[start - 8..][..count * size_of::<Block>() + 16];
        let blocks = |offset: usize| &bytes[offset..].as_chunks().0[..count];
        Self { earlier: blocks(0), blocks: blocks(8), later: blocks(16) }
    }

    #[inline(always)]
    pub fn here<S: Simd>(self, at: At<S>) -> Cells<S> {
        at.load(self.blocks)
    }

    /// For each cell, the one that is `steps` to its west.
    #[inline(always)]
    pub fn west<S: Simd>(self, at: At<S>, steps: u32) -> Cells<S> {
        self.here(at) << steps | at.load(self.earlier) >> (64 - steps)
    }

    /// For each cell, the one that is `steps` to its east.
    #[inline(always)]
    pub fn east<S: Simd>(self, at: At<S>, steps: u32) -> Cells<S> {
        self.here(at) >> steps | at.load(self.later) << (64 - steps)
    }
}

/// Runs `kernel` over bands that cover `outputs`, across threads if they are large. It gets each
/// band's first block and its part of every output. Returns the sum of what it returns.
#[inline]
pub(crate) fn in_bands<const N: usize>(
    outputs: [&mut [Block]; N],
    kernel: impl Fn(usize, [&mut [Block]; N]) -> u64 + Sync,
) -> u64 {
    let blocks = outputs[0].len();
    if blocks <= SERIAL_BLOCKS || rayon::current_num_threads() == 1 {
        return kernel(0, outputs);
    }
    // A few bands a thread let a fast core take over from a slow one.
    split(0, outputs, (blocks / (4 * rayon::current_num_threads())).max(SERIAL_BLOCKS) + 1, &kernel)
}

fn split<const N: usize>(
    first: usize,
    outputs: [&mut [Block]; N],
    most: usize,
    kernel: &(impl Fn(usize, [&mut [Block]; N]) -> u64 + Sync),
) -> u64 {
    if outputs[0].len() <= most {
        return kernel(first, outputs);
    }
    let half = outputs[0].len() / 2;
    let mut lower = outputs;
    let upper = lower.each_mut().map(|blocks| blocks.split_off_mut(..half).unwrap_or_default());
    let (above, below) = rayon::join(
        || split(first, upper, most, kernel),
        || split(first + half, lower, most, kernel),
    );
    above + below
}
