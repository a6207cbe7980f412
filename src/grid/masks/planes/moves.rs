//! The systems that resolve and move on planes.

use std::ops::Range;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;

use super::kernels::{Barriers, MovePasses};
use super::proposals::{Edit, live};
use super::state::{KindBuffers, PlaneState, clearance_after};
use crate::base::Error;
use crate::engine::{Buffer, Query};
use crate::grid::agents::dense::is_crowded;
use crate::grid::masks::kept::KeptPasses;
use crate::grid::masks::rule::Ways;
use crate::grid::masks::step_table::{self, StepTable};
use crate::grid::simd::{Findings, Pass};
use crate::grid::{
    BlockSet, Board, CellIndex, Direction, FEW_BLOCKS, Moved, Plane, Position, Summary,
    cannot_stand,
};

pub(super) fn resolve(mut board: ResMut<Board>, mut state: ResMut<PlaneState>) -> Result {
    let board = board.bypass_change_detection();
    let blocks = state.open(board)?;
    state.resolve(board, blocks, None);
    Ok(())
}

/// Carries out the proposals. With `RESOLVES`, it first does the work of [`resolve`].
pub(super) fn step<const RESOLVES: bool>(
    mut board: ResMut<Board>,
    mut state: ResMut<PlaneState>,
    mut moved: ResMut<Moved>,
) -> Result {
    let board = &mut *board;
    let state = &mut *state;
    moved.0 += match RESOLVES {
        true => state.repeat_move(board).map_or_else(|| state.resolve_and_move(board), Ok)?,
        false => {
            let (blocks, stayed) = state.settle_arrivals(board)?;
            state.move_all(board, blocks, None) - stayed
        }
    };
    Ok(())
}

/// Carries out the proposals, and gives each agent that has moved its new `Position`.
pub(super) fn step_and_follow(
    mut agents: Query<&mut Position>,
    mut board: ResMut<Board>,
    mut state: ResMut<PlaneState>,
    mut moved: ResMut<Moved>,
    mut index: ResMut<CellIndex>,
    mut buffer: Buffer<Vec<i32>>,
) -> Result {
    index.forget();
    let (blocks, stayed) = state.settle_arrivals(&mut board)?;
    if !state.proposals.are_none() {
        state.drop_withdrawn(board.agents(), blocks.clone());
        let like = &board.agents().plane;
        let edges = board.edges();
        let steps = live(&state.proposals.steps, state.proposals.ways);
        if is_crowded(like.frame(), agents.count()) {
            let planes = steps.map(|cells| Some(&cells?.plane));
            let table = StepTable::new(state.backend, like, planes, &mut buffer);
            for positions in agents.in_any_order_mut().contiguous_iter_mut()? {
                let (positions, mut ticks) =
                    ContiguousMut::bypass_change_detection_split(positions);
                let now = ticks.this_run();
                step_table::follow(table, edges.period(), positions, ticks.changed_mut(), now);
            }
        } else {
            for mut position in agents.in_any_order_mut() {
                let from = position.0;
                let is_taken = |way: &Direction| {
                    steps[*way as usize].is_some_and(|cells| cells.contains(from))
                };
                if let Some(to) = Direction::ALL
                    .into_iter()
                    .find(is_taken)
                    .and_then(|way| edges.locate(from + way.step()))
                {
                    position.0 = to;
                }
            }
        }
    }
    moved.0 += state.move_all(&mut board, blocks, None) - stayed;
    Ok(())
}

/// Brings the summary that a plane had up to date with a pass. `watched` says which of the sets that
/// the pass watched is this plane.
#[inline(always)]
fn summarize(
    plane: &mut Plane,
    before: Option<Summary>,
    active: &BlockSet,
    found: &Findings,
    watched: usize,
) {
    if let Some(Summary { mut filled, .. }) = before {
        found.update(watched, active, &mut filled, 0);
        plane.set_summary(Summary::new(filled));
    }
}

impl PlaneState {
    /// Resolves and moves, and returns how many have moved. On a small board it keeps the passes.
    #[inline(never)]
    fn resolve_and_move(&mut self, board: &mut Board) -> Result<u64, Error> {
        let blocks = self.open(board)?;
        let kind = self.proposals.kind.filter(|_| self.are_kinds_apart);
        let mut with_cells = board.kinds.iter().filter(|known| known.cells.is_some());
        let is_one_pass =
            with_cells.clone().next().is_none() || with_cells.any(|known| Some(known.kind) == kind);
        let can_be_kept = is_one_pass
            && blocks.len() <= FEW_BLOCKS
            && !self.is_resolved
            && !self.proposals.are_none();
        let case = self.case();
        let mut passes = can_be_kept.then(KeptPasses::default);
        self.resolve(board, blocks.clone(), passes.as_mut());
        let moved = self.move_all(board, blocks, passes.as_mut());
        if let Some(passes) = passes {
            self.keep_move(case, passes);
        }
        Ok(moved)
    }

    fn resolve(&mut self, board: &Board, blocks: Range<usize>, kept: Option<&mut KeptPasses>) {
        if std::mem::replace(&mut self.is_resolved, true) || self.proposals.are_none() {
            return;
        }
        let backend = self.backend;
        let agents = board.agents();
        self.near = self.proposals.blocks.around(1, agents.shape(blocks.len()));
        let pass = Pass::new(agents.plane.stride(), blocks.len(), &self.near);
        let barriers = Barriers {
            taken: pass.reader(&agents.plane, blocks.start),
            barred: self.has_barred.then(|| pass.reader(&self.barred[0].cells.plane, 0)),
            ground: self.ground.as_ref().map(|ground| pass.reader(ground, blocks.start)),
        };
        let won = self.won.prepare(agents, &self.near);
        MovePasses { backend, pass, seams: &self.seams, kept }.resolve(
            &mut self.proposals,
            barriers,
            won,
        );
        self.won.filled.copy_from(&self.near);
    }

