//! Clashes and moves for a crowded board, with no branch on any agent.
//!
//! Whether an agent moves is as good as random, and a mispredicted branch costs more than the
//! work that it saves. So these passes treat every agent alike, sixteen at a time, on a byte for
//! each cell. Each returns `None`, with nothing changed, if the plain system must do the job.

use bevy_ecs::change_detection::Tick;
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, mask8x32, u8x32};
use glam::IVec2;

use super::lanes::{self, BATCH, Group, LANES, Placer};
use super::on_backend;
use crate::engine::Backend;
use crate::grid::{Area, Board, Edges, Plane, Position, Proposal};

/// A board with more cells than this to an agent is quicker to handle agent by agent.
const MOST_CELLS_PER_AGENT: u64 = 32;

const SPARE: usize = 2 * LANES;

const NONE: IVec2 = Proposal::NONE.0;

/// Whether passes over every cell of a frame pay off for this many agents.
pub(crate) fn is_crowded(frame: Area, agents: usize) -> bool {
    lanes::fits(frame) && frame.count() <= MOST_CELLS_PER_AGENT * agents as u64
}

/// Buffers that last from round to round.
#[derive(Default)]
pub struct CellBytes {
    /// A byte for each cell of the board's frame, and some spare ones.
    bytes: Vec<u8>,
    packed: Vec<[u8; 4]>,
}

/// One table's columns, as [`CellBytes::move_all`] needs them.
pub(crate) struct Movers<'a> {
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
    group: usize,
    filler: IVec2,
) -> (Group<S>, Group<S>) {
    let from = lanes::load(simd, positions, group, filler);
    let [low, high] = lanes::load(simd, proposals, group, NONE);
    (from, [low.simd_eq(NONE.x).select(from[0], low), high.simd_eq(NONE.x).select(from[1], high)])
}

impl CellBytes {
    fn prepare(&mut self, board: &Board, agents: usize) -> Option<()> {
        let plane = &board.agents.plane;
        let is_open = board.edges() == Edges::GROW && board.obstacles().is_none();
        (is_open && is_crowded(plane.frame(), agents))
            .then(|| self.bytes.resize(plane.bytes().len() * 8 + SPARE, 0))
    }

    /// Withdraws every proposal onto a cell that is occupied or that another agent proposes.
    pub(crate) fn withdraw_clashes(
        &mut self,
        backend: Backend,
        board: &Board,
        tables: &mut [&mut [Proposal]],
    ) -> Option<()> {
        self.prepare(board, tables.iter().map(|table| table.len()).sum())?;
        let (plane, claims) = (&board.agents.plane, &mut self.bytes[..]);
        on_backend!(backend, simd => {
            count_claims(simd, plane, tables, claims)?;
            keep_lone_claims(simd, plane.frame(), tables, claims);
            Some(())
        })
    }

    /// Puts every agent on the cell that it proposes, and returns how many moved.
    pub(crate) fn move_all(
        &mut self,
        backend: Backend,
        board: &mut Board,
        tables: &mut [Movers],
        now: Tick,
    ) -> Option<u64> {
        let agents = tables.iter().map(|table| table.positions.len()).sum();
        self.prepare(board, agents)?;
        let plane = &mut board.agents.plane;
        self.packed.resize(plane.bytes().len() / 4, [0; 4]);
        let (frame, taken, packed) = (plane.frame(), &mut self.bytes[..], &mut self.packed[..]);
        on_backend!(backend, simd => {
            mark_ends(simd, frame, tables, taken)?;
            (pack_cells(simd, taken, packed) == agents).then_some(())?;
            plane.bytes_mut().copy_from_slice(packed.as_flattened());
            Some(carry_out(simd, frame, tables, now))
        })
    }
}

