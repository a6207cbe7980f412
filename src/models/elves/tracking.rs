//! The tracked tier's move: the kernel, and then a new `Position` for each elf that it moved.
//!
//! Each elf looks up its own cell in the planes. That needs no index from cells to entities, has
//! no branch, and splits across threads.

use bevy_ecs::change_detection::{ContiguousMut, Tick};
use bevy_ecs::prelude::*;
use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};
use glam::IVec2;
use rayon::prelude::*;

use super::kernels;
use super::planes::Planes;
use crate::grid::simd::kernel::on_backend;
use crate::grid::simd::lanes::{self, BATCH, LANES, Placer};
use crate::grid::{Area, Board, Moved, Position};

/// Elves to a thread's share of the work. Fewer stay on one thread.
const CHUNK: usize = 1 << 16;

pub(super) fn step_and_follow(
    mut elves: Query<&mut Position>,
    (mut board, planes, mut moved): (ResMut<Board>, Res<Planes>, ResMut<Moved>),
    mut departures: Local<Vec<i32>>,
) -> Result {
    let (backend, board) = (planes.backend, &mut board.agents.plane);
    moved.0 += kernels::step::<true>(backend, planes.flips.blocks(), board.blocks_mut()) / 2;

    // For each eight cells, a byte for those left westwards, then east, north and south.
    let (frame, stayed) = (board.frame(), board.bytes());
    let [north, south, west, east] = planes.proposals.each_ref().map(|plane| plane.bytes());
    departures.resize(stayed.len(), 0);
    let table = &mut departures[..];
    on_backend!(backend, _simd => {
        let count = table.len();
        let (north, south, west, east, stayed) = (&north[..count], &south[..count], &west[..count], &east[..count], &stayed[..count]);
        for at in 0..count {
            let gone = |proposed: &[u8]| proposed[at] & !stayed[at];
            table[at] = i32::from_le_bytes([gone(west), gone(east), gone(north), gone(south)]);
        }
    });

    let departures = &departures[..];
    for positions in elves.contiguous_iter_mut()? {
        let (positions, mut ticks) = ContiguousMut::bypass_change_detection_split(positions);
        let (now, changed) = (ticks.this_run(), ticks.changed_mut());
        let follow = |(positions, changed)| match lanes::fits(frame) {
            true => {
                on_backend!(backend, simd => follow(simd, frame, departures, positions, changed, now))
            }
            false => follow_one_by_one(frame, departures, positions, changed, now),
        };
        if positions.len() <= CHUNK {
            follow((positions, changed));
        } else {
            positions.par_chunks_mut(CHUNK).zip(changed.par_chunks_mut(CHUNK)).for_each(follow);
        }
    }
    Ok(())
}

/// Steps each elf whose cell was left.
fn follow_one_by_one(
    frame: Area,
    departures: &[i32],
    positions: &mut [Position],
    changed: &mut [Tick],
    now: Tick,
) {
    for (position, changed) in positions.iter_mut().zip(changed) {
        let ways = frame
            .index_of(position.0)
            .map_or(0, |place| departures[place / 8] >> (place % 8) & 0x0101_0101);
        if ways != 0 {
            let [west, east, north, south] = ways.to_le_bytes().map(i32::from);
            position.0 += IVec2::new(east - west, south - north);
            *changed = now;
        }
    }
}

/// The same, sixteen elves at a time.
#[inline(always)]
fn follow<S: Simd>(
    simd: S,
    frame: Area,
    departures: &[i32],
    positions: &mut [Position],
    changed: &mut [Tick],
    now: Tick,
) {
    let placer = Placer::new(simd, frame, frame.size.x);
    let (mut entries, mut shifts) = ([[0; LANES]; BATCH], [[0; LANES]; BATCH]);
    for (positions, changed) in
        positions.chunks_mut(LANES * BATCH).zip(changed.chunks_mut(LANES * BATCH))
    {
        let entries = &mut entries[..positions.len().div_ceil(LANES)];
        for (group, (entries, shifts)) in entries.iter_mut().zip(&mut shifts).enumerate() {
            let (places, _) = placer.places(lanes::load(simd, positions, group, frame.min));
            (places >> 3).store_slice(entries);
            (places & 7).store_slice(shifts);
        }
        lanes::look_up(departures, entries);
        for (group, (entries, shifts)) in entries.iter().zip(&shifts).enumerate() {
            let ways = i32x16::from_slice(simd, entries) >> i32x16::from_slice(simd, shifts);
            let (back, forth) = (ways & 0x0001_0001, ways >> 8 & 0x0001_0001);
            let steps: i32x16<S> =
                (forth.bitcast::<i16x32<S>>() - back.bitcast::<i16x32<S>>()).bitcast();
            let ([low, high], from) =
                (lanes::unpack(simd, steps), lanes::load(simd, positions, group, frame.min));
            lanes::store(positions, group, [from[0] + low, from[1] + high]);
            let moves = !steps.simd_eq(0);
            lanes::stamp(simd, changed, group, moves, now);
        }
    }
}
