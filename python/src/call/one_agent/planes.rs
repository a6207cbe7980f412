//! The cells of the agents that pass some tests, so that a wide search counts bits and visits nobody.
//!
//! They are for a bounded board on which no cell is shared, and last for one loop.

use smallvec::SmallVec;
use spinney::prelude::*;

/// The places of some columns, each with the bits that it must have.
pub type Tests = SmallVec<[(usize, u64); 3]>;

/// Any more sets of tests go without.
const MOST: usize = 8;

#[derive(Default)]
pub struct Planes {
    all: Vec<(Tests, Bitboard)>,
    /// Each living agent's cell, by its entity's index. It is empty until there is a plane.
    cells: Vec<Option<IVec2>>,
}

fn mark(plane: &mut Bitboard, cell: IVec2, is_set: bool) {
    if is_set {
        plane.insert(cell).expect("an agent's cell is on the board");
    } else {
        plane.remove(cell);
    }
}

impl Planes {
    #[inline]
    pub fn get(&self, tests: &Tests) -> Option<&Bitboard> {
        self.all.iter().find(|(own, _)| own == tests).map(|(_, plane)| plane)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.all.len() < MOST
    }

    /// `agents` are all that live, with their cells and whether they pass.
    pub fn add(&mut self, tests: Tests, edges: Edges, agents: Vec<(Entity, IVec2, bool)>) {
        let mut plane = Bitboard::new(edges);
        for (agent, cell, passes) in agents {
            let index = agent.index_u32() as usize;
            self.cells.resize(self.cells.len().max(index + 1), None);
            self.cells[index] = Some(cell);
            mark(&mut plane, cell, passes);
        }
        self.all.push((tests, plane));
    }

    /// Notes that an agent has gone to a cell, or has died.
    #[inline]
    pub fn shift(&mut self, agent: Entity, to: Option<IVec2>) {
        let Some(cell) = self.cells.get_mut(agent.index_u32() as usize) else { return };
        let Some(from) = std::mem::replace(cell, to) else { return };
        for (_, plane) in &mut self.all {
            if plane.remove(from) {
                to.into_iter().for_each(|to| mark(plane, to, true));
            }
        }
    }

    /// Notes that an agent's columns have changed.
    #[inline]
    pub fn retest(&mut self, agent: Entity, passes: impl Fn(&Tests) -> bool) {
        let Some(&Some(cell)) = self.cells.get(agent.index_u32() as usize) else { return };
        self.all.iter_mut().for_each(|(tests, plane)| mark(plane, cell, passes(tests)));
    }
}
