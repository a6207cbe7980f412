//! The proposals of a move, and the kernels that change those which are there already.

use std::any::TypeId;
use std::ops::Range;

use crate::base::Error;
use crate::engine::Backend;
use crate::grid::masks::evaluator::OutputPlane;
use crate::grid::masks::rule::Ways;
use crate::grid::simd::{Pass, each_way, no_cells, on_backend};
use crate::grid::{Bitboard, BlockSet, Direction, Plane};

/// The proposals of one move. While a board goes through in bands, block 0 is the band's first.
#[derive(Default)]
pub(super) struct Proposals {
    /// For north, south, west and east, the agents that propose that step, each on its own cell.
    pub steps: [OutputPlane; 4],
    /// Which of those hold anything of this move.
    pub ways: Ways,
    /// The blocks that may have a proposal.
    pub blocks: BlockSet,
    /// The kind that they all come from, if there is one.
    pub kind: Option<TypeId>,
}

#[derive(Clone, Copy)]
pub(super) enum Edit<'a> {
    /// Drops the proposals from these cells.
    Drop(&'a Plane),
    /// Drops those of these agents, or else those from the cells of the new steps, and adds
    /// their new steps.
    Replace(Option<&'a Plane>, &'a [OutputPlane; 4], Ways),
    /// Drops those onto the first cells that come from these agents.
    DropOnto(&'a Plane, &'a Plane),
    /// Keeps only those onto these cells.
    KeepOnto(&'a Plane),
}

/// The steps of each direction, if it is among `ways`.
#[inline]
pub(super) fn live(steps: &[OutputPlane; 4], ways: Ways) -> [Option<&Bitboard>; 4] {
    Direction::ALL.map(|way| ways.has(way).then_some(&steps[way as usize].cells))
}

impl Proposals {
    #[inline]
    pub fn are_none(&self) -> bool {
        self.ways == Ways::None
    }

    /// For each direction, the agents that propose the cell which lies that way. On a board that
    /// wraps within two cells, several steps lead there.
    pub fn by_target(&self, like: &Bitboard) -> Result<[Option<Bitboard>; 4], Error> {
        let mut all = <[Option<Bitboard>; 4]>::default();
        let edges = like.edges();
        let target =
            |way: Direction| edges.period().map_or(way.step(), |size| way.step().rem_euclid(size));
        for (step, cells) in Direction::ALL.into_iter().zip(live(&self.steps, self.ways)) {
            let Some(cells) = cells else { continue };
            for way in Direction::ALL.into_iter().filter(|&way| target(way) == target(step)) {
                let earlier = all[way as usize].as_ref();
                all[way as usize] =
                    Some(earlier.map_or_else(|| Ok(cells.clone()), |others| others.union(cells))?);
            }
        }
        Ok(all)
    }

    /// Applies an edit. Its planes of agents are in the frame of `like`, and any other starts at the
    /// first of `blocks`.
    pub fn edit(&mut self, backend: Backend, like: &Bitboard, blocks: Range<usize>, edit: Edit) {
        let active = std::mem::take(&mut self.blocks);
        let pass = Pass::new(like.plane.stride(), blocks.len(), &active);
        let (in_band, on_board) =
            (|plane| pass.reader(plane, 0), |plane| pass.reader(plane, blocks.start));
        let (from, onto, flip) = match edit {
            Edit::Drop(from) => (Some(in_band(from)), None, 0),
            Edit::Replace(from, ..) => (from.map(on_board), None, 0),
            Edit::DropOnto(onto, from) => (Some(on_board(from)), Some(in_band(onto)), 0),
            Edit::KeepOnto(onto) => (None, Some(in_band(onto)), u64::MAX),
        };
        let mut new = [None; 4];
        let old = Direction::ALL.map(|way| self.ways.has(way));
        if let Edit::Replace(_, steps, ways) = edit {
            new = live(steps, ways).map(|cells| Some(in_band(&cells?.plane)));
            self.ways = self.ways.and(ways);
        }
        let mut writers = [None; 4];
        for (way, output) in Direction::ALL.into_iter().zip(&mut self.steps) {
            if self.ways.has(way) {
                writers[way as usize] = Some(pass.writer(output.prepare(like, &active), 0));
            }
        }
        let found = pass.run(&|span| match onto {
            Some(onto) => on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                let mut filled = no_cells(simd);
                let from = match from {
                    Some(from) => from.here(at),
                    None => !filled,
                };
                each_way!(way, step => if let Some(writer) = writers[way] {
                    let cells = writer.here(at) & !(from & (onto.near(at, step.x, step.y) ^ flip));
                    writer.store(at, cells);
                    filled |= cells;
                });
                [filled]
            })),
            None => on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                let (mut added, mut filled) = ([no_cells(simd); 4], no_cells(simd));
                each_way!(way, _step => if let Some(new) = new[way] {
                    added[way] = new.here(at);
                });
                let from = match from {
                    Some(from) => from.here(at),
                    None => added[0] | added[1] | added[2] | added[3],
                };
                each_way!(way, _step => if let Some(writer) = writers[way] {
                    let mut cells = added[way] & from;
                    if old[way] {
                        cells |= writer.here(at) & !from;
                    }
                    writer.store(at, cells);
                    filled |= cells;
                });
                [filled]
            })),
        });
        self.blocks = found.blocks(0);
        for way in Direction::ALL.into_iter().filter(|&way| self.ways.has(way)) {
            self.steps[way as usize].filled.copy_from(&self.blocks);
        }
    }
}
