//! One turn of a race.

use super::{Course, Seat, Square, Throw, Turn, Waiting};
use crate::prelude::*;

/// The tag of the tally of landings, whose first bin is square 1.
pub(super) struct Landings;

/// Rolls the dice, unless this turn is lost.
pub(super) fn roll(
    mut players: Query<(&Seat, &mut Waiting)>,
    (turn, course, chance): (Res<Turn>, Res<Course>, Res<Chance>),
    mut throw: ResMut<Throw>,
) {
    let Some((_, mut waiting)) = players.iter_mut().find(|&(&seat, _)| seat == turn.0) else {
        return;
    };
    if !std::mem::take(&mut waiting.0) {
        throw.sum = Some(chance.shared("die").dice(course.rolls_per_turn, course.sides));
    }
}

/// Counts the roll off, as far as `overshoot` allows.
pub(super) fn find_landing(
    players: Query<(&Seat, &Square)>,
    (turn, course): (Res<Turn>, Res<Course>),
    mut throw: ResMut<Throw>,
) {
    let Some((_, square)) = players.iter().find(|&(&seat, _)| seat == turn.0) else { return };
    throw.square = throw.sum.and_then(|sum| course.landing(square.0, sum));
}

/// Counts the landing, and takes at most one ladder or chute from it.
pub(super) fn jump(
    course: Res<Course>,
    mut throw: ResMut<Throw>,
    mut landings: ResMut<Tally<Landings>>,
) {
    let Some(square) = throw.square.filter(|&square| square > 0) else { return };
    landings.add(square as usize - 1);
    throw.square = course.field(square).jump.or(throw.square);
}

/// Puts the player on the final square, which may cost their next turn.
pub(super) fn advance(
    mut players: Query<(&Seat, &mut Square, &mut Waiting)>,
    (turn, course, throw): (Res<Turn>, Res<Course>, Res<Throw>),
) {
    let Some(to) = throw.square else { return };
    if let Some((_, mut square, mut waiting)) =
        players.iter_mut().find(|&(&seat, ..)| seat == turn.0)
    {
        (square.0, waiting.0) = (to, course.field(to).skip);
    }
}

/// With `bump`, anyone else on that square goes back to 0.
pub(super) fn bump(
    mut players: Query<(&Seat, &mut Square)>,
    (turn, course, throw): (Res<Turn>, Res<Course>, Res<Throw>),
) {
    if course.bump {
        let others = players
            .iter_mut()
            .filter(|(seat, square)| **seat != turn.0 && Some(square.0) == throw.square);
        others.for_each(|(_, mut square)| square.0 = 0);
    }
}

/// Passes the turn, unless the final square gives another.
pub(super) fn next_player(mut turn: ResMut<Turn>, (course, throw): (Res<Course>, Res<Throw>)) {
    if !throw.square.is_some_and(|square| course.field(square).again) {
        turn.pass(course.players());
    }
}

pub(super) fn last_square_reached(squares: Query<&Square>, course: Res<Course>) -> bool {
    squares.iter().any(|square| square.0 >= course.last_square())
}

pub(super) fn winner(players: Query<(&Seat, &Square)>, course: Res<Course>) -> Option<usize> {
    players
        .iter()
        .filter(|(_, square)| square.0 >= course.last_square())
        .map(|(seat, _)| seat.0.into())
        .min()
}
