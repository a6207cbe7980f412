//! The Royal Game of Ur, a race for two in which captures make the game loop.
//!
//! ```sh
//! cargo run --release --example ur -- run ur --set 'policy=["best", "random"]' --set samples=100000
//! cargo run --release --example ur -- run ur --set 'squares=[[3, 9], [0, 11]]'
//! ```

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// Race over 14 squares. 5 to 12 are shared, and 4, 8 and 14 are safe and give another roll.
    struct Ur {
        /// How many each player has.
        #[schemars(range(min = 1, max = 7))]
        pieces: usize = 2,
        /// For each seat, where its pieces start: 0 is waiting, as any others are, and 15 is home.
        squares: [Vec<u8>; 2] = Default::default(),
    }
}

const HOME: u8 = 15;

/// Each player's squares are in order, so that equal positions are one state.
#[derive(Resource, Serialize, Deserialize)]
struct Race {
    seat: usize,
    squares: [Vec<u8>; 2],
}

#[derive(Serialize)]
struct Throw {
    own: Vec<u8>,
    other: Vec<u8>,
    roll: u8,
}

#[derive(Serialize)]
struct Move {
    from: u8,
}

fn play(race: ResMut<Race>, chance: Res<Chance>) {
    let (Race { seat, squares: [first, second] }, mut draws) =
        (race.into_inner(), chance.shared("turn"));
    let (own, other) = if *seat == 1 { (first, second) } else { (second, first) };
    let roll = draws.dice(4, 2) as u8 - 4;
    let is_free =
        |to| to == HOME || (to < HOME && !own.contains(&to) && !(to == 8 && other.contains(&8)));
    let movable = (0..HOME).filter(|from| own.contains(from) && is_free(from + roll));
    let moves: Vec<Move> = movable.map(|from| Move { from }).collect();
    let throw = Throw { own: own.clone(), other: other.clone(), roll };
    if let Some(&Move { from }) = draws.choose(*seat, &throw, &moves) {
        let to = from + roll;
        own.iter_mut().filter(|square| **square == from).take(1).for_each(|square| *square = to);
        other
            .iter_mut()
            .filter(|square| **square == to && (5..=12).contains(&to))
            .for_each(|square| *square = 0);
        own.sort_unstable();
        other.sort_unstable();
        if [4, 8, 14].contains(&to) {
            return;
        }
    }
    *seat = 3 - *seat;
}

fn winner(race: Res<Race>) -> Option<usize> {
    (1..=2).find(|seat| race.squares[seat - 1][0] == HOME)
}

impl Model for Ur {
    const NAME: &'static str = "ur";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("ur", "model = 'ur'\npolicy = 'best'")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let mut squares = self.squares.clone();
        for own in &mut squares {
            own.resize(self.pieces.max(own.len()), 0);
            own.sort_unstable();
        }
        let count =
            |seat: usize, square| squares[seat].iter().filter(|&&own| own == square).count();
        let is_shared = |square| usize::from((5..=12).contains(&square));
        let is_crowded = |square| {
            (0..2).any(|seat| count(seat, square) + is_shared(square) * count(1 - seat, square) > 1)
        };
        let is_amiss =
            |own: &Vec<u8>| own.len() > self.pieces || own[0] >= HOME || own[own.len() - 1] > HOME;
        if squares.iter().any(is_amiss) || (1..HOME).any(is_crowded) {
            return Err(Error::param("squares", "no game that is under way has these `squares`"));
        }
        plan.insert(Race { seat: 1, squares }).state::<Race>().add(Stage::Move, play);
        plan.finish_when(winner.map(|seat| seat.is_some())).winner(2, winner);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Ur>())
}
