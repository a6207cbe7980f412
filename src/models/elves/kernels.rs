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
    in_bands(proposals.each_mut().map(Plane::blocks_mut), |first, proposals| {
        on_backend!(backend, simd => propose_band(simd, elves, order, first, proposals));
        false
    });
}

#[inline(always)]
fn propose_band<S: Simd>(
    simd: S,
    elves: &Plane,
    order: Order,
    first: usize,
    mut proposals: [&mut [Block]; 4],
) {
    let count = proposals[0].len();
    let (above, level, below) = (
        Band::new(elves, first, count, -1),
        Band::new(elves, first, count, 0),
        Band::new(elves, first, count, 1),
    );
    let order = order.0.map(|direction| direction as usize);
    let [first, second, third, fourth] =
        order.map(|side| &mut std::mem::take(&mut proposals[side])[..count]);
    for block in 0..count {
        let (north_west, north_east) = (above.west(simd, block), above.east(simd, block));
        let (south_west, south_east) = (below.west(simd, block), below.east(simd, block));
        let taken = [
            north_west | above.here(simd, block) | north_east,
            south_west | below.here(simd, block) | south_east,
            north_west | level.west(simd, block) | south_west,
            north_east | level.east(simd, block) | south_east,
        ];
        let taken = [taken[order[0]], taken[order[1]], taken[order[2]], taken[order[3]]];
        let mut undecided = level.here(simd, block);
        store(&mut first[block], undecided & !taken[0] & (taken[1] | taken[2] | taken[3]));
        undecided &= taken[0];
        store(&mut second[block], undecided & !taken[1]);
        undecided &= taken[1];
        store(&mut third[block], undecided & !taken[2]);
        store(&mut fourth[block], undecided & taken[2] & !taken[3]);
    }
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
