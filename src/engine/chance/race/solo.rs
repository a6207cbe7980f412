//! One player alone, a go at a time.
//!
//! A go is all the turns that a player takes before the next player's. A player is stuck if they can
//! never win.

use std::ops::{AddAssign, Mul};

use super::Chain;
use crate::base::{DoubleDouble, Error};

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
        let mut solo = Self::default();
        let mut spots = vec![DoubleDouble::ZERO; chain.moves.len()];
        spots[start as usize] = DoubleDouble::ONE;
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
        let mut go = Go::default();
        let mut again = empty();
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
            let mut wins = DoubleDouble::ZERO;
            let mut gets_stuck = DoubleDouble::ZERO;
            let mut after = empty();
            for (spot, &weight) in from.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
                for turn in &chain.moves[spot] {
                    let weight = weight * turn.likelihood.probability;
                    let Some(to) = turn.to.map(|to| to as usize) else {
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
