//! The kernel that changes proposals which are there already.

use std::ops::Range;

use super::state::Proposals;
use crate::engine::Backend;
use crate::grid::simd::{Pass, no_cells, on_backend};
use crate::grid::{Bitboard, Direction, Plane};

#[derive(Clone, Copy)]
pub(super) enum Edit<'a> {
    /// Drops the proposals from these cells.
    Drop(&'a Plane),
    /// Drops those of these agents, or else those from the cells of the new steps, and adds those.
    Replace(Option<&'a Plane>, [Option<&'a Plane>; 4]),
    /// Drops those onto the first cells that come from these agents.
    DropOnto(&'a Plane, &'a Plane),
    /// Keeps only those onto these cells.
    KeepOnto(&'a Plane),
}

/// Planes of agents are in the frame of `like`. Any other starts at the first of `blocks`.
pub(super) fn edit(
    backend: Backend,
    proposals: &mut Proposals,
    (like, blocks): (&Bitboard, Range<usize>),
    edit: Edit,
) {
    let active = proposals.blocks.clone();
    let (pass, was_live) =
        (Pass::new(like.plane.stride(), blocks.len(), &active), proposals.is_live);
    let (in_band, on_board) =
        (|plane| pass.reader(plane, 0), |plane| pass.reader(plane, blocks.start));
    let (from, new, onto, flip) = match edit {
        Edit::Drop(from) => (Some(in_band(from)), [None; 4], None, 0),
        Edit::Replace(from, new) => {
            (from.map(on_board), new.map(|plane| plane.map(in_band)), None, 0)
        }
        Edit::DropOnto(onto, from) => (Some(on_board(from)), [None; 4], Some(in_band(onto)), 0),
        Edit::KeepOnto(onto) => (None, [None; 4], Some(in_band(onto)), u64::MAX),
    };
    let mut writers = [None; 4];
    for (way, output) in proposals.steps.iter_mut().enumerate() {
        proposals.is_live[way] |= new[way].is_some();
        if proposals.is_live[way] {
            writers[way] = Some(pass.writer(output.prepare(like, &active), 0));
        }
    }
    let found = pass.run(&|span| match onto {
        Some(onto) => on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
            let (none, mut filled) = (no_cells(simd), no_cells(simd));
            let from = match from {
                Some(from) => from.here(at),
                None => !none,
            };
            each_way!(way, step => if let Some(writer) = writers[way] {
                let cells = writer.here(at) & !(from & (onto.near(at, step.x, step.y) ^ flip));
                writer.store(at, cells);
                filled |= cells;
            });
            [filled, none]
        })),
        None => on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
            let (none, mut added, mut filled) = (no_cells(simd), [no_cells(simd); 4], no_cells(simd));
            each_way!(way, _step => if let Some(new) = new[way] {
                added[way] = new.here(at);
            });
            let dropped = match from {
                Some(from) => from.here(at),
                None => added[0] | added[1] | added[2] | added[3],
            };
            each_way!(way, _step => if let Some(writer) = writers[way] {
                let cells = if was_live[way] { writer.here(at) & !dropped | added[way] } else { added[way] };
                writer.store(at, cells);
                filled |= cells;
            });
            [filled, none]
        })),
    });
    proposals.blocks = found.filled();
    for (output, _) in
        proposals.steps.iter_mut().zip(proposals.is_live).filter(|&(_, is_live)| is_live)
    {
        output.filled.copy_from(&proposals.blocks);
    }
}

/// Repeats `$body` for each direction's number and step, so that both are constants in it.
macro_rules! each_way {
    ($way:ident, $step:ident => $body:expr) => {
        each_way!($way, $step => $body; 0 1 2 3)
    };
    ($way:ident, $step:ident => $body:expr; $($number:literal)*) => {
        $({
            let ($way, $step) = ($number, const { Direction::ALL[$number].step() });
            $body
        })*
    };
}
pub(super) use each_way;
