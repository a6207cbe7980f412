//! Sixteen agents at a time: vector loads and stores of their columns, and their places in a frame.
//!
//! Their cells fill two vectors as they lie in memory, `x y x y …`. Their offsets in most frames fit
//! 16 bits, so they pack into one vector, and one multiply-add turns that into their places.

use std::hint::cold_path;

use bevy_ecs::change_detection::Tick;
use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, mask32x16, u16x32, u32x16};
use glam::IVec2;

use crate::grid::{Area, Position, Proposal};

/// Agents to a group.
pub(crate) const LANES: usize = 16;

/// Groups to a pass, few enough that they stay in the nearest cache.
pub(crate) const BATCH: usize = 16;

/// The coordinates of a group's cells.
pub(crate) type Group<S> = [i32x16<S>; 2];

/// A component that is nothing but a cell.
///
/// # Safety
///
/// The type must be `#[repr(transparent)]` over an `IVec2`, and valid for any value of it.
#[expect(unsafe_code, reason = "a column of cells is loaded as the integers that it is")]
pub(crate) unsafe trait CellColumn: Sized {
    #[inline(always)]
    fn coordinates(column: &[Self]) -> &[i32] {
        // SAFETY: each item is an `IVec2`, which is `#[repr(C)]` with two `i32`s.
        unsafe { std::slice::from_raw_parts(column.as_ptr().cast(), 2 * column.len()) }
    }

    #[inline(always)]
    fn coordinates_mut(column: &mut [Self]) -> &mut [i32] {
        // SAFETY: as above, and any two `i32`s are a valid item.
        unsafe { std::slice::from_raw_parts_mut(column.as_mut_ptr().cast(), 2 * column.len()) }
    }
}

#[expect(unsafe_code, reason = "see the trait")]
// SAFETY: it is `#[repr(transparent)]` over an `IVec2`.
unsafe impl CellColumn for Position {}

#[expect(unsafe_code, reason = "see the trait")]
// SAFETY: it is `#[repr(transparent)]` over an `IVec2`.
unsafe impl CellColumn for Proposal {}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, IVec2 { x, y }: IVec2) -> i32x16<S> {
    i32x16::from_slice(simd, [[x, y]; LANES / 2].as_flattened())
}

/// The column's `group`th cells, with `filler` for any past its end.
#[inline(always)]
pub(crate) fn load<S: Simd, T: CellColumn>(
    simd: S,
    column: &[T],
    group: usize,
    filler: IVec2,
) -> Group<S> {
    let (whole, rest) = T::coordinates(column).as_chunks::<{ 2 * LANES }>();
    if let Some(all) = whole.get(group) {
        return [i32x16::from_slice(simd, &all[..LANES]), i32x16::from_slice(simd, &all[LANES..])];
    }
    cold_path();
    let mut all = [*splat(simd, filler); 2];
    all.as_flattened_mut()[..rest.len()].copy_from_slice(rest);
    [i32x16::from_slice(simd, &all[0]), i32x16::from_slice(simd, &all[1])]
}

/// Stores the column's `group`th cells, or as many as it has.
#[inline(always)]
pub(crate) fn store<S: Simd, T: CellColumn>(column: &mut [T], group: usize, [low, high]: Group<S>) {
    let (whole, rest) = T::coordinates_mut(column).as_chunks_mut::<{ 2 * LANES }>();
    if let Some(all) = whole.get_mut(group) {
        low.store_slice(&mut all[..LANES]);
        high.store_slice(&mut all[LANES..]);
    } else {
        cold_path();
        rest.copy_from_slice(&[*low, *high].as_flattened()[..rest.len()]);
    }
}

