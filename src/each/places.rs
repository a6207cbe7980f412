//! Where an agent is, where there is room, and how it moves.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use glam::{DVec2, IVec2};

use super::found::Found;
use super::me::{Acting, Me, OneByOne};
use super::parts::Parts;
use super::reach::Anywhere;
use crate::base::Error;
use crate::engine::{Draws, fail};
use crate::grid::{
    Board, Clash, Direction, Neighbourhood, Position, Proposal, cannot_stand, enter,
    welcome_newborns,
};
use crate::network::{give_birth_to_a_node, give_birth_to_a_traveller};
use crate::space::{Region, finite};

pub trait Sealed {}

impl Sealed for IVec2 {}
impl Sealed for DVec2 {}
impl Sealed for Neighbourhood {}
impl Sealed for Anywhere {}

/// Somewhere to go: an `IVec2` for a cell of a grid, a `DVec2` in continuous space, or a node's id or a
/// [`Link`](crate::network::Link) to it.
pub trait Place: Copy + Sealed {
    #[doc(hidden)]
    fn propose<O: Parts, M: Acting>(self, me: &mut Me<O, M>);

    #[doc(hidden)]
    fn go<O: Parts>(self, me: &mut Me<O, OneByOne>);

    #[doc(hidden)]
    fn give_birth<O: Parts, M: Acting>(
        self,
        me: &mut Me<O, M>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    );
}

impl Place for IVec2 {
    #[inline(always)]
    fn propose<O: Parts, M: Acting>(self, me: &mut Me<O, M>) {
        *me.row.proposal_mut() = Proposal::to(self);
        me.effects.has_proposed_a_cell = true;
    }

    #[inline(always)]
    fn go<O: Parts>(self, me: &mut Me<O, OneByOne>) {
        let (from, to) = (me.spot().alive().cell(), me.ground(self));
        if to == from {
            return;
        }
        me.shift(to);
        me.row.position_mut().0 = to;
        // A proposal that has been carried out must not bring the agent back in a later move.
        let may_have_proposed = me.spot().scene.has_proposals || me.effects.has_proposed_a_cell;
        if may_have_proposed && me.row.proposal().0 == from {
            me.row.proposal_mut().withdraw();
        }
    }

    #[inline(always)]
    fn give_birth<O: Parts, M: Acting>(
        self,
        me: &mut Me<O, M>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        me.give_birth_on(me.ground(self), bundle);
    }
}

impl<O: Parts, M: Acting> Me<'_, O, M> {
    /// A cell once wrapped. Fails the system if that is an obstacle or past a wall.
    #[inline(always)]
    fn ground(&self, cell: IVec2) -> IVec2 {
        self.spot().scene.ground().ground(cell).unwrap_or_else(|| fail(cannot_stand(cell, false)))
    }

    #[inline(always)]
    fn give_birth_on(&mut self, cell: IVec2, bundle: impl Bundle<Effect: NoBundleEffect>) {
        let id = self.id();
        let clash = self.spot().scene.on_grid().clash;
        if clash != Clash::Share {
            match self.scene().and_then(|(_, scene)| scene.occupancy) {
                Some(occupancy) => {
                    occupancy.board.give_kinds_their_own_cells();
                    enter(occupancy.board, clash, cell).unwrap_or_else(|error| fail(error));
                }
                None => self.effects.newborn_cells.push(cell),
            }
        }
        self.births().give_birth(
            Some(id),
            (Position(cell), Proposal::NONE, bundle),
            welcome_newborns,
        );
    }
}

impl Place for DVec2 {
    #[inline(always)]
    fn propose<O: Parts, M: Acting>(self, me: &mut Me<O, M>) {
        me.row.course_mut().place = Some(finite(self, "place"));
        me.effects.has_set_a_course = true;
    }

    #[inline(always)]
    fn go<O: Parts>(self, me: &mut Me<O, OneByOne>) {
        me.change_point(Some(finite(self, "place")), None);
    }

