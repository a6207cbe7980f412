//! The slots within a radius, in id order.
//!
//! Which agents are near, and in what order, is as good as random. So eight are tested at once and
//! packed together with no branch, and each is then ranked by counting the lower ids.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x16, u8x32, u32x8};
use glam::DVec2;

use super::Points;
use super::bins::{Block, LANES};
use crate::base;

/// More ids than this are sorted, since counting takes time in the square of their number.
const MOST_COUNTED: usize = 256;
const RANKED_AT_ONCE: usize = 32;

/// More blocks than this do not fit a second-level cache.
const CACHED_BLOCKS: usize = 1024;

/// For each set of lanes, their numbers in order.
static PACKED: [[u32; LANES]; 256] = {
    let (mut table, mut set) = ([[0; LANES]; 256], 0);
    while set < 256 {
        let (mut left, mut place) = (set, 0);
        while left != 0 {
            table[set][place] = left.trailing_zeros();
            (left, place) = (left & (left - 1), place + 1);
        }
        set += 1;
    }
    table
};

/// Room to work in, which only grows.
#[derive(Default)]
pub(super) struct Buffers {
    blocks: Vec<u32>,
    slots: Vec<u32>,
    /// The slots' ids, with the top bit flipped so that they compare as signed numbers.
    ids: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Circle {
    pub centre: DVec2,
    pub radius: f64,
    /// A slot to leave out, or `u32::MAX`.
    pub left_out: u32,
}

#[inline(always)]
fn make_room(buffer: &mut Vec<u32>, length: usize) {
    if buffer.len() < length {
        buffer.resize(2 * length, 0);
    }
}

/// The bins along one axis that reach from `low` to `high`. Those from `count` on are to be wrapped.
#[inline(always)]
fn span([low, high]: [f64; 2], count: u32, folds: u32, wraps: bool) -> std::ops::Range<u32> {
    let (count, last) = (f64::from(count), f64::from(count * folds - 1));
    // The margins are far wider than any rounding error.
    let (mut low, mut high) = ((low - 1e-4).floor(), (high + 1e-4).floor());
    if !wraps {
        (low, high) = (low.max(0.0).min(last), high.min(last).max(0.0));
    }
    if high - low + 1.0 >= count {
        return 0..count as u32;
    }
    let first = if folds > 1 {
        low.rem_euclid(count)
    } else if low < 0.0 {
        low + count
    } else {
        low
    };
    first as u32..(first + (high - low)) as u32 + 1
}

/// Prefetches all of a block but its entities.
#[inline(always)]
fn prefetch(block: &Block) {
    (0..5).for_each(|line| base::prefetch(std::ptr::from_ref(block).wrapping_byte_add(64 * line)));
}

impl Points {
    #[inline(always)]
    fn list_blocks<'a>(
        &self,
        Circle { centre, radius, .. }: Circle,
        list: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let (across, wraps, mut count) = (self.across, self.region.wraps(), 0);
        let (low, high) = ((centre - radius) * self.scale, (centre + radius) * self.scale);
        let columns = span([low.x, high.x], across.x, self.folds, wraps);
        for row in span([low.y, high.y], across.y, self.folds, wraps) {
            let row = if row >= across.y { row - across.y } else { row };
            for column in columns.clone() {
                let column = if column >= across.x { column - across.x } else { column };
                let bin = &self.bins[(row * across.x + column) as usize];
                make_room(list, count + LANES + bin.later.len());
                list[count..count + LANES].copy_from_slice(&bin.first);
                if !bin.later.is_empty() {
                    list[count + LANES..][..bin.later.len()].copy_from_slice(&bin.later);
                }
                count += bin.block_count();
            }
        }
        &list[..count]
    }

    /// Puts the slots at the start of `found`, and returns their number.
    #[inline(always)]
    pub(super) fn gather<S: Simd>(
        &self,
        simd: S,
        circle: Circle,
        buffers: &mut Buffers,
        found: &mut Vec<u32>,
    ) -> usize {
        let (list, blocks) = (self.list_blocks(circle, &mut buffers.blocks), &self.blocks.all[..]);
        if blocks.len() > CACHED_BLOCKS {
            for &block in list {
                prefetch(&blocks[block as usize]);
            }
        }
        make_room(&mut buffers.slots, LANES * list.len() + RANKED_AT_ONCE);
        make_room(&mut buffers.ids, LANES * list.len() + RANKED_AT_ONCE);
        let (slots, ids, mut count) = (&mut buffers.slots[..], &mut buffers.ids[..], 0);
        let (Circle { centre, radius, left_out }, period) = (circle, 2.0 * self.region.longest_way);
        let (width, height) = (f64x8::splat(simd, period.x), f64x8::splat(simd, period.y));
        for &number in list {
            let block = &blocks[number as usize];
            let x = (f64x8::from_slice(simd, &block.x) - centre.x).abs();
            let y = (f64x8::from_slice(simd, &block.y) - centre.y).abs();
            let (x, y) = (x.min(width - x), y.min(height - y));
            let near = (x * x + y * y).simd_le(radius * radius).to_bitmask() as u8;
            let near =
                near & !(u8::from(number == left_out / LANES as u32) << (left_out % LANES as u32));
            let lanes = u32x8::from_slice(simd, &PACKED[usize::from(near)]);
            let bytes: u8x32<S> = (lanes * 0x0404_0404 + 0x0302_0100).bitcast();
            (lanes + number * LANES as u32).store_slice(&mut slots[count..count + LANES]);
            (u32x8::from_slice(simd, &block.ids).swizzle_dyn(bytes) ^ 1 << 31)
                .store_slice(&mut ids[count..count + LANES]);
            count += near.count_ones() as usize;
        }
        make_room(found, count);
        if count > MOST_COUNTED {
            found[..count].copy_from_slice(&slots[..count]);
            found[..count].sort_unstable_by_key(|&slot| self.blocks.get(slot).id);
        } else {
            put_in_order(simd, &slots[..count], bytemuck::cast_slice_mut(ids), found);
        }
        count
    }
}

#[inline(always)]
fn put_in_order<S: Simd>(simd: S, slots: &[u32], ids: &mut [i32], sorted: &mut [u32]) {
    let (count, mut first) = (slots.len(), 0);
    ids[count..count + LANES].fill(i32::MAX);
    while first < count {
        let (one, other) = ids[first..first + RANKED_AT_ONCE].split_at(RANKED_AT_ONCE / 2);
        let batch = [i32x16::from_slice(simd, one), i32x16::from_slice(simd, other)];
        let mut ranks = [i32x16::splat(simd, 0); 2];
        for group in ids[..count.next_multiple_of(LANES)].as_chunks::<LANES>().0 {
            for &id in group {
                // A lane that is true holds -1.
                ranks[0] -= batch[0].simd_gt(id).to_vector();
                ranks[1] -= batch[1].simd_gt(id).to_vector();
            }
        }
        let ranks: [[i32; 16]; 2] = [ranks[0].into(), ranks[1].into()];
        for (&rank, &slot) in ranks.as_flattened().iter().zip(&slots[first..]) {
            sorted[rank as usize] = slot;
        }
        first += RANKED_AT_ONCE;
    }
}
