//! Finds each entity's step in four planes, sixteen entities at a time.
//!
//! Each entity looks up its own cell. That needs no index from cells to entities, has no branch,
//! and splits across threads.

use bevy_ecs::change_detection::Tick;
use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};
use glam::IVec2;
use rayon::prelude::*;

use crate::engine::Backend;
use crate::grid::agents::lanes::{self, BATCH, LANES, Placer};
use crate::grid::simd::on_backend;
use crate::grid::{Area, Plane, Position, Proposal};

/// Entities to a thread's share of the work. Fewer stay on one thread.
const CHUNK: usize = 1 << 16;

/// For each eight cells, a byte for those that step west, then east, north and south.
#[derive(Clone, Copy)]
pub(super) struct StepTable<'a> {
    backend: Backend,
    frame: Area,
    entries: &'a [i32],
}

impl<'a> StepTable<'a> {
    /// Interleaves the planes of north, south, west and east. They have the frame of `like`, which
    /// must be small enough for a [`Placer`].
    pub fn new(
        backend: Backend,
        like: &Plane,
        planes: [Option<&Plane>; 4],
        buffer: &'a mut Vec<i32>,
    ) -> Self {
        buffer.resize(like.bytes().len(), 0);
        let entries = &mut buffer[..];
        let [north, south, west, east] = planes.map(|plane| plane.unwrap_or(like).bytes());
        let [n, s, w, e] = planes.map(|plane| if plane.is_some() { 0xff } else { 0 });
        let live = i32::from_le_bytes([w, e, n, s]);
        on_backend!(backend, _simd => {
            let count = entries.len();
            let (north, south, west, east) = (&north[..count], &south[..count], &west[..count], &east[..count]);
            for at in 0..count {
                entries[at] = i32::from_le_bytes([west[at], east[at], north[at], south[at]]) & live;
            }
        });
        Self { backend, frame: like.frame(), entries: buffer }
    }

    /// The steps of a batch of entities, each packed into one lane.
    #[inline(always)]
    fn look_up<'b, S: Simd>(
        self,
        simd: S,
        positions: &[Position],
        batch: &'b mut Batch,
    ) -> &'b [[i32; LANES]] {
        let placer = Placer::new(simd, self.frame, self.frame.size.x);
        let Batch { steps, shifts } = batch;
        let steps = &mut steps[..positions.len().div_ceil(LANES)];
        for (group, (entries, shifts)) in steps.iter_mut().zip(&mut *shifts).enumerate() {
            let (places, _) = placer.places(lanes::load(simd, positions, group, self.frame.min));
            (places >> 3).store_slice(entries);
            (places & 7).store_slice(shifts);
        }
        lanes::look_up(self.entries, steps);
        for (entries, shifts) in steps.iter_mut().zip(&*shifts) {
            let ways = i32x16::from_slice(simd, entries) >> i32x16::from_slice(simd, shifts);
            let (back, forth) = (ways & 0x0001_0001, ways >> 8 & 0x0001_0001);
            let packed = forth.bitcast::<i16x32<S>>() - back.bitcast::<i16x32<S>>();
            packed.bitcast::<i32x16<S>>().store_slice(entries);
        }
        steps
    }
}

/// Room for looking up one batch after another.
#[derive(Default)]
struct Batch {
    steps: [[i32; LANES]; BATCH],
    /// Which of the eight cells of its entry each entity is on.
    shifts: [[i32; LANES]; BATCH],
}

/// Has each entity propose its step, or nothing.
pub(super) fn propose(table: StepTable, positions: &[Position], proposals: &mut [Proposal]) {
    let part = |(positions, proposals): (&[Position], &mut [Proposal])| {
        on_backend!(table.backend, simd => {
            let (mut batch, none) = (Batch::default(), [lanes::splat(simd, Proposal::NONE.0); 2]);
            for (positions, proposals) in positions.chunks(LANES * BATCH).zip(proposals.chunks_mut(LANES * BATCH)) {
                let steps = table.look_up(simd, positions, &mut batch);
                for (group, steps) in steps.iter().enumerate() {
                    let (from, steps) = (lanes::load(simd, positions, group, IVec2::ZERO), i32x16::from_slice(simd, steps));
                    let [low, high] = lanes::unpack(simd, steps);
                    let to = lanes::choose(simd, steps.simd_eq(0), none, [from[0] + low, from[1] + high]);
                    lanes::store(proposals, group, to);
                }
            }
        })
    };
    if positions.len() <= CHUNK {
        part((positions, proposals));
    } else {
        positions.par_chunks(CHUNK).zip(proposals.par_chunks_mut(CHUNK)).for_each(part);
    }
}

/// Moves each entity by its step, round a board that wraps at `period`, and marks it as changed.
pub(super) fn follow(
    table: StepTable,
    period: Option<IVec2>,
    positions: &mut [Position],
    changed: &mut [Tick],
    now: Tick,
) {
    let part = |(positions, changed): (&mut [Position], &mut [Tick])| {
        on_backend!(table.backend, simd => {
            let mut batch = Batch::default();
            for (positions, changed) in positions.chunks_mut(LANES * BATCH).zip(changed.chunks_mut(LANES * BATCH)) {
                let steps = table.look_up(simd, positions, &mut batch);
                for (group, steps) in steps.iter().enumerate() {
                    let (mut cells, steps) = (lanes::load(simd, positions, group, IVec2::ZERO), i32x16::from_slice(simd, steps));
                    let offsets = lanes::unpack(simd, steps);
                    for half in 0..2 {
                        cells[half] += offsets[half];
                        if let Some(period) = period {
                            let (period, moved) = (lanes::splat(simd, period), cells[half]);
                            cells[half] = moved.simd_lt(0).select(moved + period, moved.simd_eq(period).select(moved - period, moved));
                        }
                    }
                    lanes::store(positions, group, cells);
                    lanes::stamp(simd, changed, group, !steps.simd_eq(0), now);
                }
            }
        })
    };
    if positions.len() <= CHUNK {
        part((positions, changed));
    } else {
        positions.par_chunks_mut(CHUNK).zip(changed.par_chunks_mut(CHUNK)).for_each(part);
    }
}