    #[inline(always)]
    fn give_birth<O: Parts, M: Acting>(
        self,
        me: &mut Me<O, M>,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        let id = me.id();
        let heading = me.heading();
        let region = me.region();
        region
            .give_birth(me.births(), Some(id), self, heading, bundle)
            .unwrap_or_else(|error| fail(error));
    }
}

/// Where to look for a cell: a [`Neighbourhood`] such as `Moore(1)`, or [`Anywhere`].
pub trait CellReach: Copy + Sealed {
    #[doc(hidden)]
    fn draw(
        self,
        board: &Board,
        centre: IVec2,
        must_be_free: bool,
        draws: &mut Draws,
    ) -> Option<IVec2>;
}

impl CellReach for Neighbourhood {
    #[inline(always)]
    fn draw(
        self,
        board: &Board,
        centre: IVec2,
        must_be_free: bool,
        draws: &mut Draws,
    ) -> Option<IVec2> {
        board.random_cell_near(centre, self, must_be_free, draws)
    }
}

impl CellReach for Anywhere {
    #[inline(always)]
    fn draw(self, board: &Board, _: IVec2, must_be_free: bool, draws: &mut Draws) -> Option<IVec2> {
        if board.edges().area().is_none() {
            fail(
                Error::run("it drew a cell from anywhere on a board with no edge")
                    .help("draw one nearby, as with `Moore(5)`"),
            );
        }
        board.random_cell(must_be_free, draws)
    }
}

/// # On a grid
impl<O: Parts, M> Me<'_, O, M> {
    /// The cell that it is on.
    #[inline(always)]
    pub fn cell(&self) -> IVec2 {
        self.spot().cell()
    }

    /// The cell that another agent is on.
    #[inline(always)]
    pub fn cell_of(&self, other: impl Found) -> IVec2 {
        self.spot_of(other).cell()
    }

    /// The board, as in `me.board().is_free(cell)`.
    #[inline(always)]
    pub fn board(&self) -> &Board {
        self.spot().scene.board()
    }

    /// The cells near it that are no obstacles, in the [order](Neighbourhood::around) of the neighbourhood.
    #[inline]
    pub fn cells(&self, near: Neighbourhood) -> impl ExactSizeIterator<Item = IVec2> + use<O, M> {
        self.spot().scene.ground().open_cells(self.cell(), near, false).into_iter()
    }

    /// One of the cells within reach that are no obstacles, each as likely. Another agent may be on it.
    #[inline(always)]
    pub fn random_cell(&mut self, reach: impl CellReach) -> Option<IVec2> {
        let spot = self.row.spot();
        reach.draw(spot.scene.ground(), spot.cell(), false, self.draws)
    }

    /// One of the free cells within reach, each as likely.
    #[inline(always)]
    pub fn free_cell(&mut self, reach: impl CellReach) -> Option<IVec2> {
        let spot = self.row.spot();
        reach.draw(spot.scene.board(), spot.cell(), true, self.draws)
    }

    /// How many cells are free this way before an agent, an obstacle or a wall, up to `most`.
    #[inline(always)]
    pub fn gap(&self, way: Direction, most: i32) -> i32 {
        self.board().gap(self.cell(), way, most)
    }
}

/// # In continuous space
impl<O: Parts, M> Me<'_, O, M> {
    /// Where it is.
    #[inline(always)]
    pub fn place(&self) -> DVec2 {
        self.spot().point()[0]
    }

    /// How it faces, which may have any length.
    #[inline(always)]
    pub fn heading(&self) -> DVec2 {
        self.spot().point()[1]
    }

    /// Where another agent is.
    #[inline(always)]
    pub fn place_of(&self, other: impl Found) -> DVec2 {
        self.spot_of(other).point()[0]
    }

    /// How another agent faces.
    #[inline(always)]
    pub fn heading_of(&self, other: impl Found) -> DVec2 {
        self.spot_of(other).point()[1]
    }

    /// The rectangle, and its edges.
    #[inline(always)]
    pub fn region(&self) -> Region {
        self.spot().scene.points().region()
    }
}

