//! What rules, resolving and moving hand to each other.

use std::any::TypeId;
use std::ops::Range;

use bevy_ecs::prelude::*;

use super::bands::Bands;
use super::edit::{Edit, edit};
use crate::base::Error;
use crate::engine::{Backend, RepeatFlag};
use crate::grid::masks::agents::{Action, Buffers, Call, find};
use crate::grid::masks::evaluator::{Bound, Output, Region};
use crate::grid::masks::rule::Source;
use crate::grid::masks::seams::Seams;
use crate::grid::{Bitboard, BlockSet, Board, Plane};

/// The proposals so far. While a board goes through in bands, block 0 is the band's first.
#[derive(Default)]
pub(super) struct Proposals {
    /// For north, south, west and east, the agents that propose that step, each on its own cell.
    pub steps: [Output; 4],
    /// Which of those hold anything of this round.
    pub is_live: [bool; 4],
    /// The blocks that may have a proposal.
    pub blocks: BlockSet,
    /// The kind that they all come from, if there is one.
    pub kind: Option<TypeId>,
}

impl Proposals {
    #[inline]
    pub fn are_none(&self) -> bool {
        self.is_live == [false; 4]
    }

    #[inline]
    pub fn live(&self) -> [Option<&Bitboard>; 4] {
        let live = |way: usize| self.is_live[way].then_some(&self.steps[way].cells);
        [live(0), live(1), live(2), live(3)]
    }
}

#[derive(Resource)]
pub struct PlaneState {
    pub(super) backend: Backend,
    pub(super) proposals: Proposals,
    /// Whether the board has been made ready for the coming move.
    pub(super) is_open: bool,
    /// Whether `won` holds the cells that the proposals get. It is zero outside `near`.
    pub(super) is_resolved: bool,
    pub(super) won: Output,
    pub(super) near: BlockSet,
    pub(super) seams: Seams,
    /// The cells that are neither obstacles nor past an edge, unless all are.
    pub(super) ground: Option<Plane>,
    /// Whether no agent is of two kinds, those that every agent is of aside.
    pub(super) are_kinds_apart: bool,
    pub(super) bands: Bands,
    /// Buffers: the four planes of steps, `won` and a kind with their seams joined, and a moved kind.
    pub(super) joined: [Plane; 6],
    pub(super) moved_kind: Output,
}

impl PlaneState {
    pub(super) fn new(backend: Backend, repeat: Option<RepeatFlag>) -> Self {
        let (proposals, won, near, seams, joined, moved_kind) = Default::default();
        let (is_open, is_resolved, are_kinds_apart, bands) =
            (false, false, false, Bands::new(repeat));
        Self {
            backend,
            proposals,
            is_open,
            is_resolved,
            won,
            near,
            seams,
            ground: None,
            are_kinds_apart,
            bands,
            joined,
            moved_kind,
        }
    }

    /// To be called after set-up and after a restore.
    pub(super) fn start(&mut self, board: &Board) {
        (self.proposals.is_live, self.is_open, self.is_resolved) = ([false; 4], false, false);
        (self.are_kinds_apart, self.ground) = (board.are_kinds_apart(), None);
    }

    /// Makes room for a move, and returns the blocks of the board that are in hand.
    #[inline]
    pub(super) fn open(&mut self, board: &mut Board) -> Result<Range<usize>, Error> {
        if !self.is_open {
            board.make_room()?;
            self.seams.fit(board.agents());
            let frame = board.agents().plane.frame();
            if self.ground.as_ref().is_none_or(|ground| ground.frame() != frame) {
                self.ground = self.find_ground(board);
            }
            self.bands.begin(board);
            self.is_open = true;
        }
        Ok(self.bands.blocks(board.agents().plane.blocks().len()))
    }

    #[inline]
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

    /// Withdraws the proposals that resolving has turned down.
    pub(super) fn drop_losers(&mut self, like: &Bitboard, blocks: Range<usize>) {
        let won = self.seams.joined(
            self.backend,
            (&self.won.cells.plane, true),
            &self.near,
            &mut self.joined[4],
        );
        edit(self.backend, &mut self.proposals, (like, blocks), Edit::KeepOnto(won));
    }

    pub(in crate::grid::masks) fn apply(
        &mut self,
        Call { action, rule, kind, backend, chance }: Call,
        board: &mut Board,
        Buffers { evaluator, answers, joined, .. }: &mut Buffers,
    ) -> Result<(), Error> {
        let blocks = self.open(board)?;
        let probed = &rule.probe(Some((chance, self.bands.is_first_time())));
        if probed.sources.iter().any(|(source, _)| matches!(source, Source::Proposing(_))) {
            self.needs_the_whole_board();
        }
        let (board, like, own) = (&*board, board.agents(), board.cells_of_kind(kind, "")?);
        if std::mem::take(&mut self.is_resolved) && !self.proposals.are_none() {
            self.drop_losers(like, blocks.clone());
        }
        let proposals = &mut self.proposals;
        let (active, limit) = match action {
            Action::Propose | Action::Redirect => {
                (own.plane.filled(blocks.clone()), Some(&own.plane))
            }
            _ if proposals.are_none() || !probed.is_live[0] => {
                return probed.inputs(own, |source| find(source, board, [None; 4])).map(drop);
            }
            Action::Withdraw => (proposals.blocks.clone(), Some(&own.plane)),
            Action::WithdrawOnto => (proposals.blocks.around(1, like.shape(blocks.len())), None),
        };
        let mut evaluate = |proposing: [Option<&Bitboard>; 4], outputs: &mut [Output]| {
            let inputs = &probed.inputs(own, |source| find(source, board, proposing))?;
            let bound = Bound { rule, probed, inputs, like, backend };
            evaluator.line_up(bound);
            Ok::<_, Error>(evaluator.run(
                bound,
                Region { blocks: blocks.clone(), active: &active, limit },
                outputs,
            ))
        };
        if proposals.are_none() {
            proposals.blocks = evaluate([None; 4], &mut proposals.steps)?;
            (proposals.is_live, proposals.kind) = (probed.is_live, Some(kind));
            return Ok(());
        }

        let filled = evaluate(proposals.live(), answers)?;
        let steps =
            std::array::from_fn(|way| probed.is_live[way].then(|| &answers[way].cells.plane));
        let change = match action {
            Action::Propose => Edit::Replace(Some(&own.plane), steps),
            Action::Redirect => Edit::Replace(None, steps),
            Action::Withdraw => Edit::Drop(&answers[0].cells.plane),
            Action::WithdrawOnto => {
                let barred =
                    self.seams.joined(backend, (&answers[0].cells.plane, true), &active, joined);
                Edit::DropOnto(barred, &own.plane)
            }
        };
        if matches!(action, Action::Propose | Action::Redirect) {
            proposals.blocks.add(&filled);
            proposals.kind = proposals.kind.filter(|&other| other == kind);
        }
        edit(backend, proposals, (like, blocks), change);
        Ok(())
    }
}
