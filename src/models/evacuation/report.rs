//! What an evacuation reports.

use serde::Serialize;

use super::rules::{Escaped, Exits};
use super::{Floor, Person};
use crate::prelude::*;

/// The most cells across or down that crowding is counted for one by one.
const FINEST: i32 = 1024;

/// Crowding is counted in squares of `side` cells, `across` of them to a row.
#[derive(Resource)]
pub(super) struct Crowding {
    side: i32,
    across: i32,
}

pub(super) fn add(plan: &mut Plan, floor: &Floor, size: IVec2) {
    let side = (size.max_element() - 1) / FINEST + 1;
    let squares = (size - 1) / side + 1;
    plan.results(totals)
        .tally_from_one::<Exits>("exits", floor.door_count)
        .insert(Crowding { side, across: squares.x })
        .tally_by_cell::<Crowding>("crowding", squares.x as usize, squares.y as usize)
        .metric("inside", |people: Query<(), With<Person>>| people.count())
        .metric("escaped", |escaped: Res<Escaped>| escaped.0)
        .metric("moved", |moved: Res<crate::grid::Moved>| moved.count())
        .paint("exits", 'E', |floor: &Floor| floor.exits.clone())
        .paint_agents("people", 'P', |_: &Person| true);
}

/// Counts each person on the cell where they end the round.
pub(super) fn count_crowding(
    people: Query<&Position, With<Person>>,
    crowding: Res<Crowding>,
    mut tally: ResMut<Tally<Crowding>>,
) {
    let &Crowding { side, across } = &*crowding;
    let tally = &mut *tally;
    people.iter().for_each(|position| {
        let square = if side == 1 { position.cell() } else { position.cell() / side };
        tally.add((square.y * across + square.x) as usize);
    });
}

#[derive(Serialize)]
struct Totals {
    people: u64,
    escaped: u64,
    trapped: u64,
    evacuation_rounds: Option<u64>,
}

fn totals(
    people: Query<&Position, With<Person>>,
    floor: Res<Floor>,
    escaped: Res<Escaped>,
    round: Res<Round>,
) -> Totals {
    let trapped = people.iter().filter(|position| floor.distance(position.cell()).is_none());
    let inside = people.count() as u64;
    let trapped = trapped.count() as u64;
    Totals {
        people: escaped.0 + inside,
        escaped: escaped.0,
        trapped,
        evacuation_rounds: Some(round.get()).filter(|&round| round > 0 && inside == trapped),
    }
}