/// # Proposals and births
impl<O: Parts, M: Acting> Me<'_, O, M> {
    /// Proposes a move, which is made in `Stage::Move` unless it loses a clash.
    #[inline(always)]
    pub fn propose(&mut self, place: impl Place) {
        place.propose(self);
    }

    /// Proposes a heading, which it gets when it would move.
    #[inline(always)]
    pub fn propose_heading(&mut self, heading: DVec2) {
        self.row.course_mut().heading = Some(finite(heading, "heading"));
        self.effects.has_set_a_course = true;
    }

    /// The cell that it proposes to move to, wrapped if the board wraps.
    #[inline]
    pub fn proposal(&self) -> Option<IVec2> {
        let scene = self.spot().scene;
        let cell = self.cell();
        let mut proposal = self.row.proposal();
        if proposal == Proposal::NONE && self.effects.withdrawn.last() != Some(&cell) {
            proposal = scene.proposal_on_planes(cell);
        }
        let target = proposal.target().map(|to| scene.ground().edges().locate(to).unwrap_or(to));
        target.filter(|&to| to != cell)
    }

    /// Takes back what it has proposed.
    #[inline(always)]
    pub fn withdraw(&mut self) {
        if !self.spot().is_on_a_cell() {
            std::hint::cold_path();
            return match self.spot().is_on_a_node() {
                true => self.row.journey_mut().0 = None,
                false => self.row.course_mut().withdraw(),
            };
        }
        if self.spot().scene.is_on_planes {
            self.effects.withdrawn.push(self.row.spot().cell());
            if !self.effects.has_proposed_a_cell {
                return;
            }
        }
        self.row.proposal_mut().withdraw();
    }

    /// Gives birth where it is: on its cell or its node, or at its place and with its heading. The child
    /// of a node is a node that is linked to it.
    ///
    /// Newborns appear when the system ends, and get ids in their parents' order.
    #[inline(always)]
    pub fn spawn_child(&mut self, bundle: impl Bundle<Effect: NoBundleEffect>) {
        let spot = self.spot();
        let id = self.id();
        if spot.is_on_a_cell() {
            self.give_birth_on(spot.cell(), bundle);
        } else if spot.is_at_a_point() {
            spot.point()[0].give_birth(self, bundle);
        } else if spot.table.is_of_nodes {
            give_birth_to_a_node(self.births(), Some(id), id.0, bundle);
        } else if spot.is_on_a_node() {
            let node = spot.traveller();
            give_birth_to_a_traveller(self.births(), Some(id), node, bundle);
        } else {
            self.births().give_birth(Some(id), bundle, |_, _| ());
        }
    }

    /// As [`spawn_child`](Self::spawn_child), at another place. Unless cells are shared, a cell must be
    /// free, and no other newborn may be given it.
    #[inline(always)]
    pub fn spawn_child_at(
        &mut self,
        place: impl Place,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) {
        place.give_birth(self, bundle);
    }
}

/// # Moves, when agents take turns
impl<O: Parts> Me<'_, O, OneByOne> {
    /// Moves now. Fails the system if it cannot stand on that cell. In continuous space, a move past
    /// a wall stops at it.
    #[inline(always)]
    pub fn move_to(&mut self, place: impl Place) {
        place.go(self);
    }

    /// Takes a heading now.
    #[inline(always)]
    pub fn turn(&mut self, heading: DVec2) {
        self.change_point(None, Some(finite(heading, "heading")));
    }

    #[inline(always)]
    fn change_point(&mut self, place: Option<DVec2>, heading: Option<DVec2>) {
        let agent = self.spot().alive().entity();
        let [_, old_heading] = self.spot().point();
        if let Some(points) = self.scene().and_then(|(_, scene)| scene.points) {
            let point = points.change(agent, place, heading.or(Some(old_heading)));
            *self.row.point_mut() = point.unwrap_or_else(|error| fail(error));
        }
    }
}