/// Gives the change tick `now` to those of a `group` of agents that have `moved`.
#[inline(always)]
pub(crate) fn stamp<S: Simd>(
    simd: S,
    ticks: &mut [Tick],
    group: usize,
    moved: mask32x16<S>,
    now: Tick,
) {
    let (whole, rest) = ticks.as_chunks_mut::<LANES>();
    if let Some(ticks) = whole.get_mut(group) {
        let mut numbers = [0; LANES];
        for (number, tick) in numbers.iter_mut().zip(&*ticks) {
            *number = tick.get();
        }
        moved
            .select(u32x16::splat(simd, now.get()), u32x16::from_slice(simd, &numbers))
            .store_slice(&mut numbers);
        for (tick, &number) in ticks.iter_mut().zip(&numbers) {
            *tick = Tick::new(number);
        }
    } else {
        cold_path();
        let moved = moved.to_bitmask();
        for (lane, tick) in rest.iter_mut().enumerate() {
            *tick = if moved >> lane & 1 == 1 { now } else { *tick };
        }
    }
}

/// Packs each cell into one lane, with 16 bits a coordinate. Larger values saturate.
#[inline(always)]
pub(crate) fn pack<S: Simd>(simd: S, [low, high]: Group<S>) -> i32x16<S> {
    simd.saturating_narrow_i32x16(low, high).bitcast()
}

/// The reverse of [`pack`].
#[inline(always)]
pub(crate) fn unpack<S: Simd>(simd: S, packed: i32x16<S>) -> Group<S> {
    simd.widen_i16x32(packed.bitcast()).into()
}

/// Takes each agent's cell from `chosen` if it is in `mask`, and from `other` if not.
#[inline(always)]
pub(crate) fn choose<S: Simd>(
    simd: S,
    mask: mask32x16<S>,
    chosen: Group<S>,
    other: Group<S>,
) -> Group<S> {
    let [low, high] = unpack(simd, mask.select(i32x16::splat(simd, -1), i32x16::splat(simd, 0)));
    [low & chosen[0] | !low & other[0], high & chosen[1] | !high & other[1]]
}

/// Turns cells into their places in the reading order of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Placer<S: Simd> {
    simd: S,
    min: i32x16<S>,
    last: u16x32<S>,
    weights: i16x32<S>,
    /// The area's size and the width of a row, if 16 bits are too few for those.
    long: Option<(IVec2, i32)>,
}

/// Whether a frame is small enough for a [`Placer`].
pub(crate) fn fits(frame: Area) -> bool {
    (1..1 << 30).contains(&frame.count())
}

impl<S: Simd> Placer<S> {
    /// For the cells of `area`, in rows that are `width` apart.
    #[inline(always)]
    pub fn new(simd: S, area: Area, width: i32) -> Self {
        let packed = |cell: IVec2| cell.x | cell.y << 16;
        let last = i32x16::splat(simd, packed(area.size - 1)).bitcast();
        let weights = i32x16::splat(simd, packed(IVec2::new(1, width))).bitcast();
        let long = (area.size.y.max(width) >= i16::MAX.into()).then_some((area.size, width));
        Self { simd, min: splat(simd, area.min), last, weights, long }
    }

    /// The places of a group's cells, and which of them are inside the area at all.
    #[inline(always)]
    pub fn places(self, [low, high]: Group<S>) -> (i32x16<S>, mask32x16<S>) {
        let (low, high) = (low - self.min, high - self.min);
        if let Some((size, width)) = self.long {
            let x: u32x16<S> = low.unzip_low(high).bitcast();
            let y: u32x16<S> = low.unzip_high(high).bitcast();
            let inside = x.simd_lt(size.x as u32) & y.simd_lt(size.y as u32);
            return (
                inside.select(y * width as u32 + x, u32x16::splat(self.simd, 0)).bitcast(),
                inside,
            );
        }
        let offsets = pack(self.simd, [low, high]);
        let clamped: i32x16<S> = offsets.bitcast::<u16x32<S>>().min(self.last).bitcast();
        (
            self.simd.pairwise_dot_product_i16x32(clamped.bitcast(), self.weights),
            clamped.simd_eq(offsets),
        )
    }
}

/// Replaces each index with what `table` holds there.
#[inline(always)]
pub(crate) fn look_up<T: Copy + Into<i32>>(table: &[T], indices: &mut [[i32; LANES]]) {
    for group in indices {
        for entry in group {
            *entry = table[*entry as u32 as usize].into();
        }
    }
}
