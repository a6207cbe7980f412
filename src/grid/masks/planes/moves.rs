//! Resolving and moving on planes, under `Clash::Withdraw`.
//!
//! A cell is won if it is free ground and exactly one proposal points at it. An agent leaves its
//! cell if its proposal points at one that is won:
//!
//! ```text
//! agents  south   north   won     after
//!  # #     # #     . .     . .     # .      Two agents want the left middle cell, so neither
//!  . .     . .     . .     . #     . #      moves. One wants the right middle cell, and does.
//!  # .     . .     # .     . .     # .
//! ```

use std::ops::Range;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use fearless_simd::prelude::*;

use super::edit::each_way;
use super::state::PlaneState;
use crate::base::Error;
use crate::engine::Backend;
use crate::grid::masks::step_table::{self, StepTable};
use crate::grid::simd::{
    At, Findings, Pass, Reader, Register, copy_blocks, is_crowded, no_cells, on_backend,
};
use crate::grid::{BlockSet, Board, Direction, Moved, Plane, Position, Summary, cannot_stand};

pub(super) fn resolve(mut board: ResMut<Board>, mut state: ResMut<PlaneState>) -> Result {
    let board = board.bypass_change_detection();
    let blocks = state.open(board)?;
    state.resolve(board, blocks);
    Ok(())
}

pub(super) fn step(
    mut board: ResMut<Board>,
    mut state: ResMut<PlaneState>,
    mut moved: ResMut<Moved>,
) -> Result {
    let blocks = state.settle_arrivals(&mut board)?;
    moved.0 += state.move_all(&mut board, blocks);
    Ok(())
}

