//! How many steps each cell is from the nearest of some goals, by a breadth-first search.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use glam::IVec2;
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::grid::{Board, Layer, Neighbourhood};

const NO_WAY: u32 = u32::MAX;

/// A search around a goal gives up after one in so many of the board's cells.
const NEARBY_ONE_IN: usize = 64;

/// The fewest steps from each cell to one of some goals, from [`Board::distances_to`]. Keep it in a
/// resource, and have agents [`step_towards`](crate::each::Me::step_towards) it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distances {
    steps: Layer<u32>,
    /// The cells that one step leads to.
    near: Neighbourhood,
}

impl Distances {
    /// The steps from a cell. `None` if there is no way, as from an obstacle or past a wall.
    #[inline(always)]
    pub fn get(&self, cell: IVec2) -> Option<u32> {
        Some(self.steps[cell]).filter(|&steps| steps != NO_WAY)
    }

    /// The steps from every cell, with `u32::MAX` where there is no way.
    #[inline]
    pub fn layer(&self) -> &Layer<u32> {
        &self.steps
    }

    #[inline]
    pub(crate) fn near(&self) -> Neighbourhood {
        self.near
    }
}

/// # Paths
impl Board {
    /// The distances to the nearest of `goals`, around the obstacles and through any agents. A step
    /// goes to any cell of `near`, and counts as 1. A goal may be an obstacle itself.
    ///
    /// Fails if the board has no edge, or a goal is past a wall.
    ///
    /// ```
    /// use spinney::prelude::*;
    ///
    /// let mut walls = Bitboard::new(Edges::walls(3, 2)?);
    /// walls.insert(ivec2(1, 0))?;
    /// let to_the_door = Board::with_obstacles(walls).distances_to([ivec2(0, 0)], VonNeumann(1))?;
    /// assert_eq!(to_the_door.get(ivec2(2, 0)), Some(4));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn distances_to(
        &self,
        goals: impl IntoIterator<Item = IVec2>,
        near: Neighbourhood,
    ) -> Result<Distances, Error> {
        let edges = self.edges();
        if edges.are_endless() {
            return Err(Error::run("a board with no edge has too many cells to find paths on")
                .help("give it walls, or have it wrap"));
        }
        let mut steps = Layer::new(edges, NO_WAY);
        let mut first = Vec::new();
        for goal in goals {
            if std::mem::replace(steps.get_mut(goal)?, 0) == NO_WAY {
                first.extend(edges.locate(goal));
            }
        }
        let claim = |cell: IVec2, further| {
            let is_new = steps[cell] == NO_WAY;
            if is_new {
                steps[cell] = further;
            }
            is_new
        };
        self.search(first, near, claim).for_each(drop);
        Ok(Distances { steps, near })
    }

    /// The cells that lead to some goals, nearest first. `claim` notes a cell's steps unless it has some,
    /// and says whether it did.
    fn search(
        &self,
        goals: Vec<IVec2>,
        near: Neighbourhood,
        mut claim: impl FnMut(IVec2, u32) -> bool,
    ) -> impl Iterator<Item = IVec2> {
        let edges = self.edges();
        let mut front = VecDeque::from_iter(goals.into_iter().map(|goal| (goal, 0)));
        let offsets: Vec<IVec2> = near.offsets(edges).collect();
        std::iter::from_fn(move || {
            let (cell, steps) = front.pop_front()?;
            for earlier in offsets.iter().filter_map(|&offset| edges.locate(cell - offset)) {
                if !self.obstacles().is_some_and(|obstacles| obstacles.plane.has(earlier))
                    && claim(earlier, steps + 1)
                {
                    front.push_back((earlier, steps + 1));
                }
            }
            Some(cell)
        })
    }

    /// The steps to one goal, from `start` and from all cells that are nearer. A board's obstacles never
    /// change, so it keeps the answers for a goal that is far.
    pub(crate) fn ways_to_cell(
        &self,
        [start, goal]: [IVec2; 2],
        near: Neighbourhood,
    ) -> Result<StepsToGoal, Error> {
        let cells = self.edges().area().unwrap_or_default().count() as usize;
        let located = self.edges().locate(goal);
        let key = (located.unwrap_or(goal), near);
        if let Some(known) = self.known_distances.get(&key) {
            return Ok(StepsToGoal::Everywhere(known));
        }
        let mut steps = HashMap::from_iter([(key.0, 0)]);
        let claim =
            |cell, further| !steps.contains_key(&cell) && steps.insert(cell, further).is_none();
        let nearby = self.search(Vec::from_iter(located), near, claim);
        if nearby.take(cells / NEARBY_ONE_IN).any(|cell| cell == start) {
            return Ok(StepsToGoal::Nearby(steps));
        }
        let make = || self.distances_to([goal], near);
        self.known_distances
            .get_or_make(key, cells * size_of::<u32>(), make)
            .map(StepsToGoal::Everywhere)
    }
}

/// The steps to one goal.
pub(crate) enum StepsToGoal {
    Everywhere(Arc<Distances>),
    Nearby(HashMap<IVec2, u32>),
}

impl StepsToGoal {
    /// `u32::MAX` for a cell that has no way, or is further than was asked.
    #[inline]
    pub fn steps(&self, cell: IVec2) -> u32 {
        match self {
            Self::Everywhere(all) => all.steps[cell],
            Self::Nearby(some) => some.get(&cell).copied().unwrap_or(NO_WAY),
        }
    }
}
