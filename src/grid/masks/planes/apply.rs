//! Runs a rule of `Masks` on planes, and changes the proposals by its answer.
//!
//! The first rule of a move writes straight to the proposals. A later one writes to buffers, which are
//! then merged in. A rule that withdraws every proposal onto some cells only marks those as barred.

use glam::UVec2;

use super::proposals::Edit;
use super::repeats::{KeptRule, RuleEffect};
use super::state::PlaneState;
use crate::base::Error;
use crate::grid::Board;
use crate::grid::masks::call::{MaskAction, MaskBuffers, MaskCall, find};
use crate::grid::masks::evaluator::PassExtent;
use crate::grid::masks::rule::{BoundRule, InputSource, Ways};

impl PlaneState {
    /// Carries out a call, and leaves in `repeat` what a later round needs to run it again.
    pub(in crate::grid::masks) fn apply(
        &mut self,
        MaskCall { action, rule, kind, backend, chance }: MaskCall,
        board: &mut Board,
        MaskBuffers { evaluator, answers, .. }: &mut MaskBuffers,
        repeat: &mut Option<KeptRule>,
    ) -> Result<(), Error> {
        *repeat = None;
        evaluator.last_job = None;
        let blocks = self.open(board)?;
        let probed = &rule.probe(chance, self.bands.is_first_time());
        let board = &*board;
        let like = board.agents();
        let kind_cells = board.cells_of_kind(kind, "")?;
        if self.is_resolved || self.has_barred {
            self.drop_withdrawn(like, blocks.clone());
            self.is_resolved = false;
        }
        let reads_proposals =
            probed.sources.iter().any(|(source, _)| matches!(source, InputSource::Proposing(_)));
        if reads_proposals || probed.looks_along_lines() {
            self.needs_the_whole_board();
        }
        let is_first = self.proposals.are_none();
        let proposals = &mut self.proposals;
        let bars = !is_first
            && action == MaskAction::WithdrawOnto
            && (std::ptr::eq(kind_cells, like) || proposals.kind == Some(kind));
        let steps = if reads_proposals && !is_first {
            proposals.by_target(like)?
        } else {
            Default::default()
        };
        let proposing = steps.each_ref().map(Option::as_ref);
        let outputs = match (is_first, bars) {
            (true, _) => &mut proposals.steps,
            (_, true) => &mut self.barred,
            _ => &mut *answers,
        };
        let inputs = probed.inputs(kind_cells, |source| find(source, board, proposing))?;
        let (active, limit) = match action {
            MaskAction::Propose | MaskAction::Redirect => {
                (kind_cells.plane.filled(blocks.clone()), Some(&kind_cells.plane))
            }
            MaskAction::Step(_) => {
                return Err(Error::run("the cells have become hexagons in a run"));
            }
            _ if is_first || probed.ways == Ways::None => return Ok(()),
            MaskAction::Withdraw => (proposals.blocks.clone(), Some(&kind_cells.plane)),
            MaskAction::WithdrawOnto => {
                (proposals.blocks.around(1, like.shape(blocks.len())), None)
            }
        };
        let bound = BoundRule { rule, probed, inputs: &inputs, like, backend };
        evaluator.line_up(bound);
        let filled = evaluator.fill(
            bound,
            PassExtent { blocks: blocks.clone(), active: &active, limit },
            outputs,
        );
        drop(inputs);
        if is_first || bars {
            let effect = RuleEffect::of(action, probed, kind, std::ptr::eq(kind_cells, like));
            *repeat =
                KeptRule::new(evaluator.last_job.take(), rule.signature(), effect, self.starts);
        }
        if bars {
            self.has_barred = true;
            self.barred_for_good_by = None;
            return Ok(());
        } else if is_first {
            proposals.blocks = filled;
            proposals.ways = probed.ways;
            proposals.kind = Some(kind);
            return Ok(());
        }

        let edit = match action {
            MaskAction::Propose => Edit::Replace(Some(&kind_cells.plane), answers, probed.ways),
            MaskAction::Redirect | MaskAction::Step(_) => Edit::Replace(None, answers, probed.ways),
            MaskAction::Withdraw => Edit::Drop(&answers[0].cells.plane),
            MaskAction::WithdrawOnto => {
                let barred = &answers[0].cells.plane;
                Edit::DropOnto(
                    self.seams.joined(backend, barred, UVec2::ONE, &active, &mut self.joined),
                    &kind_cells.plane,
                )
            }
        };
        if matches!(action, MaskAction::Propose | MaskAction::Redirect) {
            proposals.blocks.add(&filled);
            proposals.kind = proposals.kind.filter(|&other| other == kind);
        }
        proposals.edit(backend, like, blocks, edit);
        Ok(())
    }
}
