//! One agent's row of a table.

#![expect(unsafe_code, reason = "the kernel of every loop reads and writes columns by row")]

use std::ptr::NonNull;

use bevy_ecs::prelude::*;
use glam::IVec2;

use super::scene::LoopScene;
use super::table::{Column, Seat, Table};
use crate::base::{Error, prefetch};
use crate::engine::{AgentId, fail};
use crate::grid::{Listed, Occupant, Position, Proposal};
use crate::network::{Journey, Traveller};
use crate::space::{Course, Point};

/// A listed agent's hint has its row in this many low bits, and its table's place above them.
pub(super) const ROW_BITS: u32 = 26;

pub(super) const NO_GRID: &str = "on a grid";
pub(super) const NO_REGION: &str = "in continuous space";
pub(super) const NO_NETWORK: &str = "on a network";
const NO_NODE: &str = "a node of a network";
const NO_TRAVELLER: &str = "a traveller on a node";

#[cold]
pub(super) fn refuse_space(space: &str) -> ! {
    let help = match space {
        NO_NODE | NO_TRAVELLER => {
            "only nodes have links, and only travellers move between them; `plan.places` has both, so \
             filter by a component of yours, or by `With<Traveller>`"
        }
        _ => {
            "a grid has `cell`, `Moore`, `VonNeumann`, `Hex`, `Sight` and `Here`; continuous space has \
             `place` and a radius such as `2.0`; a network has `node`, `Linked` and `Here`; and all have \
             `Anywhere`"
        }
    };
    fail(Error::run(format!("it took an agent to be {space}, and it is not")).help(help))
}

/// Where one agent is stored. Its table has that row.
///
/// A rule's own spot stays in registers only while no function that is not inlined is handed it. Hand such a
/// function a [`copied`](Self::copied) one.
#[derive(Clone, Copy)]
pub struct AgentSpot<'a> {
    pub(super) scene: &'a LoopScene<'a>,
    pub(super) table: &'a Table<'a>,
    row: usize,
    /// These three are read once, where the compiler would read the table's anew after each write.
    place: usize,
    id: AgentId,
    positions: Option<NonNull<Position>>,
}

impl<'a> AgentSpot<'a> {
    /// # Safety
    ///
    /// The table is of the scene, and has the row.
    #[inline(always)]
    pub(super) unsafe fn new(scene: &'a LoopScene<'a>, table: &'a Table<'a>, row: usize) -> Self {
        // SAFETY: as the caller says.
        unsafe { Self::rows(scene, table)(row) }
    }

    /// Gives the spot of any row of a table, without reading the table again.
    ///
    /// # Safety
    ///
    /// The table is of the scene, and has each row that is asked for.
    #[inline(always)]
    pub(super) unsafe fn rows(
        scene: &'a LoopScene<'a>,
        table: &'a Table<'a>,
    ) -> impl Fn(usize) -> Self {
        let place = table.place;
        let ids = table.ids;
        let positions = table.positions.as_ref().map(|column| column.0);
        move |row| {
            // SAFETY: as the caller says.
            let id = unsafe { *ids.get_unchecked(row) };
            Self { scene, table, row, place, id, positions }
        }
    }

    /// Makes a copy at another address, so that the original can stay in registers.
    #[inline(always)]
    pub(super) fn copied(self) -> Self {
        // SAFETY: it is the same row.
        unsafe { Self::new(self.scene, self.table, self.row) }
    }

    #[inline(always)]
    pub(super) fn row(self) -> usize {
        self.row
    }

    /// The place of its table among the scene's.
    #[inline(always)]
    pub(super) fn place(self) -> usize {
        self.place
    }

    #[inline(always)]
    pub(super) fn seat(self) -> Seat {
        [self.place as u32, self.row as u32]
    }

    #[inline(always)]
    pub(super) fn entity(self) -> Entity {
        // SAFETY: the table has the row.
        unsafe { *self.table.entities.get_unchecked(self.row) }
    }

    #[inline(always)]
    pub(super) fn id(self) -> AgentId {
        self.id
    }

    #[inline(always)]
    pub(super) fn is_gone(self) -> bool {
        let dead = self.table.dead();
        dead.count() > 0 && dead.has(self.row)
    }

    #[inline(always)]
    pub(super) fn hint(self) -> u32 {
        (self.place as u32) << ROW_BITS | self.row as u32
    }

    #[inline(always)]
    pub(super) fn listed(self) -> Listed {
        Listed { id: self.id().0, index: self.entity().index_u32(), hint: self.hint() }
    }

    /// Prefetches its entity, id and cell.
    #[inline(always)]
    pub(super) fn prefetch(self) {
        prefetch(self.table.entities.as_ptr().wrapping_add(self.row));
        prefetch(self.table.ids.as_ptr().wrapping_add(self.row));
        if let Some(column) = &self.table.positions {
            prefetch(column.0.as_ptr().wrapping_add(self.row));
        }
    }

