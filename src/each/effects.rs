//! What agents that act at once leave for the end of their loop, and how an agent dies.

#![expect(unsafe_code, reason = "the kernel of every loop changes the scene between rules")]

use glam::IVec2;

use super::scene::{Changeable, KindIndex, LoopScene};
use super::spot::{AgentSpot, OwnRow};
use super::table::Seat;
use crate::engine::{Loop, Turnover, fail, too_late_to_propose};
use crate::grid::{
    Bitboard, Board, CellLists, Clash, Occupancy, Occupant, Proposal, Stale, enter, enter_ground,
};
use crate::network::Journey;
use crate::space::Course;

/// Taking one agent off a shared cell costs about as much as marking so many anew.
const MARKED_FOR_A_DEATH: usize = 16;

#[derive(Default)]
pub struct Effects {
    pub(super) births: Turnover,
    /// The cells of those newborns, unless cells are shared.
    pub(super) newborn_cells: Vec<IVec2>,
    pub(super) dying: Vec<Seat>,
    /// The cells of those who have withdrawn what the planes hold.
    pub(super) withdrawn: Vec<IVec2>,
    pub(super) has_proposed_a_cell: bool,
    pub(super) has_set_a_course: bool,
    pub(super) has_planned_a_journey: bool,
    pub(super) has_drawn: bool,
}

impl Effects {
    pub(super) fn clear(&mut self) {
        self.births.clear();
        self.newborn_cells.clear();
        self.dying.clear();
        self.withdrawn.clear();
        self.has_proposed_a_cell = false;
        self.has_set_a_course = false;
        self.has_planned_a_journey = false;
        self.has_drawn = false;
    }

    pub(super) fn take_over(&mut self, other: &mut Self) {
        self.births.take_births(&mut other.births);
        self.newborn_cells.append(&mut other.newborn_cells);
        self.dying.append(&mut other.dying);
        self.withdrawn.append(&mut other.withdrawn);
        self.has_proposed_a_cell |= other.has_proposed_a_cell;
        self.has_set_a_course |= other.has_set_a_course;
        self.has_planned_a_journey |= other.has_planned_a_journey;
        self.has_drawn |= other.has_drawn;
    }

    /// Fails the system if it has proposed a move that nothing would carry out.
    pub(super) fn refuse_idle_proposals(&self, scene: &LoopScene, link: &Loop) {
        let types = scene.world.components();
        let on_grid = self.has_proposed_a_cell.then(|| types.component_id::<Proposal>());
        let in_space = self.has_set_a_course.then(|| types.component_id::<Course>());
        let on_nodes = self.has_planned_a_journey.then(|| types.component_id::<Journey>());
        let mut proposals = [on_grid, in_space, on_nodes].into_iter().flatten().flatten();
        if proposals.any(|proposal| !link.may_propose(proposal)) {
            fail(too_late_to_propose());
        }
    }

    /// Applies the effects. The dead go first, so a newborn may have its parent's cell.
    pub(super) fn carry_out(&mut self, scene: &mut LoopScene) {
        if let Changeable { planes: Some(planes), occupancy: Some(occupancy), .. } = scene.change()
        {
            planes.withdraw_from(occupancy.board, &self.withdrawn);
        }
        if self.has_proposed_a_cell || self.births.has_births() || !self.dying.is_empty() {
            scene.leave_the_planes();
        }
        scene.bury_all(&self.dying);
        let Changeable { occupancy, call_state, .. } = scene.change();
        if let Some(Occupancy { board, clash, .. }) =
            occupancy.filter(|_| !self.newborn_cells.is_empty())
        {
            board.give_kinds_their_own_cells();
            for &cell in &self.newborn_cells {
                enter(board, clash, cell).unwrap_or_else(|error| fail(error));
            }
        }
        call_state.turnover.take_births(&mut self.births);
        self.clear();
    }
}

