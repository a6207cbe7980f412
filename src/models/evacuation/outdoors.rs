//! The floor between a building and the edge of its plan.
//!
//! Walls and exits part the floor into regions. One that reaches the edge is outdoors if an exit leads to
//! it from a region that does not. Otherwise it is a room that has the edge for a wall.

use super::floor::beside;
use crate::prelude::*;

/// The cells of `open` that can be reached from some others without leaving it.
fn reach(open: &Bitboard, starts: impl Iterator<Item = IVec2>) -> Result<Bitboard, Error> {
    let starts = starts.filter(|&cell| open.contains(cell));
    let distances =
        Board::with_obstacles(open.complement()?).distances_to(starts, VonNeumann(1))?;
    Ok(distances.layer().cells_where(|&steps| steps < u32::MAX))
}

/// Whether there is floor all along the edge, around an exit that is in a wall.
fn has_a_margin(walls: &Bitboard, exits: &Bitboard) -> bool {
    let is_in_a_wall = |cell| beside(cell).into_iter().any(|next| walls.contains(next));
    edge(walls.edges()).all(|cell| !walls.contains(cell) && !exits.contains(cell))
        && exits.cells().any(is_in_a_wall)
}

fn edge(edges: Edges) -> impl Iterator<Item = IVec2> {
    let last = edges.area().unwrap_or_default().size - 1;
    let rows = (0..=last.x).flat_map(move |x| [ivec2(x, 0), ivec2(x, last.y)]);
    rows.chain((0..=last.y).flat_map(move |y| [ivec2(0, y), ivec2(last.x, y)]))
}

pub(super) fn find(walls: &Bitboard, exits: &Bitboard) -> Result<Bitboard, Error> {
    let floor = walls.union(exits)?.complement()?;
    let at_the_edge = reach(&floor, edge(walls.edges()))?;
    let is_enclosed = |cell| floor.contains(cell) && !at_the_edge.contains(cell);
    let inner_sides = exits.cells().filter(|&cell| beside(cell).into_iter().any(is_enclosed));
    let doors = reach(exits, inner_sides)?;
    let outdoors = reach(&at_the_edge, doors.cells().flat_map(beside))?;
    let is_reached = exits.cells().flat_map(beside).any(|cell| at_the_edge.contains(cell));
    if outdoors.is_empty() && is_reached && has_a_margin(walls, exits) {
        return Err(Error::param(
            "crowd",
            "the floor is open to the margin of the plan, so nothing says what is indoors",
        )
        .help(
            "mark each gap in the outer wall as an exit, crop the margin, or set `outdoors = true`",
        ));
    }
    Ok(outdoors)
}