    #[inline(always)]
    pub(super) fn is_on_a_cell(self) -> bool {
        self.positions.is_some()
    }

    #[inline(always)]
    pub(super) fn is_at_a_point(self) -> bool {
        self.table.points.is_some()
    }

    #[inline(always)]
    fn value<T>(self, column: &Option<Column<T>>, space: &str) -> NonNull<T> {
        // SAFETY: the table has the row.
        unsafe { column.as_ref().unwrap_or_else(|| refuse_space(space)).0.add(self.row) }
    }

    #[inline(always)]
    pub(super) fn cell(self) -> IVec2 {
        let positions = self.positions.unwrap_or_else(|| refuse_space(NO_GRID));
        // SAFETY: the table has the row, and a place is written only by a rule that has the scene to itself.
        unsafe { positions.add(self.row).as_ref() }.0
    }

    /// Its place and its heading.
    #[inline(always)]
    pub(super) fn point(self) -> [glam::DVec2; 2] {
        // SAFETY: as for a cell.
        let point = unsafe { self.value(&self.table.points, NO_REGION).as_ref() };
        [point.place(), point.heading()]
    }

    #[inline(always)]
    pub(super) fn occupant(self) -> Occupant {
        Occupant { agent: self.entity(), id: self.id(), cell: self.cell() }
    }

    /// Fails the system unless it is a node.
    #[inline(always)]
    pub(super) fn node(self) -> Entity {
        if self.table.is_of_nodes { self.entity() } else { refuse_space(NO_NODE) }
    }

    #[inline(always)]
    pub(super) fn is_on_a_node(self) -> bool {
        self.table.travellers.is_some()
    }

    /// The node that it stands on. Fails the system unless it is a traveller.
    #[inline(always)]
    pub(super) fn traveller(self) -> AgentId {
        // SAFETY: as for a cell.
        unsafe { self.value(&self.table.travellers, NO_TRAVELLER).as_ref() }.0
    }

    /// The node that it is, or that it stands on.
    #[inline(always)]
    pub(super) fn node_id(self) -> AgentId {
        match (self.table.is_of_nodes, self.is_on_a_node()) {
            (true, _) => self.id(),
            (_, true) => self.traveller(),
            _ => refuse_space(NO_NETWORK),
        }
    }
}

impl LoopScene<'_> {
    #[inline(always)]
    pub(super) fn spot_in_seat(&self, [place, row]: Seat) -> AgentSpot<'_> {
        let place = place as usize;
        // SAFETY: seats come only from the scene's own spots.
        AgentSpot {
            place,
            ..unsafe { AgentSpot::new(self, self.tables.get_unchecked(place), row as usize) }
        }
    }
}

/// The right to write one agent's row.
pub struct OwnRow<'a>(AgentSpot<'a>);

impl<'a> OwnRow<'a> {
    /// # Safety
    ///
    /// No other thread uses the row's proposal, course or journey. Unless the system acts, nothing is written
    /// through it, and unless it has the scene to itself, no place is.
    #[inline(always)]
    pub(super) unsafe fn new(spot: AgentSpot<'a>) -> Self {
        Self(spot)
    }

    #[inline(always)]
    pub(super) fn spot(&self) -> AgentSpot<'_> {
        self.0
    }

    #[inline(always)]
    fn change<T>(&mut self, column: &Option<Column<T>>, space: &str) -> &mut T {
        let mut value = self.0.value(column, space);
        // SAFETY: the table has the row, and this has the right to write it.
        unsafe {
            if let Some(column) = column.as_ref().filter(|_| self.0.scene.keeps_ticks) {
                column.1.add(self.0.row).write(self.0.scene.now);
            }
            value.as_mut()
        }
    }

    #[inline(always)]
    pub(super) fn proposal(&self) -> Proposal {
        // SAFETY: no other thread writes it.
        unsafe { self.0.value(&self.0.table.proposals, NO_GRID).read() }
    }

    #[inline(always)]
    pub(super) fn proposal_mut(&mut self) -> &mut Proposal {
        self.change(&self.0.table.proposals, NO_GRID)
    }

    #[inline(always)]
    pub(super) fn course_mut(&mut self) -> &mut Course {
        self.change(&self.0.table.courses, NO_REGION)
    }

    #[inline(always)]
    pub(super) fn journey_mut(&mut self) -> &mut Journey {
        self.change(&self.0.table.journeys, NO_TRAVELLER)
    }

    #[inline(always)]
    pub(super) fn traveller_mut(&mut self) -> &mut Traveller {
        self.change(&self.0.table.travellers, NO_TRAVELLER)
    }

    #[inline(always)]
    pub(super) fn position_mut(&mut self) -> &mut Position {
        self.change(&self.0.table.positions, NO_GRID)
    }

    #[inline(always)]
    pub(super) fn point_mut(&mut self) -> &mut Point {
        self.change(&self.0.table.points, NO_REGION)
    }
}
