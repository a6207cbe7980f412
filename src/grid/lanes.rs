//! Eight agents at a time: vector loads and stores of their columns, and their places in a frame.
//!
//! Eight cells fill two vectors as they lie in memory, `x y x y …`. Their offsets in a frame fit
//! 16 bits, so they pack into one vector, and one multiply-add turns that into eight places.

use std::hint::cold_path;

use bevy_ecs::change_detection::Tick;
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, mask32x8, u16x16, u32x8};
use glam::IVec2;

use super::{Area, Position, Proposal};

/// The coordinates of eight cells.
pub(crate) type Eight<S> = [i32x8<S>; 2];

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
pub(crate) fn splat<S: Simd>(simd: S, IVec2 { x, y }: IVec2) -> i32x8<S> {
    i32x8::from_slice(simd, &[x, y, x, y, x, y, x, y])
}

/// The column's `eight`th eight cells, with `filler` for any past its end.
#[inline(always)]
pub(crate) fn load<S: Simd, T: CellColumn>(
    simd: S,
    column: &[T],
    eight: usize,
    filler: IVec2,
) -> Eight<S> {
    let (whole, rest) = T::coordinates(column).as_chunks::<16>();
    if let Some(all) = whole.get(eight) {
        return [i32x8::from_slice(simd, &all[..8]), i32x8::from_slice(simd, &all[8..])];
    }
    cold_path();
    let mut all = [*splat(simd, filler); 2];
    all.as_flattened_mut()[..rest.len()].copy_from_slice(rest);
    [i32x8::from_slice(simd, &all[0]), i32x8::from_slice(simd, &all[1])]
}

/// Stores the column's `eight`th eight cells, or as many as it has.
#[inline(always)]
pub(crate) fn store<S: Simd, T: CellColumn>(column: &mut [T], eight: usize, [low, high]: Eight<S>) {
    let (whole, rest) = T::coordinates_mut(column).as_chunks_mut::<16>();
    if let Some(all) = whole.get_mut(eight) {
        low.store_slice(&mut all[..8]);
        high.store_slice(&mut all[8..]);
    } else {
        cold_path();
        rest.copy_from_slice(&[*low, *high].as_flattened()[..rest.len()]);
    }
}

/// Gives the change tick `now` to those of the `eight`th eight agents that have `moved`.
#[inline(always)]
pub(crate) fn stamp<S: Simd>(
    simd: S,
    ticks: &mut [Tick],
    eight: usize,
    moved: mask32x8<S>,
    now: Tick,
) {
    let (whole, rest) = ticks.as_chunks_mut::<8>();
    if let Some(ticks) = whole.get_mut(eight) {
        let mut numbers = [0; 8];
        for (number, tick) in numbers.iter_mut().zip(&*ticks) {
            *number = tick.get();
        }
        moved
            .select(u32x8::splat(simd, now.get()), u32x8::from_slice(simd, &numbers))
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
pub(crate) fn pack<S: Simd>(simd: S, [low, high]: Eight<S>) -> i32x8<S> {
    simd.saturating_narrow_i32x8(low, high).bitcast()
}

/// The reverse of [`pack`].
#[inline(always)]
pub(crate) fn unpack<S: Simd>(simd: S, packed: i32x8<S>) -> Eight<S> {
    simd.widen_i16x16(packed.bitcast()).into()
}

/// Takes each agent's cell from `chosen` if it is in `mask`, and from `other` if not.
#[inline(always)]
pub(crate) fn choose<S: Simd>(
    simd: S,
    mask: mask32x8<S>,
    chosen: Eight<S>,
    other: Eight<S>,
) -> Eight<S> {
    let [low, high] = unpack(simd, mask.select(i32x8::splat(simd, -1), i32x8::splat(simd, 0)));
    [low & chosen[0] | !low & other[0], high & chosen[1] | !high & other[1]]
}

/// Turns cells into their places in the reading order of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Placer<S: Simd> {
    simd: S,
    min: i32x8<S>,
    last: u16x16<S>,
    weights: i16x16<S>,
}

/// Whether a frame is small enough for a [`Placer`].
pub(crate) fn fits(frame: Area) -> bool {
    frame.size.min_element() > 0 && frame.size.max_element() < i16::MAX.into()
}

impl<S: Simd> Placer<S> {
    /// For the cells of `area`, in rows that are `width` apart.
    #[inline(always)]
    pub fn new(simd: S, area: Area, width: i32) -> Self {
        let packed = |cell: IVec2| cell.x | cell.y << 16;
        let last = i32x8::splat(simd, packed(area.size - 1)).bitcast();
        let weights = i32x8::splat(simd, packed(IVec2::new(1, width))).bitcast();
        Self { simd, min: splat(simd, area.min), last, weights }
    }

    /// The places of eight cells, and which of them are inside the area at all.
    #[inline(always)]
    pub fn places(self, [low, high]: Eight<S>) -> (i32x8<S>, mask32x8<S>) {
        let offsets = pack(self.simd, [low - self.min, high - self.min]);
        let clamped: i32x8<S> = offsets.bitcast::<u16x16<S>>().min(self.last).bitcast();
        (
            self.simd.pairwise_dot_product_i16x16(clamped.bitcast(), self.weights),
            clamped.simd_eq(offsets),
        )
    }
}

/// Panics unless every index is below `length`. One vector pass costs less than a check for each.
#[inline(always)]
fn check_all(indices: &[i32], length: usize) {
    let highest = indices.iter().fold(0, |highest, &index| highest.max(index as u32));
    assert!(indices.is_empty() || (highest as usize) < length);
}

/// Replaces each index with what `table` holds there.
#[inline(always)]
#[expect(unsafe_code, reason = "a bounds check for each agent is a third of this loop")]
pub(crate) fn look_up<T: Copy + Into<i32>>(table: &[T], indices: &mut [[i32; 8]]) {
    check_all(indices.as_flattened(), table.len());
    for eight in indices {
        // Reading all eight before writing any keeps the loads from waiting on the stores.
        let own = *eight;
        for (entry, &index) in eight.iter_mut().zip(&own) {
            // A volatile read is never made into a gather, which many CPUs run far more slowly.
            // SAFETY: every index was checked above, and is read before it is overwritten.
            *entry = unsafe { table.as_ptr().add(index as u32 as usize).read_volatile() }.into();
        }
    }
}

/// Changes what `table` holds at each index, in turn.
#[inline(always)]
#[expect(unsafe_code, reason = "a bounds check for each agent is a third of this loop")]
pub(crate) fn change_at(table: &mut [u8], indices: &[i32], change: impl Fn(u8) -> u8) {
    check_all(indices, table.len());
    for &index in indices {
        // SAFETY: every index was checked above.
        let entry = unsafe { table.get_unchecked_mut(index as u32 as usize) };
        *entry = change(*entry);
    }
}
