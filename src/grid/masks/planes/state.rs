//! What rules, resolving and moving hand to each other.

use std::any::TypeId;
use std::ops::Range;

use bevy_ecs::prelude::*;
use glam::UVec2;

use super::bands::Bands;
use super::proposals::{Edit, Proposals};
use crate::base::Error;
use crate::engine::{Backend, Signal};
use crate::grid::masks::evaluator::OutputPlane;
use crate::grid::masks::kept::KeptPasses;
use crate::grid::masks::rule::Ways;
use crate::grid::masks::seams::Seams;
use crate::grid::{Bitboard, BlockSet, Board, FEW_BLOCKS, MARGIN, Plane};

#[derive(Resource)]
pub struct PlaneState {
    pub(super) backend: Backend,
    pub(super) bands: Bands,
    /// The signal that has the systems for entities take over.
    pub(super) fallback: Signal,
    /// Whether the proposals have been handed to the entities for good.
    pub(super) is_given_up: bool,
    /// A buffer for the cells of the agents that have withdrawn one by one.
    pub(super) withdrawn: Plane,
    /// Whether the board has been made ready for the coming move.
    pub(super) is_open: bool,
    pub(super) proposals: Proposals,
    /// Whether all proposals onto `barred` have been withdrawn, though they are still there.
    /// Resolving turns them down at next to no cost.
    pub(super) has_barred: bool,
    /// The cells onto which proposals are withdrawn. Only the first of the four is used.
    pub(super) barred: [OutputPlane; 4],
    /// The hash of the rule that wrote `barred`, if that read nothing but stripes.
    pub(super) barred_for_good_by: Option<u64>,
    /// Whether `won` holds the cells that the proposals get. It is zero outside `near`.
    pub(super) is_resolved: bool,
    pub(super) won: OutputPlane,
    pub(super) near: BlockSet,
    pub(super) seams: Seams,
    /// The cells that are neither obstacles nor past an edge, unless all are.
    pub(super) ground: Option<Plane>,
    /// On a small board that grows, the margin of its frame.
    pub(super) rim: Option<Plane>,
    pub(super) kept_moves: Vec<KeptMove>,
    /// How often [`start`](Self::start) has been called. Nothing that was kept outlasts a call.
    pub(super) starts: u64,
    /// Whether no agent is of two kinds, those that every agent is of aside.
    pub(super) are_kinds_apart: bool,
    /// A buffer for a plane with its seams joined.
    pub(super) joined: Plane,
    pub(super) of_a_kind: KindBuffers,
}

/// Buffers for moving the cells of one kind.
#[derive(Default)]
pub(super) struct KindBuffers {
    pub proposals: Proposals,
    /// The cells that those proposals win.
    pub entered: OutputPlane,
    /// A plane that stays empty.
    pub nobody: Plane,
}

/// All that decides which passes a move makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct MoveCase {
    pub ways: Ways,
    pub kind: Option<TypeId>,
    pub has_barred: bool,
}

pub(super) struct KeptMove {
    pub case: MoveCase,
    pub passes: KeptPasses,
}

/// How many empty rings a frame is sure to have after a move.
#[inline(always)]
pub(super) fn clearance_after(before: u32, has_reached_the_rim: bool) -> u32 {
    before.saturating_sub(u32::from(has_reached_the_rim || before > MARGIN))
}

impl PlaneState {
    pub(super) fn new(backend: Backend, repeat: Option<Signal>, fallback: Signal) -> Self {
        Self {
            backend,
            bands: Bands::new(repeat),
            fallback,
            is_given_up: false,
            withdrawn: Plane::default(),
            is_open: false,
            proposals: Proposals::default(),
            has_barred: false,
            barred: Default::default(),
            is_resolved: false,
            won: OutputPlane::default(),
            near: BlockSet::default(),
            seams: Seams::default(),
            barred_for_good_by: None,
            ground: None,
            rim: None,
            kept_moves: Vec::new(),
            starts: 0,
            are_kinds_apart: false,
            joined: Plane::default(),
            of_a_kind: KindBuffers::default(),
        }
    }

    /// Forgets all that was kept, after set-up or a restore.
    pub(super) fn start(&mut self, board: &Board) {
        if self.seams.edges != board.edges() {
            self.proposals = Proposals::default();
            self.won = OutputPlane::default();
            self.seams.fit(board.agents());
        }
        self.end_move();
        self.kept_moves.clear();
        self.starts += 1;
        self.is_open = false;
        self.are_kinds_apart = board.are_kinds_apart();
        self.ground = None;
    }

    #[inline]
    pub(super) fn end_move(&mut self) {
        self.proposals.ways = Ways::None;
        self.has_barred = false;
        self.is_resolved = false;
    }

    /// Makes room for a move, and returns the blocks of the board that are in hand.
    #[inline(always)]
    pub(super) fn open(&mut self, board: &mut Board) -> Result<Range<usize>, Error> {
        if !self.is_open {
            board.make_room()?;
            let frame = board.agents().plane.frame();
            let is_all_ground = board.obstacles().is_none() && self.seams.inside.is_none();
            if !is_all_ground && self.ground.as_ref().is_none_or(|ground| ground.frame() != frame) {
                self.ground = self.find_ground(board);
            }
            let is_rimmed =
                board.edges().are_endless() && board.agents().plane.block_count() <= FEW_BLOCKS;
            if self.rim.as_ref().map(Plane::frame) != is_rimmed.then_some(frame) {
                self.rim = is_rimmed.then(|| Plane::rim(frame, MARGIN as usize));
            }
            self.bands.begin(board);
            self.is_open = true;
        }
        Ok(self.bands.blocks(board.agents().plane.block_count()))
    }

    #[cold]
    fn find_ground(&self, board: &Board) -> Option<Plane> {
        let Some(obstacles) = board.obstacles() else { return self.seams.inside.clone() };
        let mut ground = obstacles.plane.reframed(board.agents().plane.frame());
        ground.bytes_mut().iter_mut().for_each(|byte| *byte = !*byte);
        if let Some(inside) = &self.seams.inside {
            ground
                .bytes_mut()
                .iter_mut()
                .zip(inside.bytes())
                .for_each(|(byte, inside)| *byte &= inside);
        }
        Some(ground)
    }

    /// Gives up on bands, since a system looks at more than the band in hand.
    pub(in crate::grid::masks) fn needs_the_whole_board(&mut self) {
        self.bands.give_up();
    }

    /// Takes out the proposals that resolving has turned down, or else those onto barred cells.
    pub(super) fn drop_withdrawn(&mut self, like: &Bitboard, blocks: Range<usize>) {
        let has_barred = std::mem::take(&mut self.has_barred);
        if self.proposals.are_none() || !(self.is_resolved || has_barred) {
            return;
        }
        let targets = if self.is_resolved { &self.won } else { &self.barred[0] };
        let near = self.proposals.blocks.around(1, like.shape(blocks.len()));
        let targets = self.seams.joined(
            self.backend,
            &targets.cells.plane,
            UVec2::ONE,
            &near,
            &mut self.joined,
        );
        let edit = if self.is_resolved {
            Edit::KeepOnto(targets)
        } else {
            Edit::DropOnto(targets, &like.plane)
        };
        self.proposals.edit(self.backend, like, blocks, edit);
    }
}
