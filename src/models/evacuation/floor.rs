//! The static floor field: how far each cell is from the nearest exit.

use std::collections::BTreeMap;

use crate::base::has_room_for;
use crate::grid::Distances;
use crate::prelude::*;

/// The way out from each cell.
#[derive(Resource)]
pub struct Floor {
    distances: Distances,
    pub(super) exits: Bitboard,
    /// The exit that each exit cell is part of.
    doors: BTreeMap<[i32; 2], usize>,
    pub(super) door_count: usize,
}

pub(super) fn beside(cell: IVec2) -> [IVec2; 4] {
    Direction::ALL.map(|way| cell + way.step())
}

impl Floor {
    pub(super) fn new(board: &Board, exits: &Bitboard) -> Result<Self, Error> {
        let cells = board.edges().area().unwrap_or_default().count();
        // Beside the distances go a few more bit planes.
        if !has_room_for(cells * (size_of::<u32>() as u64 + 1)) {
            let problem = format!("a plan of {cells} cells is too large for the memory at hand");
            return Err(Error::input(problem).help("use a smaller plan"));
        }
        let distances = board.distances_to(exits.cells(), VonNeumann(1))?;

        // Exit cells that touch are one exit. Exits are numbered in reading order.
        let mut doors = BTreeMap::new();
        let mut door_count = 0;
        let mut unnumbered = exits.clone();
        for first in exits.cells() {
            let mut pending = vec![first];
            let known = doors.len();
            while let Some(cell) = pending.pop() {
                if unnumbered.remove(cell) {
                    doors.insert(cell.to_array(), door_count);
                    pending.extend(beside(cell));
                }
            }
            door_count += usize::from(doors.len() > known);
        }
        Ok(Self { distances, exits: exits.clone(), doors, door_count })
    }

    /// The steps from a cell to the nearest exit. `None` for a wall, or if there is no way out.
    #[inline]
    pub fn distance(&self, cell: IVec2) -> Option<u32> {
        self.distances.get(cell)
    }

    /// Which exit a cell is part of, counted from 0.
    #[inline]
    pub fn exit(&self, cell: IVec2) -> Option<usize> {
        self.exits.contains(cell).then(|| self.doors[&cell.to_array()])
    }
}
