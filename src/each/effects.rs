//! What agents that act at once leave for the end of their loop, and how an agent dies.

#![expect(unsafe_code, reason = "the kernel of every loop changes the scene between rules")]

use bevy_ecs::prelude::*;
use glam::IVec2;

use super::scene::{Changeable, OwnRow, Scene, Spot};
use crate::engine::{Loop, Turnover, fail, too_late_to_propose};
use crate::grid::{Clash, Occupancy, Proposal, enter};
use crate::space::Course;

/// Taking one agent off a shared cell costs about as much as marking so many anew.
const MARKED_FOR_A_DEATH: usize = 16;

#[derive(Default)]
pub struct Effects {
    pub(super) births: Turnover,
    /// The cells of those newborns, unless cells are shared.
    pub(super) nests: Vec<IVec2>,
    /// Each by its table's place and its row.
    pub(super) dying: Vec<[u32; 2]>,
    /// The cells of those who have withdrawn what the planes hold.
    pub(super) withdrawn: Vec<IVec2>,
    pub(super) has_proposed_a_cell: bool,
    pub(super) has_set_a_course: bool,
    pub(super) has_drawn: bool,
}

impl Effects {
    pub(super) fn clear(&mut self) {
        self.births.clear();
        self.nests.clear();
        self.dying.clear();
        self.withdrawn.clear();
        (self.has_proposed_a_cell, self.has_set_a_course, self.has_drawn) = (false, false, false);
    }

    pub(super) fn take_over(&mut self, other: &mut Self) {
        self.births.take_births(&mut other.births);
        self.nests.append(&mut other.nests);
        self.dying.append(&mut other.dying);
        self.withdrawn.append(&mut other.withdrawn);
        self.has_proposed_a_cell |= other.has_proposed_a_cell;
        self.has_set_a_course |= other.has_set_a_course;
        self.has_drawn |= other.has_drawn;
    }

    /// Fails the system if it has proposed a move that nothing would carry out.
    pub(super) fn refuse_idle_proposals(&self, scene: &Scene, link: &Loop) {
        let types = scene.world.components();
        let on_grid = self.has_proposed_a_cell.then(|| types.component_id::<Proposal>());
        let in_space = self.has_set_a_course.then(|| types.component_id::<Course>());
        if on_grid.into_iter().chain(in_space).flatten().any(|wish| !link.may_propose(wish)) {
            fail(too_late_to_propose());
        }
    }

    /// The dead go first, so a newborn may have its parent's cell.
    pub(super) fn carry_out(&mut self, scene: &mut Scene) {
        if let Some(planes) = scene.change().planes {
            planes.withdraw_from(&self.withdrawn);
        }
        if self.has_proposed_a_cell || self.births.has_births() || !self.dying.is_empty() {
            scene.leave_the_planes();
        }
        scene.bury_all(&self.dying);
        let Changeable { occupancy, fates, .. } = scene.change();
        if let Some(Occupancy { board, clash, .. }) = occupancy.filter(|_| !self.nests.is_empty()) {
            board.give_kinds_their_own_cells();
            self.nests.iter().for_each(|&cell| {
                _ = enter(board, clash, cell).unwrap_or_else(|error| fail(error))
            });
        }
        fates.turnover.take_births(&mut self.births);
        self.clear();
    }
}

