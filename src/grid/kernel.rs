//! What every word-parallel kernel needs: shifted views of a plane, CPU dispatch, and threads.

pub(crate) use fearless_simd::Simd;
use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u64x4};

use super::Plane;
pub(crate) use super::plane::Block;

/// Planes of at most this many blocks (a 1024² board has 4,096) stay on one thread.
const SERIAL_BLOCKS: usize = 4096;

/// 256 cells in a register, or in as many as the CPU needs.
pub(crate) type Cells<S> = u64x4<S>;

/// Runs `$body` compiled for the back end, with `$simd` as its token. All that it calls must be
/// `#[inline(always)]`, or it will be compiled without the back end's instructions.
macro_rules! on_backend {
    ($backend:expr, $simd:ident => $body:expr) => {
        {
            use $crate::grid::kernel::Simd as _;
            match $backend.avx2() {
                // Moving the captures in lets the compiler keep them in registers.
                Some($simd) => $simd.vectorize(#[inline(always)] move || $body),
                None => fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $body),
            }
        }
    };
}
pub(crate) use on_backend;

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &Block) -> Cells<S> {
    u8x32::from_slice(simd, block).bitcast()
}

#[inline(always)]
pub(crate) fn store<S: Simd>(block: &mut Block, cells: Cells<S>) {
    cells.bitcast::<u8x32<S>>().store_slice(block);
}

#[inline(always)]
pub(crate) fn any<S: Simd>(cells: Cells<S>) -> bool {
    cells[0] | cells[1] | cells[2] | cells[3] != 0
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
        let bytes = &bytes[start - 8..];
        let blocks = |offset: usize| &bytes[offset..].as_chunks().0[..count];
        Self { earlier: blocks(0), blocks: blocks(8), later: blocks(16) }
    }

    #[inline(always)]
    pub fn here<S: Simd>(self, simd: S, block: usize) -> Cells<S> {
        load(simd, &self.blocks[block])
    }

    /// Each cell's western neighbour.
    #[inline(always)]
    pub fn west<S: Simd>(self, simd: S, block: usize) -> Cells<S> {
        let here = self.here(simd, block);
        (here + here) | load(simd, &self.earlier[block]) >> 63
    }

    /// Each cell's eastern neighbour.
    #[inline(always)]
    pub fn east<S: Simd>(self, simd: S, block: usize) -> Cells<S> {
        self.here(simd, block) >> 1 | load(simd, &self.later[block]) << 63
    }
}

/// Runs `kernel` over bands that cover `outputs`, across threads if they are large. It gets each
/// band's first block and its part of every output. Returns whether any band returned true.
#[inline]
pub(crate) fn in_bands<const N: usize>(
    outputs: [&mut [Block]; N],
    kernel: impl Fn(usize, [&mut [Block]; N]) -> bool + Sync,
) -> bool {
    let blocks = outputs[0].len();
    if blocks <= SERIAL_BLOCKS || rayon::current_num_threads() == 1 {
        return kernel(0, outputs);
    }
    // A few bands a thread let a fast core take over from a slow one.
    split(
        0,
        outputs,
        (blocks / (4 * rayon::current_num_threads())).max(SERIAL_BLOCKS / 2) + 1,
        &kernel,
    )
}

fn split<const N: usize>(
    first: usize,
    outputs: [&mut [Block]; N],
    most: usize,
    kernel: &(impl Fn(usize, [&mut [Block]; N]) -> bool + Sync),
) -> bool {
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
    above | below
}
