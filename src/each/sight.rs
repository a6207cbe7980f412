//! The first agents that one sees along some lines of a grid.

use glam::IVec2;
use smallvec::SmallVec;

use super::found::Other;
use super::kind::Kind;
use super::reach::{Search, list_by_a_visit, visit_cell};
use super::seat_buffer::SeatBuffer;
use super::spot::AgentSpot;
use crate::grid::{Direction, Edges, HexDirection, Neighbourhood};

/// The first agent along a line, however far, unless an obstacle or a wall comes first.
///
/// It holds a step such as `ivec2(1, 1)`, a [`Direction`] or a [`HexDirection`]. With a neighbourhood,
/// as in `Sight(Moore(1))`, there is a line through each of its cells.
#[derive(Clone, Copy, Debug)]
pub struct Sight<L>(pub L);

impl<L: Lines> Sight<L> {
    /// The same lines, each of at most so many steps.
    pub fn within(self, steps: u32) -> Sight<impl Lines> {
        Sight(Short(self.0, steps))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say which way to look",
    note = "use a step such as `ivec2(1, 0)`, a direction, or a neighbourhood such as `Moore(1)`"
)]
pub trait Lines: Copy {
    fn for_each_step(self, edges: Edges, visit: impl FnMut(IVec2));

    #[inline]
    fn most_steps(self) -> usize {
        usize::MAX
    }
}

#[derive(Clone, Copy)]
struct Short<L>(L, u32);

impl<L: Lines> Lines for Short<L> {
    #[inline]
    fn for_each_step(self, edges: Edges, visit: impl FnMut(IVec2)) {
        self.0.for_each_step(edges, visit);
    }

    #[inline]
    fn most_steps(self) -> usize {
        self.0.most_steps().min(self.1 as usize)
    }
}

impl Lines for IVec2 {
    #[inline]
    fn for_each_step(self, _: Edges, mut visit: impl FnMut(IVec2)) {
        visit(self);
    }
}

impl Lines for Direction {
    #[inline]
    fn for_each_step(self, edges: Edges, mut visit: impl FnMut(IVec2)) {
        edges.check_shape(false);
        visit(self.step());
    }
}

impl Lines for HexDirection {
    #[inline]
    fn for_each_step(self, edges: Edges, mut visit: impl FnMut(IVec2)) {
        edges.check_shape(true);
        visit(self.step());
    }
}

impl Lines for Neighbourhood {
    #[inline]
    fn for_each_step(self, edges: Edges, visit: impl FnMut(IVec2)) {
        self.check(edges);
        self.check_as_directions();
        self.for_each_offset(visit);
    }
}

impl<L: Lines> Search for Sight<L> {
    type Found<'a> = Other<'a>;
    type Site<'m> = ();

    list_by_a_visit!();

    #[inline(always)]
    fn site(self, _: AgentSpot, _: Kind) -> ((), bool) {
        ((), false)
    }

    #[inline]
    fn visit<'a>(self, me: AgentSpot, (): (), in_order: bool, mut visit: impl FnMut(Other<'a>)) {
        let board = me.scene.board();
        let mut cells = SmallVec::<[IVec2; 8]>::new();
        self.0.for_each_step(board.edges(), |step| {
            // A newborn has its cell before it can be found.
            let mut taken = board.taken_along(me.cell(), step, self.0.most_steps());
            let seen = taken.find(|&cell| me.scene.cell_lists().on(cell).count() > 0);
            // Two lines can end on one cell, as they do round a torus.
            cells.extend(seen.filter(|cell| !cells.contains(cell)));
        });
        for cell in cells {
            visit_cell(me.scene.cell_lists().on(cell), in_order, |listed| {
                visit(Other::new(listed))
            });
        }
    }
}
