//! Where to step next: up a field, or along a shortest path.

use std::cmp::Reverse;
use std::hint::select_unpredictable;

use glam::IVec2;

use super::me::Me;
use super::parts::Parts;
use crate::base::Error;
use crate::engine::{AgentId, fail};
use crate::grid::{Clash, Distances, Neighbourhood};
use crate::network::{Link, Routes};

/// Where an agent is heading: on a grid `&Distances`, or a cell with the steps to take, as in
/// `(home, Moore(1))`; on a network `&Routes`, or a node's id.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a goal",
    note = "use `(cell, Moore(1))` or `&Distances` on a grid, and a node's id or `&Routes` on a network"
)]
pub trait Goal: Sealed {
    /// A cell, or a [`Link`].
    type Step;

    #[doc(hidden)]
    fn step<O: Parts, M>(self, me: &mut Me<O, M>) -> Option<Self::Step>;
}

pub trait Sealed {}

impl Sealed for &Distances {}
impl Sealed for (IVec2, Neighbourhood) {}
impl Sealed for &Routes {}
impl Sealed for AgentId {}

impl Goal for &Distances {
    type Step = IVec2;

    #[inline]
    fn step<O: Parts, M>(self, me: &mut Me<O, M>) -> Option<IVec2> {
        if self.layer().edges() != me.spot().scene.ground().edges() {
            fail(Error::run("it followed the distances of a board that has other edges"));
        }
        let best = me.best_cell(self.near(), |cell| Reverse(self.layer()[cell]));
        (best != me.cell()).then_some(best)
    }
}

impl Goal for (IVec2, Neighbourhood) {
    type Step = IVec2;

    #[inline]
    fn step<O: Parts, M>(self, me: &mut Me<O, M>) -> Option<IVec2> {
        let ways = me.spot().scene.ground().ways_to_cell([me.cell(), self.0], self.1);
        let ways = ways.unwrap_or_else(|error| fail(error));
        let best = me.best_cell(self.1, |cell| Reverse(ways.steps(cell)));
        (best != me.cell()).then_some(best)
    }
}

impl Goal for &Routes {
    type Step = Link;

    #[inline]
    fn step<O: Parts, M>(self, me: &mut Me<O, M>) -> Option<Link> {
        me.network().first_link(self, me.node()).unwrap_or_else(|error| fail(error))
    }
}

impl Goal for AgentId {
    type Step = Link;

    #[inline]
    fn step<O: Parts, M>(self, me: &mut Me<O, M>) -> Option<Link> {
        me.network().routes_to_node(self).unwrap_or_else(|error| fail(error)).step(me)
    }
}

#[cold]
fn refuse_score(IVec2 { x, y }: IVec2) -> ! {
    fail(Error::run(format!("the score of the cell ({x}, {y}) cannot be compared, as NaN cannot")))
}

/// # Climbing and paths
impl<O: Parts, M> Me<'_, O, M> {
    /// The cell with the highest score among those near it that it could move to. It is its own cell
    /// unless another is better, and a tie among those others is settled at random.
    #[inline(always)]
    pub fn best_cell<Score: PartialOrd + Copy>(
        &mut self,
        near: Neighbourhood,
        score_of: impl Fn(IVec2) -> Score,
    ) -> IVec2 {
        let spot = self.row.spot();
        let draws = &mut *self.draws;
        let must_be_free = spot.scene.on_grid().clash != Clash::Share;
        let board = if must_be_free { spot.scene.board() } else { spot.scene.ground() };
        let checked_score = |cell| {
            let score = score_of(cell);
            if score.partial_cmp(&score).is_some() { score } else { refuse_score(cell) }
        };
        let mut best = spot.cell();
        let mut highest = checked_score(spot.cell());
        let mut ties = 0;
        board.for_each_open(
            spot.cell(),
            near,
            must_be_free,
            #[inline(always)]
            |cell| {
                let score = checked_score(cell);
                if (score == highest) & (ties > 0) {
                    ties += 1;
                    best = if draws.below(ties) == 0 { cell } else { best };
                }
                // Whether it is better is as good as random, so there is no branch on that.
                let is_better = score > highest;
                best = select_unpredictable(is_better, cell, best);
                highest = select_unpredictable(is_better, score, highest);
                ties = select_unpredictable(is_better, 1, ties);
            },
        );
        best
    }

    /// The first step of a shortest way to a [`Goal`], for [`move_to`](Self::move_to) or
    /// [`propose`](Self::propose). `None` if it is there, or there is no way.
    ///
    /// On a grid it is any of the nearer cells that it could move to, each as likely, and so `None` while
    /// other agents take them all.
    #[inline]
    pub fn step_towards<G: Goal>(&mut self, goal: G) -> Option<G::Step> {
        goal.step(self)
    }
}