/// The same, and then a new `Position` for each agent that has moved.
pub(super) fn step_and_follow(
    mut agents: Query<&mut Position>,
    (mut board, mut state, mut moved): (ResMut<Board>, ResMut<PlaneState>, ResMut<Moved>),
    mut buffer: Local<Vec<i32>>,
) -> Result {
    let blocks = state.settle_arrivals(&mut board)?;
    if !state.proposals.are_none() {
        state.drop_losers(board.agents(), blocks.clone());
        let (like, edges, steps) = (&board.agents().plane, board.edges(), state.proposals.live());
        if is_crowded(like.frame(), agents.count()) {
            let planes = steps.map(|cells| Some(&cells?.plane));
            let table = StepTable::new(state.backend, like, planes, &mut buffer);
            for positions in agents.contiguous_iter_mut()? {
                let (positions, mut ticks) =
                    ContiguousMut::bypass_change_detection_split(positions);
                let now = ticks.this_run();
                step_table::follow(table, edges.period(), positions, (ticks.changed_mut(), now));
            }
        } else {
            for mut position in &mut agents {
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
    moved.0 += state.move_all(&mut board, blocks);
    Ok(())
}

/// The planes of a move, with the seams of `won_near` joined.
#[derive(Clone, Copy)]
struct Move<'a> {
    steps: [Option<Reader<'a>>; 4],
    won: Reader<'a>,
    won_near: Reader<'a>,
}

impl Move<'_> {
    #[inline(always)]
    fn left<S: Simd>(self, at: At<S>) -> Register<S> {
        let mut left = no_cells(at.simd);
        each_way!(way, step => if let Some(steps) = self.steps[way] {
            left |= steps.here(at) & self.won_near.near(at, step.x, step.y);
        });
        left
    }

    /// Moves the cells of a plane that has every mover, and counts them.
    fn shift(self, backend: Backend, pass: Pass, cells: &mut Plane, first: usize) -> Findings {
        let cells = pass.writer(cells, first);
        pass.run(&|span| {
            on_backend!(backend, simd => {
                let mut counts = no_cells(simd);
                let mut found = span.each(simd, #[inline(always)] |at| {
                    let won = self.won.here(at);
                    let after = cells.here(at) & !self.left(at) | won;
                    cells.store(at, after);
                    counts += won.count_ones();
                    [after, no_cells(simd)]
                });
                found.count = counts.reduce_sum();
                found
            })
        })
    }
}

/// Has `change` move the `active` blocks of a plane by a step, and keeps what is known of it true.
#[inline]
fn change_by_a_step(
    plane: &mut Plane,
    active: &BlockSet,
    change: impl FnOnce(&mut Plane) -> Findings,
) {
    let summary = plane.take_summary();
    let found = change(plane);
    if let Some(Summary { mut filled, .. }) = summary {
        found.update(active, &mut filled, 0);
        plane.set_summary(Summary::new(filled));
    }
}

impl PlaneState {
    fn resolve(&mut self, board: &Board, blocks: Range<usize>) {
        if std::mem::replace(&mut self.is_resolved, true) || self.proposals.are_none() {
            return;
        }
        let (backend, agents) = (self.backend, board.agents());
        self.near = self.proposals.blocks.around(1, agents.shape(blocks.len()));
        let pass = Pass::new(agents.plane.stride(), blocks.len(), &self.near);
        let mut steps = [None; 4];
        for (way, (cells, copy)) in
            self.proposals.live().into_iter().zip(&mut self.joined).enumerate()
        {
            let joined = cells.map(|cells| {
                self.seams.joined(backend, (&cells.plane, way >= 2), &self.near, copy)
            });
            steps[way] = joined.map(|plane| pass.reader(plane, 0));
        }
        let ground = self.ground.as_ref().map(|ground| pass.reader(ground, blocks.start));
        let (taken, won) = (
            pass.reader(&agents.plane, blocks.start),
            pass.writer(self.won.prepare(agents, &self.near), 0),
        );
        pass.run(&|span| {
            on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                let (mut claimed, mut barred) = (no_cells(simd), taken.here(at));
                each_way!(way, step => if let Some(steps) = steps[way] {
                    let claims = steps.near(at, -step.x, -step.y);
                    barred |= claimed & claims;
                    claimed |= claims;
                });
                if let Some(ground) = ground {
                    claimed &= ground.here(at);
                }
                won.store(at, claimed & !barred);
                [no_cells(simd); 2]
            }))
        });
        self.won.filled.copy_from(&self.near);
    }

    /// Makes `won` the cells that agents are about to enter, and returns the blocks in hand.
    #[inline]
    fn settle_arrivals(&mut self, board: &mut Board) -> Result<Range<usize>, Error> {
        let blocks = self.open(board)?;
        if !self.is_resolved && !self.proposals.are_none() {
            self.resolve(board, blocks.clone());
            let proposed: usize =
                self.proposals.live().into_iter().flatten().map(|cells| cells.count()).sum();
            if proposed != self.won.cells.count() {
                self.arrive_one_by_one(board)?;
            }
        }
        Ok(blocks)
    }

    /// With nothing resolved, every proposal is carried out: all leave, and then all arrive.
    fn arrive_one_by_one(&mut self, board: &Board) -> Result<(), Error> {
        let (steps, won) = (self.proposals.live(), &mut self.won.cells);
        let is_left = |cell| steps.into_iter().flatten().any(|cells| cells.contains(cell));
        won.clear();
        for (way, cells) in Direction::ALL.into_iter().zip(steps) {
            for target in
                cells.into_iter().flat_map(|cells| cells.cells()).map(|cell| cell + way.step())
            {
                let cell = board.ground(target).ok_or_else(|| cannot_stand(target, false))?;
                if !won.insert(cell)? || (board.agents().contains(cell) && !is_left(cell)) {
                    return Err(cannot_stand(cell, true));
                }
            }
        }
        Ok(())
    }

    /// Moves the agents and their kinds, and returns how many have moved.
    fn move_all(&mut self, board: &mut Board, blocks: Range<usize>) -> u64 {
        let is_idle = self.proposals.are_none() || self.bands.has_given_up();
        let (clearance, mut moved) = (board.agents.plane.known_clearance, 0);
        if !is_idle {
            self.bands.keep_the_middle(&mut self.near);
            let Self { backend, proposals, won, near, seams, joined, moved_kind, bands, .. } = self;
            let (backend, [steps @ .., won_copy, kind_copy]) = (*backend, joined);
            let pass = Pass::new(board.agents.plane.stride(), blocks.len(), near);
            let (live, won) = (proposals.live(), &won.cells.plane);
            let is_across = live[2].is_some() || live[3].is_some();
            let mut readers = [None; 4];
            for (reader, cells) in readers.iter_mut().zip(live) {
                *reader = cells.map(|cells| pass.reader(&cells.plane, 0));
            }
            let planes = Move {
                steps: readers,
                won: pass.reader(won, 0),
                won_near: pass.reader(seams.joined(backend, (won, is_across), near, won_copy), 0),
            };
            moved = bands.shift(&mut board.agents.plane, near, |cells| {
                planes.shift(backend, pass, cells, blocks.start)
            });

            let has_cells =
                |kind| board.kinds.iter().any(|own| own.kind == kind && own.cells.is_some());
            let sole = proposals.kind.filter(|&kind| self.are_kinds_apart && has_cells(kind));
            for (kind, cells) in
                board.kinds.iter_mut().filter_map(|own| Some((own.kind, own.cells.as_mut()?)))
            {
                if sole == Some(kind) {
                    change_by_a_step(&mut cells.plane, near, |cells| {
                        planes.shift(backend, pass, cells, 0)
                    });
                } else if sole.is_none() {
                    let joined = |way: usize| {
                        live[way]
                            .map(|cells| if seams.wraps() { &steps[way] } else { &cells.plane })
                    };
                    let arrivals = [0, 1, 2, 3].map(|way| Some(pass.reader(joined(way)?, 0)));
                    let before = pass.reader(
                        seams.joined(backend, (&cells.plane, is_across), near, kind_copy),
                        0,
                    );
                    let (own, after) = (
                        pass.reader(&cells.plane, 0),
                        pass.writer(moved_kind.prepare(cells, near), 0),
                    );
                    pass.run(&|span| {
                        on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                            let mut entered = no_cells(simd);
                            each_way!(way, step => if let Some(steps) = arrivals[way] {
                                entered |= steps.near(at, -step.x, -step.y) & before.near(at, -step.x, -step.y);
                            });
                            after.store(at, own.here(at) & !planes.left(at) | entered & planes.won.here(at));
                            [no_cells(simd); 2]
                        }))
                    });
                    change_by_a_step(&mut cells.plane, near, |cells| {
                        copy_blocks(backend, pass, &moved_kind.cells.plane, cells)
                    });
                }
            }
        }
        (self.proposals.is_live, self.is_resolved) = ([false; 4], false);
        self.is_open = self.bands.advance();
        board.agents.plane.known_clearance = clearance.saturating_sub(u32::from(!self.is_open));
        moved
    }
}