    /// Makes `won` the cells that agents are about to enter. Returns the blocks in hand, and how many
    /// step right round the board to where they stand.
    #[inline(always)]
    fn settle_arrivals(&mut self, board: &mut Board) -> Result<(Range<usize>, u64), Error> {
        let blocks = self.open(board)?;
        let mut stayed = 0;
        if !self.is_resolved && !self.proposals.are_none() {
            self.drop_withdrawn(board.agents(), blocks.clone());
            self.resolve(board, blocks.clone(), None);
            let steps = live(&self.proposals.steps, self.proposals.ways).into_iter().flatten();
            if steps.map(|cells| cells.count()).sum::<usize>() != self.won.cells.count() {
                stayed = self.arrive_one_by_one(board)?;
            }
        }
        Ok((blocks, stayed))
    }

    /// With nothing resolved, every proposal is carried out: all leave, and then all arrive.
    fn arrive_one_by_one(&mut self, board: &Board) -> Result<u64, Error> {
        let steps = live(&self.proposals.steps, self.proposals.ways);
        let won = &mut self.won.cells;
        let is_left = |cell| steps.into_iter().flatten().any(|cells| cells.contains(cell));
        let mut stayed = 0;
        won.clear();
        for (way, cells) in Direction::ALL.into_iter().zip(steps) {
            for target in
                cells.into_iter().flat_map(|cells| cells.cells()).map(|cell| cell + way.step())
            {
                let cell = board.ground(target).ok_or_else(|| cannot_stand(target, false))?;
                if !won.insert(cell)? || (board.agents().contains(cell) && !is_left(cell)) {
                    return Err(cannot_stand(cell, true));
                }
                stayed += u64::from(cell == target - way.step());
            }
        }
        Ok(stayed)
    }

    /// Moves the agents and their kinds, and returns how many have moved.
    fn move_all(
        &mut self,
        board: &mut Board,
        blocks: Range<usize>,
        kept: Option<&mut KeptPasses>,
    ) -> u64 {
        let is_idle = self.proposals.are_none() || self.bands.has_given_up();
        let clearance = board.agents.plane.known_clearance;
        let mut moved = 0;
        let mut has_reached_the_rim = false;
        if !is_idle {
            self.bands.keep_the_middle(&mut self.near);
            let pass = Pass::new(board.agents.plane.stride(), blocks.len(), &self.near);
            let mut step = MovePasses { backend: self.backend, pass, seams: &self.seams, kept };
            let rim = self.rim.as_ref().map(|rim| pass.reader(rim, 0));
            let has_kinds = board.kinds.iter().any(|kind| kind.cells.is_some());
            let kind = self.proposals.kind.filter(|_| self.are_kinds_apart);
            let sole = board.kinds.iter_mut().find(|known| Some(known.kind) == kind);
            let mut sole = sole.and_then(|known| Some(&mut known.cells.as_mut()?.plane));
            let before = sole.as_mut().and_then(|cells| cells.take_summary());
            let found = self.bands.shift(&mut board.agents.plane, &self.near, |agents| {
                let planes = (
                    pass.writer(agents, blocks.start),
                    sole.as_mut().map(|cells| pass.writer(cells, 0)),
                );
                step.carry_out(&self.proposals, &mut self.won.cells.plane, planes, rim)
            });
            moved = found.count;
            has_reached_the_rim = found.has_reached_the_rim;
            match sole {
                Some(cells) => summarize(cells, before, &self.near, &found, 1),
                None if has_kinds => self.move_each_kind(board, blocks),
                None => {}
            }
        }
        self.end_move();
        self.is_open = self.bands.advance();
        board.agents.plane.known_clearance = match self.is_open {
            true => clearance,
            false => clearance_after(clearance, has_reached_the_rim),
        };
        moved
    }

    /// Each kind makes the move again with its own proposals, on the cells that were won as ground.
    #[inline(never)]
    fn move_each_kind(&mut self, board: &mut Board, blocks: Range<usize>) {
        let Self { backend, proposals, won, near, seams, of_a_kind, .. } = self;
        let KindBuffers { proposals: its_proposals, entered, nobody } = of_a_kind;
        let pass = Pass::new(board.agents.plane.stride(), blocks.len(), near);
        let mut step = MovePasses { backend: *backend, pass, seams, kept: None };
        for cells in board.kinds.iter_mut().filter_map(|kind| kind.cells.as_mut()) {
            (its_proposals.ways, its_proposals.blocks) = (Ways::None, proposals.blocks.clone());
            its_proposals.edit(
                *backend,
                cells,
                blocks.clone(),
                Edit::Replace(Some(&cells.plane), &proposals.steps, proposals.ways),
            );
            nobody.fit(cells.plane.frame());
            let (taken, ground) = (pass.reader(nobody, 0), Some(pass.reader(&won.cells.plane, 0)));
            step.resolve(
                its_proposals,
                Barriers { taken, barred: None, ground },
                entered.prepare(cells, near),
            );
            entered.filled.copy_from(near);
            let before = cells.plane.take_summary();
            let found = step.carry_out(
                its_proposals,
                &mut entered.cells.plane,
                (pass.writer(&mut cells.plane, 0), None),
                None,
            );
            summarize(&mut cells.plane, before, near, &found, 0);
        }
    }
}
