//! One round of a race.

use serde::{Deserialize, Serialize};

use super::{Course, Seat, Square, Turn};
use crate::prelude::*;

/// Whether a player will lose their next turn.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting(pub bool);

/// This round's move. Change it between the systems that fill it in and use it.
#[derive(Resource, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Throw {
    /// The sum of the rolls, from `roll` on. `None` in a lost turn, and from `count_streak` on for a
    /// roll that is not played.
    pub sum: Option<u64>,
    /// The square landed on from `find_landing` on, and the final square from `jump` on. `None` if
    /// the player does not move.
    pub square: Option<u32>,
}

/// How many rolls of `again_on` the player has had in a row.
#[derive(Resource, Serialize, Deserialize)]
struct Streak(u8);

/// The tag of the tally of how often each seat gets the die.
struct Turns;

/// The tag of the tally of landings, whose first bin is square 1.
struct Landings;

pub(super) fn add(plan: &mut Plan, course: Course) {
    plan.insert(Turn::FIRST).scratch::<Throw>();
    plan.state::<Seat>().state::<Square>().state::<Waiting>().state::<Turn>();
    plan.setup(|mut agents: Agents, course: Res<Course>| {
        (1..)
            .zip(&course.starts)
            .for_each(|(seat, &start)| agents.spawn((Seat(seat), Square(start), Waiting(false))));
    });

    plan.add(Stage::Propose, roll)
        .add(Stage::Resolve, find_landing)
        .add(Stage::Resolve, jump)
        .add(Stage::Move, advance)
        .add(Stage::Move, bump)
        .add(Stage::Rotate, next_player)
        .finish_when(last_square_reached);

    plan.winner(course.starts.len(), winner);
    plan.tally_from_one::<Landings>("landings", course.last_square() as usize);
    plan.metric("squares", |players: Query<(&Seat, &Square)>| {
        Vec::from_iter(players.iter().sort::<&Seat>().map(|(_, square)| square.0))
    });
    plan.column("seat", |seat: &Seat| seat.0).column("square", |square: &Square| square.0);

    if course.streak.is_some() {
        plan.insert(Streak(0)).state::<Streak>().add_before("jump", count_streak);
    }
    if course.again_on.is_empty() {
        plan.takes_turns();
    } else {
        plan.tally_from_one::<Turns>("turns", course.starts.len()).add(Stage::Rotate, count_turn);
        plan.setup(|mut turns: ResMut<Tally<Turns>>| turns.add(0));
    }
    plan.insert(course);
}

/// Rolls the dice, unless this turn is lost.
fn roll(
    mut players: Query<(&Seat, &mut Waiting)>,
    turn: Res<Turn>,
    course: Res<Course>,
    chance: Res<Chance>,
    mut throw: ResMut<Throw>,
) {
    let Some((_, mut waiting)) = players.iter_mut().find(|&(&seat, _)| seat == turn.0) else {
        return;
    };
    if !std::mem::take(&mut waiting.0) {
        throw.sum = Some(course.roll(&mut chance.shared("die")));
    }
}

/// Counts the roll off, as far as `start_on` and `overshoot` allow.
fn find_landing(
    players: Query<(&Seat, &Square)>,
    turn: Res<Turn>,
    course: Res<Course>,
    mut throw: ResMut<Throw>,
) {
    let Some((_, square)) = players.iter().find(|&(&seat, _)| seat == turn.0) else { return };
    throw.square = throw.sum.and_then(|sum| course.landing(square.0, sum));
}

/// The roll that completes a streak is not played, and sends the player back to 0.
fn count_streak(course: Res<Course>, mut streak: ResMut<Streak>, mut throw: ResMut<Throw>) {
    streak.0 = if course.rolls_again(throw.sum) { streak.0 + 1 } else { 0 };
    if Some(streak.0) == course.streak {
        streak.0 = 0;
        throw.sum = None;
        throw.square = Some(0);
    }
}

/// Counts the landing, and takes at most one ladder or chute from it.
fn jump(course: Res<Course>, mut throw: ResMut<Throw>, mut landings: ResMut<Tally<Landings>>) {
    let Some(square) = throw.square.filter(|&square| square > 0) else { return };
    landings.add(square as usize - 1);
    throw.square = course.field(square).jump.or(throw.square);
}

/// Puts the player on the final square, which may cost their next turn.
fn advance(
    mut players: Query<(&Seat, &mut Square, &mut Waiting)>,
    turn: Res<Turn>,
    course: Res<Course>,
    throw: Res<Throw>,
) {
    let Some(to) = throw.square else { return };
    if let Some((_, mut square, mut waiting)) =
        players.iter_mut().find(|&(&seat, ..)| seat == turn.0)
    {
        square.0 = to;
        waiting.0 = course.field(to).skip;
    }
}

/// With `bump`, anyone else on that square goes back to 0.
fn bump(
    mut players: Query<(&Seat, &mut Square)>,
    turn: Res<Turn>,
    course: Res<Course>,
    throw: Res<Throw>,
) {
    if course.bump {
        let others = players
            .iter_mut()
            .filter(|(seat, square)| **seat != turn.0 && Some(square.0) == throw.square);
        others.for_each(|(_, mut square)| square.0 = 0);
    }
}

fn keeps_the_die(course: &Course, throw: &Throw) -> bool {
    course.rolls_again(throw.sum) || throw.square.is_some_and(|square| course.field(square).again)
}

/// Passes the turn, unless the roll or the final square gives another.
fn next_player(mut turn: ResMut<Turn>, course: Res<Course>, throw: Res<Throw>) {
    if !keeps_the_die(&course, &throw) {
        turn.pass(course.players());
    }
}

/// Counts the turn of a player who has just been passed the die, in a game that goes on.
fn count_turn(
    squares: Query<&Square>,
    turn: Res<Turn>,
    course: Res<Course>,
    throw: Res<Throw>,
    mut turns: ResMut<Tally<Turns>>,
) {
    if !keeps_the_die(&course, &throw) && !last_square_reached(squares, course) {
        turns.add(usize::from(turn.0.0) - 1);
    }
}

fn last_square_reached(squares: Query<&Square>, course: Res<Course>) -> bool {
    squares.iter().any(|square| square.0 >= course.last_square())
}

fn winner(players: Query<(&Seat, &Square)>, course: Res<Course>) -> Option<usize> {
    players
        .iter()
        .filter(|(_, square)| square.0 >= course.last_square())
        .map(|(seat, _)| seat.0.into())
        .min()
}
