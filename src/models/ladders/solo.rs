//! One player alone on the board, a go at a time.
//!
//! A go is all the turns that a player takes before the next player's: one, or more through
//! `again`. A player is stuck if they can never reach the last square.

use std::ops::{AddAssign, Mul};

use super::Course;
use crate::engine::{Limits, Weight, dice_odds};
use crate::input::Error;

/// Chains of extra turns less likely than this are dropped. It is far below any printed digit.
const NEGLIGIBLE: f64 = 1e-50;

/// A probability, split by whether any of the players concerned can still win.
#[derive(Clone, Copy, Default)]
pub(super) struct Split {
    pub live: Weight,
    pub stuck: Weight,
}

impl Split {
    pub fn total(self) -> Weight {
        self.live + self.stuck
    }

    fn add(&mut self, is_live: bool, weight: Weight) {
        *(if is_live { &mut self.live } else { &mut self.stuck }) += weight;
    }
}

/// Both at once: all are stuck only if both parts are.
impl Mul for Split {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            live: self.live * other.total() + self.stuck * other.live,
            stuck: self.stuck * other.stuck,
        }
    }
}

impl AddAssign for Split {
    fn add_assign(&mut self, other: Self) {
        self.live += other.live;
        self.stuck += other.stuck;
    }
}

/// One way for a turn to go.
pub(super) struct Move {
    pub probability: Weight,
    pub landing: Option<u32>,
    /// The next spot, or `None` for a win.
    to: Option<usize>,
    again: bool,
}

/// The moves from each spot: twice the square, plus one if the player will lose a turn.
pub(super) struct Chain {
    pub moves: Vec<Vec<Move>>,
    pub is_live: Vec<bool>,
}

impl Chain {
    /// `None` if some go could last for ever, which would hold up the other players too.
    pub fn new(course: &Course, limits: Limits) -> Result<Option<Self>, Error> {
        let (rolls, last) = (dice_odds(course.rolls_per_turn, course.sides)?, course.last_square());
        limits.admit(last.into(), u64::from(last) * (rolls.len() * size_of::<Move>()) as u64)?;
        let stay = |square: u32, probability| Move {
            probability,
            landing: None,
            to: Some(2 * square as usize),
            again: false,
        };
        let turn = |square: u32, roll: u64, probability| match course.landing(square, roll) {
            None => stay(square, probability),
            Some(landing) => {
                let end = course.field(landing).jump.unwrap_or(landing);
                let to =
                    (end < last).then(|| 2 * end as usize + usize::from(course.field(end).skip));
                Move { probability, landing: Some(landing), to, again: course.field(end).again }
            }
        };
        let from = |square| {
            [
                rolls.iter().map(|&(roll, odds)| turn(square, roll, odds.probability)).collect(),
                vec![stay(square, Weight::ONE)],
            ]
        };
        let moves: Vec<Vec<Move>> = (0..last).flat_map(from).collect();
        let ends_go = leads_to(&moves, |turn| turn.to.is_none() || !turn.again);
        Ok(ends_go
            .iter()
            .all(|&ends| ends)
            .then(|| Self { is_live: leads_to(&moves, |turn| turn.to.is_none()), moves }))
    }
}

/// For each spot, whether some series of moves from it includes one that is `wanted`.
fn leads_to(moves: &[Vec<Move>], wanted: impl Fn(&Move) -> bool) -> Vec<bool> {
    let mut sources = vec![Vec::new(); moves.len()];
    for (spot, moves) in moves.iter().enumerate() {
        moves.iter().filter_map(|turn| turn.to).for_each(|to| sources[to].push(spot));
    }
    let mut leads: Vec<bool> = moves.iter().map(|moves| moves.iter().any(&wanted)).collect();
    let mut pending: Vec<usize> = (0..moves.len()).filter(|&spot| leads[spot]).collect();
    while let Some(spot) = pending.pop() {
        pending.extend(
            sources[spot].iter().filter(|&&source| !std::mem::replace(&mut leads[source], true)),
        );
    }
    leads
}

/// The turns of one go that come after the same number of extra turns in all.
#[derive(Default)]
pub(super) struct Turns {
    /// The probability of taking such a turn from each spot, and from any.
    pub from: Vec<Weight>,
    pub taken: Split,
    pub wins: Weight,
    pub gets_stuck: Weight,
}

/// One go: its turns, and the chance of not having won by its end, each by extra turns so far.
pub(super) struct Go {
    pub turns: Vec<Turns>,
    pub after: Vec<Split>,
}

/// Where a player may be between goes: by extra turns so far, then by spot.
pub(super) struct Solo(Vec<Vec<Weight>>);

impl Solo {
    pub fn new(chain: &Chain, start: u32) -> Self {
        let mut spots = vec![Weight::ZERO; chain.moves.len()];
        spots[2 * start as usize] = Weight::ONE;
        Self(vec![spots])
    }

    /// The chance of not having won yet, by extra turns so far.
    pub fn standing(&self, chain: &Chain) -> Vec<Split> {
        let split = |spots: &Vec<Weight>| {
            let mut split = Split::default();
            spots
                .iter()
                .zip(&chain.is_live)
                .for_each(|(&weight, &is_live)| split.add(is_live, weight));
            split
        };
        self.0.iter().map(split).collect()
    }

    pub fn go(&mut self, chain: &Chain) -> Go {
        let empty = || vec![Weight::ZERO; chain.moves.len()];
        let (mut before, mut turns, mut again) =
            (std::mem::take(&mut self.0).into_iter(), Vec::new(), empty());
        loop {
            let mut from = std::mem::replace(&mut again, empty());
            match before.next() {
                Some(waiting) => {
                    from.iter_mut().zip(waiting).for_each(|(sum, weight)| *sum += weight)
                }
                None if from.iter().all(|weight| weight.get() < NEGLIGIBLE) => break,
                None => {}
            }
            let (mut these, mut after) = (Turns::default(), empty());
            for (spot, &weight) in from.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
                these.taken.add(chain.is_live[spot], weight);
                for turn in &chain.moves[spot] {
                    let weight = weight * turn.probability;
                    let Some(to) = turn.to else {
                        these.wins += weight;
                        continue;
                    };
                    (if turn.again { &mut again } else { &mut after })[to] += weight;
                    if chain.is_live[spot] && !chain.is_live[to] {
                        these.gets_stuck += weight;
                    }
                }
            }
            turns.push(Turns { from, ..these });
            self.0.push(after);
        }
        while self.0.len() > 1
            && self
                .0
                .last()
                .is_some_and(|spots| spots.iter().all(|weight| weight.get() < NEGLIGIBLE))
        {
            self.0.pop();
        }
        Go { turns, after: self.standing(chain) }
    }
}
