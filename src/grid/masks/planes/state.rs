//! What rules, resolving and moving hand to each other.

use std::ops::Range;

use bevy_ecs::prelude::*;
use glam::UVec2;

use super::bands::Bands;
use super::proposals::{Edit, Proposals};
use super::repeats::{Effect, KeptMove, Repeat};
use crate::base::Error;
use crate::engine::{Backend, Signal};
use crate::grid::masks::agents::{Action, Buffers, Call, find};
use crate::grid::masks::evaluator::{Bound, Output, Region};
use crate::grid::masks::rule::{Source, Ways};
use crate::grid::masks::seams::Seams;
use crate::grid::{Bitboard, BlockSet, Board, FEW_BLOCKS, MARGIN, Plane};

#[derive(Resource)]
pub struct PlaneState {
    pub(super) backend: Backend,
    pub(super) bands: Bands,
    /// Has the plain systems take over.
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
    /// Only the first of these is used.
    pub(super) barred: [Output; 4],
    /// The gist of the rule that wrote it, if that read nothing but stripes.
    pub(super) barred_for_good_by: Option<u64>,
    /// Whether `won` holds the cells that the proposals get. It is zero outside `near`.
    pub(super) is_resolved: bool,
    pub(super) won: Output,
    pub(super) near: BlockSet,
    pub(super) seams: Seams,
    /// The cells that are neither obstacles nor past an edge, unless all are.
    pub(super) ground: Option<Plane>,
    /// On a small board that grows, the margin of its frame.
    pub(super) rim: Option<Plane>,
    pub(super) kept_moves: Vec<KeptMove>,
    /// How often it has been started, after which nothing that was kept holds.
    pub(super) starts: u64,
    /// Whether no agent is of two kinds, those that every agent is of aside.
    pub(super) are_kinds_apart: bool,
    /// Buffers: a plane with its seams joined, and one kind's proposals, what they win, and no cells.
    joined: Plane,
    pub(super) of_a_kind: (Proposals, Output, Plane),
}

impl PlaneState {
    pub(super) fn new(backend: Backend, repeat: Option<Signal>, fallback: Signal) -> Self {
        let (proposals, barred, won, near, seams, joined, of_a_kind) = Default::default();
        Self {
            backend,
            bands: Bands::new(repeat),
            fallback,
            is_given_up: false,
            withdrawn: Plane::default(),
            is_open: false,
            proposals,
            has_barred: false,
            barred,
            is_resolved: false,
            won,
            near,
            seams,
            barred_for_good_by: None,
            ground: None,
            rim: None,
            kept_moves: Vec::new(),
            starts: 0,
            are_kinds_apart: false,
            joined,
            of_a_kind,
        }
    }

    /// To be called after set-up and after a restore.
    pub(super) fn start(&mut self, board: &Board) {
        if self.seams.edges != board.edges() {
            (self.proposals, self.won) = Default::default();
            self.seams.fit(board.agents());
        }
        self.end_move();
        self.kept_moves.clear();
        self.starts += 1;
        (self.is_open, self.are_kinds_apart, self.ground) = (false, board.are_kinds_apart(), None);
    }

    #[inline]
    pub(super) fn end_move(&mut self) {
        (self.proposals.ways, self.has_barred, self.is_resolved) = (Ways::None, false, false);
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

    /// To be called when a system looks at more than the band in hand.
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
            (&targets.cells.plane, UVec2::ONE),
            &near,
            &mut self.joined,
        );
        let edit = if self.is_resolved {
            Edit::KeepOnto(targets)
        } else {
            Edit::DropOnto(targets, &like.plane)
        };
        self.proposals.edit(self.backend, (like, blocks), edit);
    }

    pub(in crate::grid::masks) fn apply(
        &mut self,
        Call { action, rule, kind, backend, chance }: Call,
        board: &mut Board,
        Buffers { evaluator, answers, repeat, .. }: &mut Buffers,
    ) -> Result<(), Error> {
        (*repeat, evaluator.last_job) = (None, None);
        let blocks = self.open(board)?;
        let probed = &rule.probe(Some((chance, self.bands.is_first_time())));
        let (board, like, own) = (&*board, board.agents(), board.cells_of_kind(kind, "")?);
        if self.is_resolved || self.has_barred {
            self.drop_withdrawn(like, blocks.clone());
            self.is_resolved = false;
        }
        let reads_proposals =
            probed.sources.iter().any(|(source, _)| matches!(source, Source::Proposing(_)));
        if reads_proposals || probed.looks_along_lines() {
            self.needs_the_whole_board();
        }
        let (is_first, proposals) = (self.proposals.are_none(), &mut self.proposals);
        let bars = !is_first
            && action == Action::WithdrawOnto
            && (std::ptr::eq(own, like) || proposals.kind == Some(kind));
        let steps = if reads_proposals && !is_first {
            proposals.by_target(like)?
        } else {
            Default::default()
        };
        let proposing = steps.each_ref().map(Option::as_ref);
        // The first rule of a move writes straight to the proposals.
        let outputs = match (is_first, bars) {
            (true, _) => &mut proposals.steps,
            (_, true) => &mut self.barred,
            _ => &mut *answers,
        };
        let inputs = probed.inputs(own, |source| find(source, board, proposing))?;
        let (active, limit) = match action {
            Action::Propose | Action::Redirect => {
                (own.plane.filled(blocks.clone()), Some(&own.plane))
            }
            Action::Step(_) => return Err(Error::run("the cells have become hexagons in a run")),
            _ if is_first || probed.ways == Ways::None => return Ok(()),
            Action::Withdraw => (proposals.blocks.clone(), Some(&own.plane)),
            Action::WithdrawOnto => (proposals.blocks.around(1, like.shape(blocks.len())), None),
        };
        let bound = Bound { rule, probed, inputs: &inputs, like, backend };
        evaluator.line_up(bound);
        let filled = evaluator.fill(
            bound,
            Region { blocks: blocks.clone(), active: &active, limit },
            outputs,
        );
        drop(inputs);
        if is_first || bars {
            let effect = Effect::of(action, probed, kind, std::ptr::eq(own, like));
            *repeat = Repeat::new(evaluator.last_job.take(), rule.gist(), effect, self.starts);
        }
        if bars {
            (self.has_barred, self.barred_for_good_by) = (true, None);
            return Ok(());
        } else if is_first {
            (proposals.blocks, proposals.ways, proposals.kind) = (filled, probed.ways, Some(kind));
            return Ok(());
        }

        let edit = match action {
            Action::Propose => Edit::Replace(Some(&own.plane), answers, probed.ways),
            Action::Redirect | Action::Step(_) => Edit::Replace(None, answers, probed.ways),
            Action::Withdraw => Edit::Drop(&answers[0].cells.plane),
            Action::WithdrawOnto => {
                let barred = (&answers[0].cells.plane, UVec2::ONE);
                Edit::DropOnto(
                    self.seams.joined(backend, barred, &active, &mut self.joined),
                    &own.plane,
                )
            }
        };
        if matches!(action, Action::Propose | Action::Redirect) {
            proposals.blocks.add(&filled);
            proposals.kind = proposals.kind.filter(|&other| other == kind);
        }
        proposals.edit(backend, (like, blocks), edit);
        Ok(())
    }
}
