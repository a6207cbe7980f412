//! The elves' stages over bit planes, 256 cells at a time.
//!
//! Only opposite moves can clash: an elf that steps north into a cell has that cell's western and
//! eastern neighbours empty, so nobody can come from those. A cell therefore gains an elf exactly
//! when one of two opposite proposals points at it, which is an exclusive or:
//!
//! ```text
//! elves   south   north   arrivals
//!  # #     # #     . .      . .      Two elves want the left middle cell, so neither
//!  . .     . .     . .      . #      arrives. One wants the right middle cell, and does.
//!  # .     . .     # .      . .
//! ```
//!
//! Rows lie end to end in memory. No elf is on the frame's rim, so none sees into the next row.

use fearless_simd::prelude::*;

use super::Order;
use crate::engine::Backend;
use crate::grid::Plane;
use crate::grid::kernel::{Band, Block, any, in_bands, load, on_backend, store};

/// The elves that propose north, south, west and east, each on its own cell.
pub(super) type Proposals = [Plane; 4];

pub(super) fn propose(backend: Backend, elves: &Plane, order: Order, proposals: &mut Proposals) {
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
        band(backend, elves, if north < south { -1 } else { 1 }, first, in_order);
        false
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
    on_backend!(backend, simd => {
        let [one, two, three, four] = in_order;
        let count = one.len();
        let (two, three, four) = (&mut two[..count], &mut three[..count], &mut four[..count]);
        let (near, far) = (Band::new(elves, first, count, sooner), Band::new(elves, first, count, -sooner));
        let level = Band::new(elves, first, count, 0);
        for block in 0..count {
            let (near_west, near_east) = (near.west(simd, block), near.east(simd, block));
            let (far_west, far_east) = (far.west(simd, block), far.east(simd, block));
            let mut taken = [far_west | far.here(simd, block) | far_east; 4];
            taken[const { first_place_but(WEST, EAST) }] = near_west | near.here(simd, block) | near_east;
            taken[WEST] = near_west | level.west(simd, block) | far_west;
            taken[EAST] = near_east | level.east(simd, block) | far_east;

            let mut undecided = level.here(simd, block);
            store(&mut one[block], undecided & !taken[0] & (taken[1] | taken[2] | taken[3]));
            undecided &= taken[0];
            store(&mut two[block], undecided & !taken[1]);
            undecided &= taken[1];
            store(&mut three[block], undecided & !taken[2]);
            store(&mut four[block], undecided & taken[2] & !taken[3]);
        }
    });
}

const fn first_place_but(west: usize, east: usize) -> usize {
    (1u32 << west | 1 << east).trailing_ones() as usize
}

/// Finds the cells that exactly one elf proposes, and says whether there are any.
pub(super) fn resolve(backend: Backend, proposals: &Proposals, arrivals: &mut Plane) -> bool {
    in_bands(
        [arrivals.blocks_mut()],
        |first, [arrivals]| on_backend!(backend, simd => resolve_band(simd, proposals, first, arrivals)),
    )
}

#[inline(always)]
fn resolve_band<S: Simd>(
    simd: S,
    [north, south, west, east]: &Proposals,
    first: usize,
    arrivals: &mut [Block],
) -> bool {
    let count = arrivals.len();
    let (from_below, from_above) =
        (Band::new(north, first, count, 1), Band::new(south, first, count, -1));
    let (westward, eastward) = (Band::new(west, first, count, 0), Band::new(east, first, count, 0));
    let mut all = load(simd, &[0; 32]);
    for (block, arrivals) in arrivals.iter_mut().enumerate() {
        let vertical = from_below.here(simd, block) ^ from_above.here(simd, block);
        let arrived = vertical | (westward.east(simd, block) ^ eastward.west(simd, block));
        store(arrivals, arrived);
        all |= arrived;
    }
    any(all)
}

/// Takes each elf whose proposal arrived off its cell, and puts the arrivals on theirs.
pub(super) fn step(backend: Backend, proposals: &Proposals, arrivals: &Plane, elves: &mut Plane) {
    in_bands([elves.blocks_mut()], |first, [elves]| {
        on_backend!(backend, simd => step_band(simd, proposals, arrivals, first, elves));
        false
    });
}

#[inline(always)]
fn step_band<S: Simd>(
    simd: S,
    [north, south, west, east]: &Proposals,
    arrivals: &Plane,
    first: usize,
    elves: &mut [Block],
) {
    let count = elves.len();
    let (north, south) = (Band::new(north, first, count, 0), Band::new(south, first, count, 0));
    let (west, east) = (Band::new(west, first, count, 0), Band::new(east, first, count, 0));
    let (above, level, below) = (
        Band::new(arrivals, first, count, -1),
        Band::new(arrivals, first, count, 0),
        Band::new(arrivals, first, count, 1),
    );
    for (block, elves) in elves.iter_mut().enumerate() {
        let gone = north.here(simd, block) & above.here(simd, block)
            | south.here(simd, block) & below.here(simd, block)
            | west.here(simd, block) & level.west(simd, block)
            | east.here(simd, block) & level.east(simd, block);
        store(elves, load(simd, elves) ^ (gone | level.here(simd, block)));
    }
}
