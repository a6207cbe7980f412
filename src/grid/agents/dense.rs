//! Clashes and moves for a crowded board, with no branch on any agent.
//!
//! Whether an agent moves is as good as random, and a mispredicted branch costs more than the
//! work that it saves. So these passes treat every agent alike, sixteen at a time, on a byte for
//! each cell. Each returns `None`, with nothing changed that matters, if the plain system must do the job.

use bevy_ecs::change_detection::Tick;
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, mask8x64, u8x64};
use glam::IVec2;

use super::lanes::{self, BATCH, Group, LANES, Placer};
use crate::base::set_bits;
use crate::engine::{Backend, on_backend};
use crate::grid::{Area, Board, Edges, Position, Proposal};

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
    /// A bit for each: the cells that agents will end on, and the obstacles if there are any.
    packed: Vec<u64>,
    obstacles: Vec<u64>,
}

/// One table's columns, as [`CellBytes::move_all`] needs them.
pub(crate) struct Movers<'a> {
    pub positions: &'a mut [Position],
    pub proposals: &'a [Proposal],
    pub changed: &'a mut [Tick],
}

/// Each agent's cell, and the one that it will end on.
#[inline(always)]
fn starts_and_ends<S: Simd>(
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

/// Withdraws a proposal that is past a wall, and wraps one that goes round. `None` if the board
/// would have to grow.
#[cold]
fn bring_inside(edges: Edges, frame: Area, proposals: &mut [Proposal]) -> Option<()> {
    for proposal in proposals {
        match proposal.target().map(|cell| edges.locate(cell)) {
            Some(Some(cell)) => *proposal = frame.contains(cell).then_some(Proposal(cell))?,
            _ => proposal.withdraw(),
        }
    }
    Some(())
}

/// For the cells on which an agent may stand without the board growing.
#[inline(always)]
fn placer<S: Simd>(simd: S, edges: Edges, frame: Area) -> Placer<S> {
    Placer::new(simd, edges.area().unwrap_or(frame), frame.size.x)
}

impl CellBytes {
    fn prepare(&mut self, board: &Board, agents: usize) -> Option<()> {
        let plane = &board.agents.plane;
        if !is_crowded(plane.frame(), agents) {
            return None;
        }
        self.bytes.resize(plane.bytes().len() * 8 + SPARE, 0);
        self.obstacles.clear();
        if let Some(obstacles) = board.obstacles() {
            self.obstacles.extend_from_slice(obstacles.plane.reframed(plane.frame()).words());
        }
        Some(())
    }

    /// Withdraws every proposal but those of a free cell that nobody else proposes. With `rivals`,
    /// it spares those that may have a rival for a free cell, and lists each by its table and row.
    pub(crate) fn withdraw_clashes(
        &mut self,
        backend: Backend,
        board: &Board,
        vacated: &[IVec2],
        tables: &mut [&mut [Proposal]],
        rivals: Option<&mut Vec<[u32; 2]>>,
    ) -> Option<()> {
        self.prepare(board, tables.iter().map(|table| table.len()).sum())?;
        let plane = &board.agents.plane;
        let claims = &mut self.bytes[..];
        let obstacles = &self.obstacles[..];
        let edges = board.edges();
        let frame = plane.frame();
        on_backend!(backend, simd => {
            mark_taken(simd, plane.words(), obstacles, claims);
            vacated.iter().filter_map(|&cell| frame.index_of(cell)).for_each(|place| claims[place] = TAKEN);
            count_claims(simd, edges, frame, tables, claims)?;
            keep_lone_claims(simd, placer(simd, edges, frame), tables, claims, rivals);
            Some(())
        })
    }

    /// Puts every agent on the cell that it proposes, and returns how many moved.
    pub(crate) fn move_all(
        &mut self,
        backend: Backend,
        board: &mut Board,
        may_share: bool,
        tables: &mut [Movers],
        now: Tick,
    ) -> Option<u64> {
        let agents = tables.iter().map(|table| table.positions.len()).sum();
        self.prepare(board, agents)?;
        let edges = board.edges();
        let plane = &mut board.agents.plane;
        self.packed.resize(plane.words().len(), 0);
        let frame = plane.frame();
        let taken = &mut self.bytes[..];
        let packed = &mut self.packed[..];
        let obstacles = &self.obstacles[..];
        on_backend!(backend, simd => {
            mark_ends(simd, placer(simd, edges, frame), frame, tables, taken)?;
            (pack_cells(simd, taken, packed) == agents || may_share).then_some(())?;
            let hits = packed.iter().zip(obstacles).fold(0, |hits, (one, other)| hits | one & other);
            (hits == 0).then_some(())?;
            plane.bytes_mut().copy_from_slice(bytemuck::cast_slice(packed));
            Some(carry_out(simd, frame, tables, now))
        })
    }
}

/// Only gives each agent the position that it proposes, and returns how many moved.
pub(crate) fn move_unmarked(backend: Backend, tables: &mut [Movers], now: Tick) -> u64 {
    on_backend!(backend, simd => carry_out(simd, Area::default(), tables, now))
}

/// What a cell's byte starts as if it is not free. Each claim then shifts a 1 into it, so a lone
/// claim of a free cell leaves 1, and rival claims leave one less than a power of two.
const TAKEN: u8 = 2;

#[inline(always)]
fn mark_taken<S: Simd>(simd: S, agents: &[u64], obstacles: &[u64], claims: &mut [u8]) {
    for (place, (claims, &word)) in
        claims.as_chunks_mut::<64>().0.iter_mut().zip(agents).enumerate()
    {
        let taken = mask8x64::from_bitmask(simd, word | obstacles.get(place).unwrap_or(&0));
        taken.select(u8x64::splat(simd, TAKEN), u8x64::splat(simd, 0)).store_slice(claims);
    }
}

#[inline(always)]
fn count_claims<S: Simd>(
    simd: S,
    edges: Edges,
    frame: Area,
    tables: &mut [&mut [Proposal]],
    claims: &mut [u8],
) -> Option<()> {
    // Agents that propose nothing claim spare bytes, several so that none waits on another.
    let mut spare = i32x16::from_fn(simd, |lane| (claims.len() - SPARE + lane) as i32);
    let placer = placer(simd, edges, frame);
    let mut places = [[0; LANES]; BATCH];
    for batch in tables.iter_mut().flat_map(|table| table.chunks_mut(LANES * BATCH)) {
        let (places, mut group) = (&mut places[..batch.len().div_ceil(LANES)], 0);
        while let Some(places) = places.get_mut(group) {
            let targets = lanes::load(simd, batch, group, NONE);
            let (claimed, inside) = placer.places(targets);
            let proposed = lanes::pack(simd, [targets[0] ^ NONE.x, targets[1] ^ NONE.x]);
            if !(inside | proposed.simd_eq(0)).all_true() {
                bring_inside(edges, frame, batch.chunks_mut(LANES).nth(group)?)?;
                continue;
            }
            inside.select(claimed, spare).store_slice(places);
            (spare, group) = (spare ^ LANES as i32, group + 1);
        }
        for group in &*places {
            for &place in group {
                let claims = &mut claims[place as u32 as usize];
                *claims = *claims << 1 | 1;
            }
        }
    }
    Some(())
}

#[inline(always)]
fn keep_lone_claims<S: Simd>(
    simd: S,
    placer: Placer<S>,
    tables: &mut [&mut [Proposal]],
    claims: &[u8],
    mut rivals: Option<&mut Vec<[u32; 2]>>,
) {
    let mut places = [[0; LANES]; BATCH];
    for (table, proposals) in (0..).zip(tables) {
        for (first, batch) in (0..).step_by(LANES * BATCH).zip(proposals.chunks_mut(LANES * BATCH))
        {
            let places = &mut places[..batch.len().div_ceil(LANES)];
            for (group, places) in places.iter_mut().enumerate() {
                // What an agent with no proposal finds makes no difference.
                placer.places(lanes::load(simd, batch, group, NONE)).0.store_slice(places);
            }
            lanes::look_up(claims, places);
            for (group, claims) in places.iter().enumerate() {
                let (claims, targets) =
                    (i32x16::from_slice(simd, claims), lanes::load(simd, batch, group, NONE));
                let mut is_kept = claims.simd_eq(1);
                if let Some(rivals) = &mut rivals {
                    let has_rival =
                        (claims & (claims + 1)).simd_eq(0) & !is_kept & placer.places(targets).1;
                    for lane in set_bits(has_rival.to_bitmask()) {
                        rivals.push([table, (first + group * LANES + lane) as u32]);
                    }
                    is_kept |= has_rival;
                }
                lanes::store(
                    batch,
                    group,
                    lanes::choose(simd, is_kept, targets, [lanes::splat(simd, NONE); 2]),
                );
            }
        }
    }
}

/// Leaves 1 on each cell that an agent will end on, if all are in the frame.
#[inline(always)]
fn mark_ends<S: Simd>(
    simd: S,
    placer: Placer<S>,
    frame: Area,
    tables: &[Movers],
    taken: &mut [u8],
) -> Option<()> {
    let mut places = [[0; LANES]; BATCH];
    let mut all_inside = i32x16::splat(simd, 0).simd_eq(0);
    taken.fill(0);
    for Movers { positions, proposals, .. } in tables {
        for (positions, proposals) in
            positions.chunks(LANES * BATCH).zip(proposals.chunks(LANES * BATCH))
        {
            for (group, places) in places[..positions.len().div_ceil(LANES)].iter_mut().enumerate()
            {
                let (ends, inside) =
                    placer.places(starts_and_ends(simd, positions, proposals, group, frame.min).1);
                ends.store_slice(places);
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
fn pack_cells<S: Simd>(simd: S, taken: &[u8], packed: &mut [u64]) -> usize {
    let mut cells = 0;
    for (packed, taken) in packed.iter_mut().zip(taken.as_chunks::<64>().0) {
        *packed = u8x64::from_slice(simd, taken).simd_eq(1).to_bitmask();
        cells += packed.count_ones() as usize;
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
            let (from, to) = starts_and_ends(simd, positions, proposals, group, frame.min);
            let moves = !lanes::pack(simd, [to[0] - from[0], to[1] - from[1]]).simd_eq(0);
            lanes::store(positions, group, to);
            lanes::stamp(simd, changed, group, moves, now);
            moved += u64::from(moves.to_bitmask().count_ones());
        }
    }
    moved
}
