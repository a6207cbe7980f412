//! Runs a rule or a move on a small board as it was run in an earlier round, while nothing that it
//! was lined up for has changed.

use std::any::TypeId;

use super::state::{KeptMove, MoveCase, PlaneState, clearance_after};
use crate::grid::masks::call::MaskAction;
use crate::grid::masks::kept::{KeptJob, KeptPasses};
use crate::grid::masks::rule::{InputSource, MaskRule, Probed, RuleSignature, Ways};
use crate::grid::{Board, MARGIN};

/// Moves of so many cases are kept, such as one for each herd.
const MOST_MOVES: usize = 8;

/// What a rule does beside writing its planes.
#[derive(Clone, Copy)]
pub(super) struct RuleEffect {
    action: MaskAction,
    ways: Ways,
    kind: TypeId,
    is_for_all: bool,
    reads_only_stripes: bool,
}

impl RuleEffect {
    pub fn of(action: MaskAction, probed: &Probed, kind: TypeId, is_for_all: bool) -> Self {
        let mut sources = probed.sources.iter();
        let reads_only_stripes =
            sources.all(|(source, _)| matches!(source, InputSource::Stripes(_)));
        Self { action, ways: probed.ways, kind, is_for_all, reads_only_stripes }
    }
}

/// A system's last rule, if that made the first proposals of a move or barred cells to them.
pub(crate) struct KeptRule {
    job: KeptJob,
    signature: u64,
    effect: RuleEffect,
    starts: u64,
}

impl KeptRule {
    pub(super) fn new(
        job: Option<KeptJob>,
        signature: Option<RuleSignature>,
        effect: RuleEffect,
        starts: u64,
    ) -> Option<Self> {
        Some(Self { job: job?, signature: signature?.hash, effect, starts })
    }
}

impl PlaneState {
    /// Runs a rule as it was run before, if nothing that it depends on has changed, and says
    /// whether it did.
    #[inline(always)]
    pub(in crate::grid::masks) fn repeat<'a>(
        &mut self,
        KeptRule { job, signature, effect, starts }: &mut KeptRule,
        action: MaskAction,
        rule: &impl MaskRule<'a>,
        board: &mut Board,
    ) -> bool {
        let Some(RuleSignature { hash, order }) = rule.signature() else { return false };
        let has_room = board.agents.plane.known_clearance >= MARGIN || !board.edges().are_endless();
        let is_as_before = hash == *signature
            && action == effect.action
            && *starts == self.starts
            && has_room
            && !self.is_resolved
            && !self.has_barred;
        if action != MaskAction::WithdrawOnto {
            let has_run = is_as_before && self.proposals.are_none() && job.run(rule, order);
            if has_run {
                self.proposals.ways = effect.ways;
                self.proposals.kind = Some(effect.kind);
                self.is_open = true;
            }
            return has_run;
        }
        let bars_all = effect.is_for_all || self.proposals.kind == Some(effect.kind);
        let is_there = self.barred_for_good_by == Some(hash) && job.holds();
        let has_run = is_as_before
            && !self.proposals.are_none()
            && bars_all
            && (is_there || job.run(rule, order));
        if has_run {
            self.has_barred = true;
            self.barred_for_good_by = effect.reads_only_stripes.then_some(hash);
        }
        has_run
    }

    #[inline(always)]
    pub(super) fn case(&self) -> MoveCase {
        MoveCase {
            ways: self.proposals.ways,
            kind: self.proposals.kind,
            has_barred: self.has_barred,
        }
    }

    pub(super) fn keep_move(&mut self, case: MoveCase, passes: KeptPasses) {
        self.kept_moves.retain(|kept| kept.case != case);
        self.kept_moves.truncate(MOST_MOVES - 1);
        self.kept_moves.push(KeptMove { case, passes });
    }

    /// Resolves and moves as in an earlier round, if it can, and returns how many have moved.
    #[inline(always)]
    pub(super) fn repeat_move(&mut self, board: &mut Board) -> Option<u64> {
        let case = self.case();
        let kept = self.kept_moves.iter().find(|kept| kept.case == case && !self.is_resolved)?;
        let (moved, has_reached_the_rim) = kept.passes.run()?;
        self.end_move();
        self.is_open = false;
        let clearance = &mut board.agents.plane.known_clearance;
        *clearance = clearance_after(*clearance, has_reached_the_rim);
        Some(moved)
    }
}