/// Leaves 1 on each free cell that one agent claims, and more on any other that is claimed.
#[inline(always)]
fn count_claims<S: Simd>(
    simd: S,
    plane: &Plane,
    tables: &[&mut [Proposal]],
    claims: &mut [u8],
) -> Option<()> {
    // An occupied cell starts as if it had been claimed. Each claim shifts in another bit.
    for (claims, &bits) in
        claims.as_chunks_mut::<32>().0.iter_mut().zip(plane.bytes().as_chunks().0)
    {
        let occupied = mask8x32::from_bitmask(simd, u32::from_le_bytes(bits).into());
        occupied.select(u8x32::splat(simd, 1), u8x32::splat(simd, 0)).store_slice(claims);
    }
    // Agents that propose nothing claim spare bytes, several so that none waits on another.
    let mut spare = i32x16::from_fn(simd, |lane| (claims.len() - SPARE + lane) as i32);
    let placer = Placer::new(simd, plane.frame(), plane.frame().size.x);
    let (mut strays, mut places) = (i32x16::splat(simd, 0), [[0; LANES]; BATCH]);
    for batch in tables.iter().flat_map(|table| table.chunks(LANES * BATCH)) {
        let places = &mut places[..batch.len().div_ceil(LANES)];
        for (group, places) in places.iter_mut().enumerate() {
            let targets = lanes::load(simd, batch, group, NONE);
            let (own, inside) = placer.places(targets);
            let proposed = lanes::pack(simd, [targets[0] ^ NONE.x, targets[1] ^ NONE.x]);
            strays |= inside.select(i32x16::splat(simd, 0), proposed);
            inside.select(own, spare).store_slice(places);
            spare ^= LANES as i32;
        }
        for group in &*places {
            for &place in group {
                let claims = &mut claims[place as u32 as usize];
                *claims = *claims << 1 | 1;
            }
        }
    }
    strays.simd_eq(0).all_true().then_some(())
}

#[inline(always)]
fn keep_lone_claims<S: Simd>(simd: S, frame: Area, tables: &mut [&mut [Proposal]], claims: &[u8]) {
    let (placer, mut places) = (Placer::new(simd, frame, frame.size.x), [[0; LANES]; BATCH]);
    for batch in tables.iter_mut().flat_map(|table| table.chunks_mut(LANES * BATCH)) {
        let places = &mut places[..batch.len().div_ceil(LANES)];
        for (group, places) in places.iter_mut().enumerate() {
            // What an agent with no proposal finds makes no difference.
            placer.places(lanes::load(simd, batch, group, NONE)).0.store_slice(places);
        }
        lanes::look_up(claims, places);
        for (group, claims) in places.iter().enumerate() {
            let is_alone = i32x16::from_slice(simd, claims).simd_eq(1);
            let (targets, none) = (lanes::load(simd, batch, group, NONE), lanes::splat(simd, NONE));
            lanes::store(batch, group, lanes::choose(simd, is_alone, targets, [none; 2]));
        }
    }
}

/// Leaves 1 on each cell that an agent will end on, if all are in the frame.
#[inline(always)]
fn mark_ends<S: Simd>(simd: S, frame: Area, tables: &[Movers], taken: &mut [u8]) -> Option<()> {
    let (placer, mut places) = (Placer::new(simd, frame, frame.size.x), [[0; LANES]; BATCH]);
    let mut all_inside = i32x16::splat(simd, 0).simd_eq(0);
    taken.fill(0);
    for Movers { positions, proposals, .. } in tables {
        for (positions, proposals) in
            positions.chunks(LANES * BATCH).zip(proposals.chunks(LANES * BATCH))
        {
            for (group, places) in places[..positions.len().div_ceil(LANES)].iter_mut().enumerate()
            {
                let (own, inside) =
                    placer.places(journeys(simd, positions, proposals, group, frame.min).1);
                own.store_slice(places);
                all_inside &= inside;
            }
            let (groups, rest) = places.as_flattened()[..positions.len()].as_chunks::<LANES>();
            for group in groups {
                for &place in group {
                    taken[place as u32 as usize] = 1;
                }
            }
            rest.iter().for_each(|&place| taken[place as usize] = 1);
        }
    }
    all_inside.all_true().then_some(())
}

/// Turns bytes into bits, and returns how many are set.
#[inline(always)]
fn pack_cells<S: Simd>(simd: S, taken: &[u8], packed: &mut [[u8; 4]]) -> usize {
    let mut cells = 0;
    for (packed, taken) in packed.iter_mut().zip(taken.as_chunks::<32>().0) {
        let bits = u8x32::from_slice(simd, taken).simd_eq(1).to_bitmask() as u32;
        *packed = bits.to_le_bytes();
        cells += bits.count_ones() as usize;
    }
    cells
}

#[inline(always)]
fn carry_out<S: Simd>(simd: S, frame: Area, tables: &mut [Movers], now: Tick) -> u64 {
    let mut moved = 0;
    for Movers { positions, proposals, changed } in tables {
        let count = proposals.len();
        let (positions, proposals, changed) =
            (&mut positions[..count], *proposals, &mut changed[..count]);
        for group in 0..count.div_ceil(LANES) {
            let (from, to) = journeys(simd, positions, proposals, group, frame.min);
            let moves = !lanes::pack(simd, [to[0] - from[0], to[1] - from[1]]).simd_eq(0);
            lanes::store(positions, group, to);
            lanes::stamp(simd, changed, group, moves, now);
            moved += u64::from(moves.to_bitmask().count_ones());
        }
    }
    moved
}
