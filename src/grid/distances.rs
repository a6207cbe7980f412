//! How many steps each cell is from the nearest of some goals, by a breadth-first search.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::IVec2;
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::grid::{Board, Layer, Neighbourhood};

const NO_WAY: u32 = u32::MAX;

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
        let (mut steps, mut front) = (Layer::new(edges, NO_WAY), VecDeque::new());
        for goal in goals {
            if std::mem::replace(steps.get_mut(goal)?, 0) == NO_WAY {
                front.extend(edges.locate(goal));
            }
        }
        let offsets: Vec<IVec2> = near.offsets(edges).collect();
        while let Some(cell) = front.pop_front() {
            let further = steps[cell] + 1;
            for earlier in offsets.iter().filter_map(|&offset| edges.locate(cell - offset)) {
                if steps[earlier] == NO_WAY
                    && !self.obstacles().is_some_and(|obstacles| obstacles.plane.has(earlier))
                {
                    steps[earlier] = further;
                    front.push_back(earlier);
                }
            }
        }
        Ok(Distances { steps, near })
    }

    /// The same for one goal. A board's obstacles never change, so it keeps the answers.
    pub(crate) fn distances_to_cell(
        &self,
        goal: IVec2,
        near: Neighbourhood,
    ) -> Result<Arc<Distances>, Error> {
        let bytes = self.edges().area().unwrap_or_default().count() as usize * size_of::<u32>();
        let key = (self.edges().locate(goal).unwrap_or(goal), near);
        self.known_distances.get_or_make(key, bytes, || self.distances_to([goal], near))
    }
}
