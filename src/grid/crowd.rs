//! Clashes and moves for a crowded board, with no branch on any agent.
//!
//! Whether an agent moves is as good as random, and a mispredicted branch costs more than the
//! work that it saves. So these passes treat every agent alike, eight at a time, on a byte for
//! each cell. Each returns `None`, with nothing changed, if the plain system must do the job.

use bevy_ecs::change_detection::Tick;
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask8x32, u8x32};
use glam::IVec2;

use super::kernel::on_backend;
use super::lanes::{self, Eight, Placer};
use super::{Area, Board, Edges, Position, Proposal};
use crate::engine::Backend;

/// A board with more cells than this to an agent is quicker to handle agent by agent.
const MOST_CELLS_PER_AGENT: u64 = 32;

const NONE: IVec2 = Proposal::NONE.0;

/// Whether passes over every cell of a frame pay off for this many agents.
pub(super) fn is_crowded(frame: Area, agents: usize) -> bool {
    lanes::fits(frame) && frame.count() <= MOST_CELLS_PER_AGENT * agents as u64
}

/// Buffers that last from round to round.
#[derive(Default)]
pub struct Crowd {
    /// A byte for each cell of the board's frame, and 32 spare ones.
    bytes: Vec<u8>,
    /// For each eight agents of each table, their places in `bytes`.
    places: Vec<[i32; 8]>,
    packed: Vec<[u8; 4]>,
}

/// One table's columns, as [`Crowd::move_all`] needs them.
pub(super) struct Movers<'a> {
    pub positions: &'a mut [Position],
    pub proposals: &'a [Proposal],
    pub changed: &'a mut [Tick],
}

/// Each agent's cell, and the one that it will end on.
#[inline(always)]
fn journeys<S: Simd>(
    simd: S,
    positions: &[Position],
    proposals: &[Proposal],
    eight: usize,
    filler: IVec2,
) -> (Eight<S>, Eight<S>) {
    let from = lanes::load(simd, positions, eight, filler);
    let [low, high] = lanes::load(simd, proposals, eight, NONE);
    (from, [low.simd_eq(NONE.x).select(from[0], low), high.simd_eq(NONE.x).select(from[1], high)])
}

impl Crowd {
    fn prepare(
        &mut self,
        board: &Board,
        tables: impl Iterator<Item = usize> + Clone,
    ) -> Option<()> {
        let plane = &board.agents.plane;
        let is_open = board.edges() == Edges::GROW && board.obstacles().is_none();
        (is_open && is_crowded(plane.frame(), tables.clone().sum())).then(|| {
            self.bytes.resize(plane.bytes().len() * 8 + 32, 0);
            self.places.resize(tables.map(|agents| agents.div_ceil(8)).sum(), [0; 8]);
        })
    }

