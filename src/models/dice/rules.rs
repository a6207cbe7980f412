//! One turn of the dice race.

use serde::{Deserialize, Serialize};

use super::{Die, Score, Seat, Settings, Square, Throw, Turn};
use crate::prelude::*;

/// What the counting die last showed. All players share it.
#[derive(Resource, Serialize, Deserialize)]
pub(super) struct LastFace(pub u32);

/// Rolls the die `rolls_per_turn` times.
pub(super) fn roll(
    settings: Res<Settings>,
    chance: Res<Chance>,
    mut face: ResMut<LastFace>,
    mut throw: ResMut<Throw>,
) {
    let Settings { sides, rolls_per_turn, .. } = *settings;
    let count_on = |_| {
        face.0 = face.0 % sides + 1;
        u64::from(face.0)
    };
    throw.sum = match settings.die {
        Die::Counting => (0..rolls_per_turn).map(count_on).sum(),
        _ => chance.shared("die").dice(rolls_per_turn, sides),
    };
}

/// Counts the sum off round the track, from the square of the player whose turn it is.
pub(super) fn find_landing(
    players: Query<(&Seat, &Square)>,
    turn: Res<Turn>,
    settings: Res<Settings>,
    mut throw: ResMut<Throw>,
) {
    let track = u64::from(settings.track);
    if let Some((_, square)) = players.iter().find(|&(&seat, _)| seat == turn.0) {
        throw.landing = ((u64::from(square.0) + throw.sum + track - 1) % track) as u32 + 1;
    }
}

/// Moves that player, and adds the square's number to their score.
pub(super) fn advance(
    mut players: Query<(&Seat, &mut Square, &mut Score)>,
    turn: Res<Turn>,
    throw: Res<Throw>,
) {
    if let Some((_, mut square, mut score)) = players.iter_mut().find(|&(&seat, ..)| seat == turn.0)
    {
        square.0 = throw.landing;
        score.0 = score.0.saturating_add(throw.landing);
    }
}

pub(super) fn next_player(mut turn: ResMut<Turn>, settings: Res<Settings>) {
    turn.pass(settings.players);
}

/// The first to reach the target wins at once.
pub(super) fn target_reached(scores: Query<&Score>, settings: Res<Settings>) -> bool {
    scores.iter().any(|score| score.0 >= settings.target)
}
