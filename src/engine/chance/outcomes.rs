//! The outcomes that a draw can have, and how likely each is.

use super::question::Question;
use crate::base::{DoubleDouble, Error};
use crate::engine::fail;

/// The most outcomes of one draw that exact mode will follow.
const MOST_OUTCOMES: u64 = 1 << 24;

/// How likely one outcome of a draw, or of all the draws of a round, is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Likelihood {
    pub probability: DoubleDouble,
    /// In how many equally likely ways it happens, or 0 if the draws are not of that kind.
    pub ways: u64,
}

impl Likelihood {
    /// The likelihood of either of two outcomes.
    pub fn or(self, other: Self) -> Self {
        let ways = if self.ways > 0 && other.ways > 0 { self.ways + other.ways } else { 0 };
        Self { probability: self.probability + other.probability, ways }
    }
}

/// Each answer that is possible. It is empty if those are the numbers below some count, each as likely.
pub(super) fn outcomes_of(question: Question<&[f64]>) -> Vec<(u64, Likelihood)> {
    match question {
        Question::Below(_) | Question::TwoBelow(..) => Vec::new(),
        Question::Flip(chance) => uneven([DoubleDouble::ONE - chance.into(), chance.into()]),
        Question::Weighted(weights) => in_proportion(weights),
        Question::Highest { count, sides } => in_proportion(&ways_of_highest_faces(count, sides)),
        Question::Dice { count, sides } => {
            dice_odds(count, sides).unwrap_or_else(|error| fail(error))
        }
    }
}

/// Each outcome that is possible, by its place.
fn uneven(probabilities: impl IntoIterator<Item = DoubleDouble>) -> Vec<(u64, Likelihood)> {
    let possible = (0..).zip(probabilities).filter(|(_, probability)| !probability.is_zero());
    possible.map(|(value, probability)| (value, Likelihood { probability, ways: 0 })).collect()
}

fn in_proportion(weights: &[f64]) -> Vec<(u64, Likelihood)> {
    // Scaling by a power of two is exact, and keeps the division clear of overflow.
    let exponent = libm::ilogb(weights.iter().sum());
    let weights = weights.iter().map(|&weight| DoubleDouble::from(libm::scalbn(weight, -exponent)));
    let total: DoubleDouble = weights.clone().sum();
    uneven(weights.map(|weight| weight / total))
}

/// In how many ways none, one or more of `count` dice show their highest face.
fn ways_of_highest_faces(count: u32, sides: u32) -> Vec<f64> {
    let mut ways = vec![1.0; count as usize + 1];
    for shown in (0..count).rev() {
        ways[shown as usize] = ways[shown as usize + 1] * f64::from((sides - 1) * (shown + 1))
            / f64::from(count - shown);
    }
    ways
}

/// Each sum of `count` dice, from the lowest, with how likely it is.
fn dice_odds(count: u32, sides: u32) -> Result<Vec<(u64, Likelihood)>, Error> {
    let all = u64::from(sides)
        .checked_pow(count)
        .filter(|&all| all <= 1 << 53 && u64::from(count) * u64::from(sides) <= MOST_OUTCOMES);
    let Some(all) = all else {
        return Err(Error::run(format!(
            "{count} dice of {sides} sides fall in too many ways for exact mode"
        ))
        .help("use fewer dice or sides, or `mode = \"sample\"`"));
    };
    let mut ways = vec![1u64];
    for _ in 0..count {
        // Each new count is the sum of a sliding window over the old ones.
        let at =
            |index: Option<usize>| index.and_then(|index| ways.get(index)).copied().unwrap_or(0);
        let slide = |window: &mut u64, index: usize| {
            *window = *window + at(Some(index)) - at(index.checked_sub(sides as usize));
            Some(*window)
        };
        ways = (0..ways.len() + sides as usize - 1).scan(0, slide).collect();
    }
    let likelihood = |ways| Likelihood {
        probability: DoubleDouble::from(ways as f64) / DoubleDouble::from(all as f64),
        ways,
    };
    Ok((count.into()..).zip(ways.into_iter().map(likelihood)).collect())
}
