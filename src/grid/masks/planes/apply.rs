//! Runs a rule of `Masks` on planes, and changes the proposals by its answer.
//!
//! The first rule of a move writes straight to the proposals. A later one writes to buffers, which are
//! then merged in. A rule that withdraws every proposal onto some cells only marks those as barred.

use glam::UVec2;

use super::proposals::Edit;
use super::repeats::{Effect, Repeat};
use super::state::PlaneState;
use crate::base::Error;
use crate::grid::Board;
use crate::grid::masks::call::{Action, Buffers, Call, find};
use crate::grid::masks::evaluator::Region;
use crate::grid::masks::rule::{Bound, Source, Ways};

impl PlaneState {
    /// Carries out a call, and leaves in `repeat` what a later round needs to run it again.
    pub(in crate::grid::masks) fn apply(
        &mut self,
        Call { action, rule, kind, backend, chance }: Call,
        board: &mut Board,
        Buffers { evaluator, answers, .. }: &mut Buffers,
        repeat: &mut Option<Repeat>,
    ) -> Result<(), Error> {
        (*repeat, evaluator.last_job) = (None, None);
        let blocks = self.open(board)?;
        let probed = &rule.probe(chance, self.bands.is_first_time());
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
