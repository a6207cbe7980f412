//! One player alone on the board, a go at a time.
//!
//! A go is all the turns that a player takes before the next player's: one, or more through
//! `again`. A player is stuck if they can never reach the last square.

use std::ops::{AddAssign, Mul};

use super::Course;
use crate::base::{DoubleDouble, Error};
use crate::engine::{Limits, dice_odds, sums_of_faces};

/// A probability, split by whether any of the players concerned can still win.
#[derive(Clone, Copy, Default)]
pub(super) struct Split {
    pub live: DoubleDouble,
    pub stuck: DoubleDouble,
}

impl Split {
    pub fn total(self) -> DoubleDouble {
        self.live + self.stuck
    }

    fn add(&mut self, is_live: bool, weight: DoubleDouble) {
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
    pub probability: DoubleDouble,
    pub landing: Option<u32>,
    /// The next spot, or `None` for a win.
    pub to: Option<usize>,
    again: bool,
}

/// The moves from each spot: twice the square, plus one if the player will lose a turn.
pub(super) struct Chain {
    pub moves: Vec<Vec<Move>>,
    pub is_live: Vec<bool>,
    pub leads_to_again: Vec<bool>,
}

impl Chain {
    /// `None` if some go could last for ever, which would hold up the other players too.
    pub fn new(course: &Course, limits: Limits) -> Result<Option<Self>, Error> {
        let (rolls, last) = (roll_odds(course)?, course.last_square());
        limits
            .admit(last.into(), u64::from(last) * ((rolls.len() + 1) * size_of::<Move>()) as u64)?;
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
                // A lone player has every turn anyway.
                let again = course.field(end).again && course.players() > 1;
                Move { probability, landing: Some(landing), to, again }
            }
        };
        let from = |square| {
            [
                rolls.iter().map(|&(roll, odds)| turn(square, roll, odds)).collect(),
                vec![stay(square, DoubleDouble::ONE)],
            ]
        };
        let moves: Vec<Vec<Move>> = (0..last).flat_map(from).collect();
        let ends_go = leads_to(&moves, |turn| turn.to.is_none() || !turn.again);
        Ok(ends_go.iter().all(|&ends| ends).then(|| Self {
            is_live: leads_to(&moves, |turn| turn.to.is_none()),
            leads_to_again: leads_to(&moves, |turn| turn.again),
            moves,
        }))
    }
}

/// Each sum of a turn's rolls, with its probability.
fn roll_odds(course: &Course) -> Result<Vec<(u64, DoubleDouble)>, Error> {
    let Some(faces) = &course.faces else {
        let sums = dice_odds(course.rolls_per_turn, course.sides)?.into_iter();
        return Ok(sums.map(|(sum, odds)| (sum, odds.probability)).collect());
    };
    let sums = sums_of_faces(course.rolls_per_turn, faces)?;
    let all = DoubleDouble::from(sums.iter().map(|&(_, ways)| ways).sum::<f64>());
    Ok(sums.into_iter().map(|(sum, ways)| (sum as u64, DoubleDouble::from(ways) / all)).collect())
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

/// Where a player who has not won may be. Both lists are by extra turns so far.
#[derive(Default)]
pub(super) struct Solo {
    /// The probability of being on each spot, and on any.
    pub spots: Vec<Vec<DoubleDouble>>,
    pub standing: Vec<Split>,
}

/// One go. Its turns are listed by extra turns so far.
#[derive(Default)]
pub(super) struct Go {
    /// Where each turn is taken from.
    pub during: Solo,
    pub wins: Vec<DoubleDouble>,
    pub gets_stuck: Vec<DoubleDouble>,
    pub after: Solo,
}

impl Solo {
    pub fn new(chain: &Chain, start: u32) -> Self {
        let (mut solo, mut spots) = (Self::default(), vec![DoubleDouble::ZERO; chain.moves.len()]);
        spots[2 * start as usize] = DoubleDouble::ONE;
        solo.push(spots, chain);
        solo
    }

    fn push(&mut self, spots: Vec<DoubleDouble>, chain: &Chain) {
        let mut split = Split::default();
        let taken = spots.iter().zip(&chain.is_live).filter(|(weight, _)| !weight.is_zero());
        taken.for_each(|(&weight, &is_live)| split.add(is_live, weight));
        self.standing.push(split);
        self.spots.push(spots);
    }

    /// Follows the next go as far as `most_extra` extra turns in all, or until more are
    /// `negligible`. `admit` may refuse a number of rows of spots.
    pub fn go(
        &self,
        chain: &Chain,
        most_extra: usize,
        negligible: f64,
        admit: impl Fn(usize) -> Result<(), Error>,
    ) -> Result<Go, Error> {
        let empty = || vec![DoubleDouble::ZERO; chain.moves.len()];
        let is_negligible =
            |spots: &[DoubleDouble]| spots.iter().all(|weight| weight.get() < negligible);
        let (mut go, mut again) = (Go::default(), empty());
        for extra in 0..=most_extra {
            let mut from = std::mem::replace(&mut again, empty());
            match self.spots.get(extra) {
                Some(waiting) => {
                    from.iter_mut().zip(waiting).for_each(|(sum, &weight)| *sum += weight)
                }
                None if is_negligible(&from) => break,
                None => {}
            }
            admit(extra + 1)?;
            let (mut wins, mut gets_stuck, mut after) =
                (DoubleDouble::ZERO, DoubleDouble::ZERO, empty());
            for (spot, &weight) in from.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
                for turn in &chain.moves[spot] {
                    let weight = weight * turn.probability;
                    let Some(to) = turn.to else {
                        wins += weight;
                        continue;
                    };
                    (if turn.again { &mut again } else { &mut after })[to] += weight;
                    if chain.is_live[spot] && !chain.is_live[to] {
                        gets_stuck += weight;
                    }
                }
            }
            go.during.push(from, chain);
            go.wins.push(wins);
            go.gets_stuck.push(gets_stuck);
            go.after.push(after, chain);
        }
        let rows = go.after.spots.iter().rposition(|spots| !is_negligible(spots)).unwrap_or(0) + 1;
        go.after.spots.truncate(rows);
        go.after.standing.truncate(rows);
        Ok(go)
    }
}
