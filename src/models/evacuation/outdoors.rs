//! The floor between a building and the edge of its plan.
//!
//! Walls and exits part the floor into regions. One that reaches the edge is outdoors if an exit leads to
//! it from a region that does not. Otherwise it is a room that has the edge for a wall.

use std::collections::VecDeque;

use crate::prelude::*;

fn beside(cell: IVec2) -> [IVec2; 4] {
    Direction::ALL.map(|way| cell + way.step())
}

/// The cells that can be reached from some others, over those that are open.
fn reach(
    edges: Edges,
    starts: impl Iterator<Item = IVec2>,
    is_open: impl Fn(IVec2) -> bool,
) -> Result<Bitboard, Error> {
    let (mut reached, mut front) = (Bitboard::new(edges), VecDeque::from_iter(starts));
    while let Some(cell) = front.pop_front() {
        if edges.locate(cell).is_some() && is_open(cell) && reached.insert(cell)? {
            front.extend(beside(cell));
        }
    }
    Ok(reached)
}

pub(super) fn find(walls: &Bitboard, exits: &Bitboard) -> Result<Bitboard, Error> {
    let (edges, is_floor) = (walls.edges(), |cell| !walls.contains(cell) && !exits.contains(cell));
    let last = edges.area().unwrap_or_default().size - 1;
    let rows = (0..=last.x).flat_map(|x| [ivec2(x, 0), ivec2(x, last.y)]);
    let columns = (0..=last.y).flat_map(|y| [ivec2(0, y), ivec2(last.x, y)]);
    let at_the_edge = reach(edges, rows.chain(columns), is_floor)?;
    let is_enclosed =
        |cell| edges.locate(cell).is_some() && is_floor(cell) && !at_the_edge.contains(cell);
    let inner_sides = exits.cells().filter(|&cell| beside(cell).into_iter().any(is_enclosed));
    let doors = reach(edges, inner_sides, |cell| exits.contains(cell))?;
    reach(edges, doors.cells().flat_map(beside), |cell| at_the_edge.contains(cell))
}
