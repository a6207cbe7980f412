//! The elves' stages over bit planes, hundreds of cells at a time.
//!
//! Only opposite moves can clash: an elf that steps north into a cell has that cell's western and
//! eastern neighbours empty, so nobody can come from those. A cell therefore gains an elf exactly
//! when one of two opposite proposals points at it, which is an exclusive or. It loses its elf
//! unless the opposite is proposed two cells ahead. Either way its bit flips:
//!
//! ```text
//! elves   south   north   flips
//!  # #     # #     . .     . #      Two elves want the left middle cell, so neither
//!  . .     . .     . .     . #      moves. One wants the right middle cell, and does.
//!  # .     . .     # .     . .
//! ```
//!
//! Rows lie end to end in memory. No elf is on the frame's rim, so none sees into the next row.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Order;
use crate::engine::Backend;
use crate::grid::Plane;
use crate::grid::simd::kernel::{Band, Block, any, each_register, in_bands, no_cells, on_backend};

/// The elves that propose north, south, west and east, each on its own cell.
pub(super) type Proposals = [Plane; 4];

/// Fills `proposals` from the elves' block `offset` on.
pub(super) fn propose(
    backend: Backend,
    elves: &Plane,
    offset: usize,
    order: Order,
    proposals: &mut Proposals,
) {
    // The loop is compiled for each place of west and east in the order, so that the four sides
    // stay in registers. North and south differ only in which row they read.
    fn with_east<const WEST: usize>(east: usize) -> ProposeBand {
        [
            propose_band::<WEST, 0>,
            propose_band::<WEST, 1>,
            propose_band::<WEST, 2>,
            propose_band::<WEST, 3>,
        ][east]
    }
    let mut places = [0; 4];
    order.0.iter().enumerate().for_each(|(place, &direction)| places[direction as usize] = place);
    let [north, south, west, east] = places;
    let band = [with_east::<0>, with_east::<1>, with_east::<2>, with_east::<3>][west](east);
    let mut planes = proposals.each_mut().map(Plane::blocks_mut);
    let in_order = order.0.map(|direction| std::mem::take(&mut planes[direction as usize]));
    in_bands(in_order, |first, in_order| {
        band(backend, elves, if north < south { -1 } else { 1 }, offset + first, in_order);
        0
    });
}

type ProposeBand = fn(Backend, &Plane, isize, usize, [&mut [Block]; 4]);

/// `sooner` is the row, -1 or 1, of whichever of north and south comes first in the order.
fn propose_band<const WEST: usize, const EAST: usize>(
    backend: Backend,
    elves: &Plane,
    sooner: isize,
    first: usize,
    in_order: [&mut [Block]; 4],
) {
    on_backend!(backend, simd => propose_blocks::<_, WEST, EAST>(simd, elves, sooner, first, in_order));
}

#[inline(always)]
fn propose_blocks<S: Simd, const WEST: usize, const EAST: usize>(
    simd: S,
    elves: &Plane,
    sooner: isize,
    first: usize,
    [one, two, three, four]: [&mut [Block]; 4],
) {
    let count = one.len();
    let (two, three, four) = (&mut two[..count], &mut three[..count], &mut four[..count]);
    let band = |rows| Band::new(elves, first, count, rows);
    let (near, level, far) = (band(sooner), band(0), band(-sooner));
    each_register(
        simd,
        count,
        #[inline(always)]
        |at| {
            let (near_west, near_east) = (near.west(at, 1), near.east(at, 1));
            let (far_west, far_east) = (far.west(at, 1), far.east(at, 1));
            let mut taken = [far_west | far.here(at) | far_east; 4];
            taken[const { first_place_but(WEST, EAST) }] = near_west | near.here(at) | near_east;
            taken[WEST] = near_west | level.west(at, 1) | far_west;
            taken[EAST] = near_east | level.east(at, 1) | far_east;

            let mut undecided = level.here(at);
            at.store(one, undecided & !taken[0] & (taken[1] | taken[2] | taken[3]));
            undecided &= taken[0];
            at.store(two, undecided & !taken[1]);
            undecided &= taken[1];
            at.store(three, undecided & !taken[2]);
            at.store(four, undecided & taken[2] & !taken[3]);
        },
    );
}

const fn first_place_but(west: usize, east: usize) -> usize {
    (1u32 << west | 1 << east).trailing_ones() as usize
}

/// Finds the cells of `blocks` that an elf leaves or enters, and says whether there are any.
pub(super) fn resolve(
    backend: Backend,
    proposals: &Proposals,
    blocks: Range<usize>,
    flips: &mut Plane,
) -> bool {
    let offset = blocks.start;
    let busy_bands = in_bands([&mut flips.blocks_mut()[blocks]], |first, [flips]| {
        on_backend!(backend, simd => resolve_blocks(simd, proposals, offset + first, flips)).into()
    });
    busy_bands > 0
}

#[inline(always)]
fn resolve_blocks<S: Simd>(
    simd: S,
    [north, south, west, east]: &Proposals,
    first: usize,
    flips: &mut [Block],
) -> bool {
    let (count, mut all) = (flips.len(), no_cells(simd));
    let band = |plane, rows| Band::new(plane, first, count, rows);
    let (north_here, north_below, north_ahead) = (band(north, 0), band(north, 1), band(north, 2));
    let (south_here, south_above, south_ahead) = (band(south, 0), band(south, -1), band(south, -2));
    let (west, east) = (band(west, 0), band(east, 0));
    each_register(
        simd,
        count,
        #[inline(always)]
        |at| {
            let entered = (north_below.here(at) ^ south_above.here(at))
                | (west.east(at, 1) ^ east.west(at, 1));
            let left = north_here.here(at) & !south_ahead.here(at)
                | south_here.here(at) & !north_ahead.here(at)
                | west.here(at) & !east.west(at, 2)
                | east.here(at) & !west.east(at, 2);
            at.store(flips, entered | left);
            all |= entered;
        },
    );
    any::<S>(all)
}

/// Takes the movers off their cells, and puts them on their new ones. With `COUNT` it returns how
/// many cells flip, which costs little where the planes come from beyond the nearest cache.
pub(super) fn step<const COUNT: bool>(
    backend: Backend,
    flips: &[Block],
    elves: &mut [Block],
) -> u64 {
    in_bands(
        [elves],
        |first, [elves]| on_backend!(backend, simd => step_blocks::<_, COUNT>(simd, &flips[first..], elves)),
    )
}

#[inline(always)]
fn step_blocks<S: Simd, const COUNT: bool>(simd: S, flips: &[Block], elves: &mut [Block]) -> u64 {
    let (flips, mut counts) = (&flips[..elves.len()], no_cells(simd));
    each_register(
        simd,
        flips.len(),
        #[inline(always)]
        |at| {
            at.store(elves, at.load(elves) ^ at.load(flips));
            if COUNT {
                counts += at.load(flips).count_ones();
            }
        },
    );
    counts.as_slice().iter().sum()
}