    /// Withdraws every proposal onto a cell that is occupied or that another agent proposes.
    pub(super) fn withdraw_clashes(
        &mut self,
        backend: Backend,
        board: &Board,
        tables: &mut [&mut [Proposal]],
    ) -> Option<()> {
        self.prepare(board, tables.iter().map(|table| table.len()))?;
        let (plane, claims, all_places) =
            (&board.agents.plane, &mut self.bytes[..], &mut self.places[..]);
        on_backend!(backend, simd => {
            // Agents that propose nothing claim spare bytes, several so that none waits on another.
            let first_spare = claims.len() as i32 - 32;
            let mut spare = i32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]) + first_spare;
            let placer = Placer::new(simd, plane.frame(), plane.frame().size.x);
            let (mut strays, mut places) = (i32x8::splat(simd, 0), all_places.iter_mut());
            for table in tables.iter().map(|table| &**table) {
                for (eight, places) in (0..table.len().div_ceil(8)).zip(&mut places) {
                    let targets = lanes::load(simd, table, eight, NONE);
                    let (own, inside) = placer.places(targets);
                    let proposed = lanes::pack(simd, [targets[0] ^ NONE.x, targets[1] ^ NONE.x]);
                    strays |= inside.select(i32x8::splat(simd, 0), proposed);
                    inside.select(own, spare).store_slice(places);
                    spare = (spare + 8) & 31 | first_spare;
                }
            }
            strays.simd_eq(0).all_true().then_some(())?;

            // An occupied cell starts as if it had been claimed. Each claim shifts in another bit.
            for (claims, &bits) in claims.as_chunks_mut::<32>().0.iter_mut().zip(plane.bytes().as_chunks().0) {
                let occupied = mask8x32::from_bitmask(simd, u32::from_le_bytes(bits).into());
                occupied.select(u8x32::splat(simd, 1), u8x32::splat(simd, 0)).store_slice(claims);
            }
            lanes::change_at(claims, all_places.as_flattened(), |claims| claims << 1 | 1);

            lanes::look_up(claims, all_places);
            let mut claims = all_places.iter();
            for table in tables.iter_mut().map(|table| &mut **table) {
                for (eight, claims) in (0..table.len().div_ceil(8)).zip(&mut claims) {
                    let is_alone = i32x8::from_slice(simd, claims).simd_eq(1);
                    let targets = lanes::load(simd, table, eight, NONE);
                    lanes::store(table, eight, lanes::choose(simd, is_alone, targets, [lanes::splat(simd, NONE); 2]));
                }
            }
            Some(())
        })
    }

    /// Puts every agent on the cell that it proposes, and returns how many moved.
    pub(super) fn move_all(
        &mut self,
        backend: Backend,
        board: &mut Board,
        tables: &mut [Movers],
        now: Tick,
    ) -> Option<u64> {
        self.prepare(board, tables.iter().map(|table| table.positions.len()))?;
        let plane = &mut board.agents.plane;
        self.packed.resize(plane.bytes().len() / 4, [0; 4]);
        let (frame, taken, places, packed) =
            (plane.frame(), &mut self.bytes[..], &mut self.places[..], &mut self.packed[..]);
        on_backend!(backend, simd => {
            let (placer, mut agents) = (Placer::new(simd, frame, frame.size.x), 0);
            taken.fill(0);
            for table in tables.iter() {
                let (positions, proposals) = (&*table.positions, &table.proposals[..table.positions.len()]);
                let (count, mut all_inside) = (positions.len(), i32x8::splat(simd, 0).simd_eq(0));
                for (eight, places) in (0..count.div_ceil(8)).zip(places.iter_mut()) {
                    let (own, inside) = placer.places(journeys(simd, positions, proposals, eight, frame.min).1);
                    own.store_slice(places);
                    all_inside &= inside;
                }
                all_inside.all_true().then_some(())?;
                lanes::change_at(taken, &places.as_flattened()[..count], |_| 1);
                agents += count;
            }

            let mut cells = 0;
            for (packed, taken) in packed.iter_mut().zip(taken.as_chunks::<32>().0) {
                let bits = u8x32::from_slice(simd, taken).simd_eq(1).to_bitmask() as u32;
                *packed = bits.to_le_bytes();
                cells += bits.count_ones() as usize;
            }
            (cells == agents).then_some(())?;
            plane.bytes_mut().copy_from_slice(packed.as_flattened());

            let mut moved = 0;
            for table in tables {
                let (positions, count) = (&mut *table.positions, table.proposals.len());
                let (positions, proposals, changed) = (&mut positions[..count], table.proposals, &mut table.changed[..count]);
                for eight in 0..count.div_ceil(8) {
                    let (from, to) = journeys(simd, positions, proposals, eight, frame.min);
                    let moves = !lanes::pack(simd, [to[0] - from[0], to[1] - from[1]]).simd_eq(0);
                    lanes::store(positions, eight, to);
                    lanes::stamp(simd, changed, eight, moves, now);
                    moved += u64::from(moves.to_bitmask().count_ones());
                }
            }
            Some(moved)
        })
    }
}