impl Spot<'_> {
    /// Takes the agent off its cell, to another that [`enter`] has given or else off the board. If
    /// cells are shared, the scene must have its cell lists.
    #[inline(always)]
    pub(super) fn shift(self, occupancy: Occupancy, to: Option<IVec2>) {
        let has = |agent: Entity, kind| {
            self.scene.find(agent).is_some_and(|own| own.table.archetype.contains(kind))
        };
        let is_own = |kind| self.table.archetype.contains(kind);
        occupancy.shift(self.occupant(), to, is_own, has).unwrap_or_else(|error| fail(error));
    }

    /// To be called before [`shift`](Self::shift).
    #[inline(always)]
    pub(super) fn list_cellmates(self) {
        if self.is_on_a_cell() && self.scene.on_grid().clash == Clash::Share {
            self.scene.cell_lists();
        }
    }

    /// Takes the agent out of its space now, and has it despawned when the system ends.
    ///
    /// # Safety
    ///
    /// As for [`Scene::changeable`].
    pub(super) unsafe fn bury(self) {
        if self.is_gone() {
            return;
        }
        self.list_cellmates();
        // SAFETY: as the caller says.
        let Changeable { occupancy, points, links, fates, .. } = unsafe { self.scene.changeable() };
        occupancy.into_iter().filter(|_| self.is_on_a_cell()).for_each(|own| self.shift(own, None));
        points.map(|points| points.remove(self.entity()));
        links.map(|links| links.remove(self.entity()));
        fates.turnover.bury(self.entity());
        fates.deaths[self.table.place] += 1;
    }
}

/// These are only for a system that acts.
impl Scene<'_> {
    fn change(&mut self) -> Changeable<'_> {
        // SAFETY: this has the scene to itself.
        unsafe { self.changeable() }
    }

    pub(super) fn open_the_planes(&mut self) {
        let Changeable { planes, occupancy, .. } = self.change();
        self.is_on_planes =
            planes.zip(occupancy).is_some_and(|(planes, own)| planes.open_to_agents(own.board));
    }

    /// Hands the proposals that are on planes to their entities, for the rest of the run.
    pub(super) fn leave_the_planes(&mut self) {
        self.open_the_planes();
        if !self.is_on_planes {
            return;
        }
        for spot in self
            .tables
            .iter()
            .flat_map(|table| self.living(table))
            .filter(|spot| spot.is_on_a_cell())
        {
            // SAFETY: this has the scene to itself.
            let mut row = unsafe { OwnRow::new(spot) };
            if row.proposal() == Proposal::NONE {
                *row.proposal_mut() = self.proposal_on_planes(spot.cell());
            }
        }
        self.change().planes.into_iter().for_each(|planes| planes.give_up());
        self.is_on_planes = false;
    }

    fn bury_all(&mut self, dying: &[[u32; 2]]) {
        let agents: usize = self.tables.iter().map(|table| table.len()).sum();
        let Changeable { occupancy, points, links, .. } = self.change();
        let is_only_a_grid = points.is_none() && links.is_none();
        let is_marked_anew = occupancy.is_some_and(|Occupancy { board, index, clash, .. }| {
            let work = agents + board.agents().plane.words().len();
            let are_many = MARKED_FOR_A_DEATH * dying.len() > work && !index.is_kept();
            if are_many && is_only_a_grid {
                index.forget();
            }
            are_many && is_only_a_grid && clash == Clash::Share
        });
        for &[place, row] in dying {
            let spot = self.spot_in_row(&self.tables[place as usize], row as usize);
            // SAFETY: this has the scene to itself.
            unsafe {
                if !is_marked_anew {
                    spot.bury();
                } else if !spot.is_gone() {
                    let fates = self.changeable().fates;
                    fates.turnover.bury(spot.entity());
                    fates.deaths[place as usize] += 1;
                }
            }
        }
        if is_marked_anew {
            self.mark_the_living();
        }
    }

    /// Works the board and its kinds out from those who have not died.
    fn mark_the_living(&mut self) {
        // SAFETY: this has the scene to itself, and reads only the tables and the fates beside it.
        let Some(Occupancy { board, .. }) = unsafe { self.changeable() }.occupancy else { return };
        board.agents.clear();
        for kind in &mut board.kinds {
            kind.cells.iter_mut().for_each(|cells| cells.clear());
            kind.count = 0;
        }
        for table in self.tables.iter().filter(|table| self.spot(table, 0).is_on_a_cell()) {
            let mark = |cells: &mut crate::grid::Bitboard| {
                cells.insert_all(self.living(table).map(Spot::cell))
            };
            mark(&mut board.agents);
            for &(place, _) in &table.kinds {
                board.kinds[place].cells.iter_mut().for_each(mark);
                board.kinds[place].count += table.len() - self.fates.get().deaths[table.place];
            }
        }
    }
}
