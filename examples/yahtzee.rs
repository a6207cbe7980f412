//! Yahtzee for one, with no bonus or joker: best play for a reward, with two kinds of choice.
//!
//! ```sh
//! cargo run --release --example yahtzee -- run yahtzee --set 'open=["Sixes", "FullHouse", "Chance"]'
//! cargo run --release --example yahtzee -- run yahtzee --set max_states=20000000
//! ```

use std::array::from_fn;

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

use self::Row::*;

parameters! {
    /// Throw five dice up to three times, keeping any, and score them in a row that is open.
    struct Yahtzee {
        /// The rows that are open at the start.
        #[schemars(length(min = 1))]
        open: Vec<Row> = ROWS.to_vec(),
    }
}

#[rustfmt::skip]
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Row { Ones, Twos, Threes, Fours, Fives, Sixes, ThreeAlike, FourAlike, FullHouse, SmallStraight, LargeStraight, FiveAlike, Chance }

#[rustfmt::skip]
const ROWS: [Row; 13] = [Ones, Twos, Threes, Fours, Fives, Sixes, ThreeAlike, FourAlike, FullHouse, SmallStraight, LargeStraight, FiveAlike, Chance];

/// A throw and the choice after it are separate rounds, so that equal dice are one state.
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Card {
    open: Vec<Row>,
    dice: Vec<u32>,
    throws: u8,
}

fn score(row: Row, dice: &[u32]) -> u32 {
    let count = |face: u32| dice.iter().filter(|&&die| die == face).count() as u32;
    let (sum, most) = (dice.iter().sum(), (1..=6).map(count).max().unwrap_or(0));
    let has_run = |length| (1..=6).any(|low| (low..low + length).all(|face| count(face) > 0));
    match row {
        ThreeAlike => u32::from(most >= 3) * sum,
        FourAlike => u32::from(most >= 4) * sum,
        FullHouse => u32::from(most == 3 && (1..=6).any(|face| count(face) == 2)) * 25,
        SmallStraight => u32::from(has_run(4)) * 30,
        LargeStraight => u32::from(has_run(5)) * 40,
        FiveAlike => u32::from(most == 5) * 50,
        Chance => sum,
        upper => count(upper as u32 + 1) * (upper as u32 + 1),
    }
}

/// Each different set of dice to keep, as how many there are of each face.
fn keeps(dice: &[u32]) -> Vec<[u8; 6]> {
    let mut all = Vec::with_capacity(1 << dice.len());
    all.push([0; 6]);
    for alike in dice.chunk_by(|one, other| one == other) {
        for place in 0..all.len() * alike.len() {
            let fewer: [u8; 6] = all[place];
            all.push(from_fn(|face| fewer[face] + u8::from(face + 1 == alike[0] as usize)));
        }
    }
    all
}

fn play(mut card: ResMut<Card>, chance: Res<spinney::Chance>, mut points: ResMut<Tally<Card>>) {
    let mut draws = chance.shared("turn");
    if card.dice.len() < 5 {
        let thrown = draws.pool(5 - card.dice.len() as u32, 6);
        card.dice.extend(thrown);
        card.dice.sort_unstable();
        card.throws += 1;
    } else if card.throws < 3 {
        let keep = *draws.choose(1, &*card, &keeps(&card.dice)).unwrap_or(&[0; 6]);
        let kept =
            (1..).zip(keep).flat_map(|(face, count)| std::iter::repeat_n(face, count.into()));
        card.dice.clear();
        card.dice.extend(kept);
        card.throws += u8::from(card.dice.len() == 5);
    } else if let Some(&row) = draws.choose(1, &*card, &card.open) {
        points.add(score(row, &card.dice) as usize);
        card.open.retain(|&open| open != row);
        card.dice.clear();
        card.throws = 0;
    }
}

impl Model for Yahtzee {
    const NAME: &'static str = "yahtzee";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("yahtzee", "model = 'yahtzee'\npolicy = 'best'")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let open = ROWS.into_iter().filter(|row| self.open.contains(row)).collect();
        plan.insert(Card { open, dice: Vec::new(), throws: 0 }).state::<Card>();
        plan.add(Stage::Move, play).finish_when(|card: Res<Card>| card.open.is_empty());
        plan.tally::<Card>("points", 51).maximise("points");
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Yahtzee>())
}