impl AgentSpot<'_> {
    /// Moves the agent to another cell that is ground, or else takes it off the board.
    ///
    /// # Safety
    ///
    /// As for [`LoopScene::changeable`].
    #[inline(always)]
    pub(super) unsafe fn shift(self, to: Option<IVec2>) {
        let is_stale = self.scene.ground().stale == Stale::All;
        // SAFETY: as the caller says.
        unsafe {
            if !is_stale {
                self.copied().shift_on_the_board(to.unwrap_or_default(), to.is_some());
            }
            let Changeable { occupancy: Some(occupancy), call_state, .. } = self.scene.changeable()
            else {
                return;
            };
            if is_stale && let Some(lists) = occupancy.index.get_mut() {
                self.relist(lists, to);
            }
            if call_state.of_a_kind.index.get().is_some() {
                self.copied().relist_in_its_kind(&mut call_state.of_a_kind, to);
            }
        }
    }

    #[inline(always)]
    fn relist(self, lists: &mut CellLists, to: Option<IVec2>) {
        let occupant = self.occupant();
        lists.remove(occupant);
        if let Some(cell) = to {
            lists
                .insert(Occupant { cell, ..occupant }, self.hint())
                .unwrap_or_else(|error| fail(error));
        }
    }

    #[inline(never)]
    fn relist_in_its_kind(self, KindIndex { index, kind, .. }: &mut KindIndex, to: Option<IVec2>) {
        if let Some((lists, &(kind, _))) = index.get_mut().zip(kind.get())
            && self.table.archetype.contains(kind)
        {
            self.relist(lists, to);
        }
    }

    /// # Safety
    ///
    /// As for [`LoopScene::changeable`].
    #[inline(never)]
    unsafe fn shift_on_the_board(self, cell: IVec2, stays_on_it: bool) {
        // An `Option` would come through memory.
        let to = stays_on_it.then_some(cell);
        if self.scene.on_grid().clash == Clash::Share {
            self.scene.cell_lists();
        }
        // SAFETY: as the caller says.
        let Changeable { occupancy, call_state, .. } = unsafe { self.scene.changeable() };
        if let Some(Some(map)) = call_state.seat_map.get_mut() {
            map.shift(self, to);
        }
        let Some(occupancy) = occupancy else { return };
        let has = |_: &CellLists, listed, kind| {
            self.scene.find_listed(listed).is_some_and(|other| other.table.archetype.contains(kind))
        };
        let shift = || {
            to.map(|to| enter_ground(occupancy.board, occupancy.clash, to)).transpose()?;
            let kinds = self.table.kinds.iter().map(|&(place, _)| place);
            occupancy.shift((self.occupant(), self.hint()), to, kinds, has)
        };
        shift().unwrap_or_else(|error| fail(error));
    }

    /// Takes the agent out of its space now, and has it despawned when the system ends.
    ///
    /// # Safety
    ///
    /// As for [`LoopScene::changeable`].
    pub(super) unsafe fn bury(self) {
        if self.is_gone() {
            return;
        }
        // SAFETY: as the caller says.
        let Changeable { points, links, call_state, .. } = unsafe {
            if self.is_on_a_cell() {
                self.shift(None);
            }
            self.scene.changeable()
        };
        if let Some(points) = points {
            points.remove(self.entity());
        }
        if let Some(links) = links {
            links.remove(self.entity());
            if let Some(crowds) = call_state.crowds.get_mut().filter(|_| self.is_on_a_node()) {
                crowds.shift(self, None);
            }
        }
        call_state.turnover.bury(self.entity());
        // SAFETY: as the caller says.
        unsafe { self.table.mark_dead(self.row()) };
    }
}

/// Only a system that acts may call these methods.
impl LoopScene<'_> {
    fn change(&mut self) -> Changeable<'_> {
        // SAFETY: this has the scene to itself.
        unsafe { self.changeable() }
    }

    pub(super) fn open_the_planes(&mut self) {
        let Changeable { planes, occupancy, .. } = self.change();
        self.is_on_planes = planes
            .zip(occupancy)
            .is_some_and(|(planes, occupancy)| planes.open_to_agents(occupancy.board));
    }

    /// Readies the scene for agents that take turns.
    pub(super) fn begin_turns(&mut self) {
        self.leave_the_planes();
        self.is_one_by_one = true;
        self.has_proposals = !self.has_no_proposals();
        if let Some(Occupancy { board, .. }) =
            self.change().occupancy.filter(|occupancy| occupancy.board.may_rest)
        {
            board.stale = Stale::All;
        }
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
        if let Some(planes) = self.change().planes {
            planes.give_up();
        }
        self.is_on_planes = false;
    }

    fn bury_all(&mut self, dying: &[Seat]) {
        let agents: usize = self.tables.iter().map(|table| table.len()).sum();
        let has_been_asked = self.found.board.get().is_some();
        let Changeable { occupancy, points, links, .. } = self.change();
        let mut is_only_a_mark = points.is_none() && links.is_none();
        if let Some(Occupancy { board, index, clash, .. }) = occupancy {
            let work = agents + board.agents().plane.words().len();
            let are_many = MARKED_FOR_A_DEATH * dying.len() > work && !index.is_kept();
            board.may_rest &= !has_been_asked;
            if are_many {
                index.forget();
            }
            if board.may_rest || are_many && clash == Clash::Share {
                board.stale = Stale::All;
            }
            is_only_a_mark &= board.stale == Stale::All && index.get().is_none();
        }
        // SAFETY: this has the scene to itself.
        unsafe {
            let spots = dying.iter().map(|&seat| self.spot_in_seat(seat));
            if !is_only_a_mark {
                return spots.for_each(|spot| spot.bury());
            }
            let turnover = &mut self.changeable().call_state.turnover;
            for spot in spots {
                if spot.table.mark_dead(spot.row()) {
                    turnover.bury(spot.entity());
                }
            }
        }
    }
}

impl LoopScene<'_> {
    /// Returns a board that has the living agents marked, while the scene's own is stale.
    #[cold]
    #[inline(never)]
    pub(super) fn refresh_the_board(&self) -> &Board {
        if !self.is_one_by_one {
            return self.found.board.get_or_init(|| {
                let mut board = self.ground().emptied();
                self.mark_the_living(&mut board);
                board
            });
        }
        // SAFETY: one rule is running, and has had no reference to the board, or that would not be stale.
        if let Some(Occupancy { board, .. }) = unsafe { self.changeable() }.occupancy {
            board.may_rest = false;
            self.mark_the_living(board);
        }
        self.ground()
    }

    fn mark_the_living(&self, board: &mut Board) {
        board.stale = Stale::Nothing;
        board.agents.clear();
        for kind in &mut board.kinds {
            kind.cells = Some(board.agents.clone());
            kind.count = 0;
        }
        for table in self.tables.iter().filter(|table| self.spot(table, 0).is_on_a_cell()) {
            let mark = |cells: &mut Bitboard| {
                self.living(table).for_each(|spot| cells.set(spot.cell(), true));
            };
            mark(&mut board.agents);
            for &(place, _) in &table.kinds {
                board.kinds[place].cells.iter_mut().for_each(mark);
                board.kinds[place].count += table.len() - table.dead().count();
            }
        }
    }
}
