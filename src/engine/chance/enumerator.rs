//! Exact mode's chance: instead of drawing, give each combination of outcomes in turn.
//!
//! A round is first run with no draw known. Each draw that it makes joins a list and takes its first
//! outcome. After the round, the last draw moves on to its next outcome, or is dropped if it has
//! none left, like an odometer. Draws are known by their keys, not by their order. In a search for
//! best play, choices join the list too.

use std::sync::Arc;

use foldhash::HashMap;

use super::choices::Choice;
use super::question::Question;
use crate::base::{DoubleDouble, Error};
use crate::engine::run::failure::fail;

/// The most outcomes of one draw that exact mode will follow.
const MOST_OUTCOMES: u64 = 1 << 24;

/// The most draws in a row that exact mode will follow. More come of a loop that draws until it is
/// lucky, which has outcomes without end.
const MOST_DRAWS: usize = 10_000;

/// How many outcomes of earlier questions are kept.
const MOST_KEPT: usize = 1 << 16;

/// How likely one outcome of a draw, or of all the draws of a round, is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Likelihood {
    pub probability: DoubleDouble,
    /// In how many equally likely ways it happens, or 0 if the draws are not of that kind.
    pub ways: u64,
}

type Outcomes = Arc<[(u64, Likelihood)]>;

struct Draw {
    key: u64,
    /// A hash of the question.
    asked: u64,
    /// `None` stands for the numbers below `count`, each as likely.
    outcomes: Option<Outcomes>,
    count: u64,
    taken: u64,
    /// Its place among the choices, if it is one.
    choice: Option<u32>,
}

/// What is kept of the choices in a search for best play.
#[derive(Clone, Copy)]
pub(crate) enum Kept {
    Hashes,
    Words,
}

/// One thing that happened in a round.
pub(crate) enum Event<'a> {
    /// With the probability of its outcome.
    Draw(f64),
    /// `is_new` says that no earlier outcome of the round has got to it.
    Choice { choice: &'a mut Choice, option: usize, is_new: bool },
}

impl Draw {
    #[inline]
    fn outcome(&self) -> (u64, Likelihood) {
        match &self.outcomes {
            Some(outcomes) => outcomes[self.taken as usize],
            None => (
                self.taken,
                Likelihood {
                    probability: DoubleDouble::ONE / DoubleDouble::from(self.count as f64),
                    ways: 1,
                },
            ),
        }
    }
}

#[derive(Default)]
pub(crate) struct Enumerator {
    draws: Vec<Draw>,
    /// How many of the draws were known when the round began.
    old_draws: usize,
    /// The place of the draw that is likely to be asked for next.
    next: usize,
    /// With `None`, the scenario's policy makes the choices.
    pub tries_options: Option<Kept>,
    choices: Vec<Choice>,
    choices_made: u32,
    /// The outcomes of questions that have been asked, by their fingerprints, and their number.
    known: HashMap<u64, Outcomes>,
    kept: usize,
    /// A round with more outcomes than this will be refused.
    pub most_outcomes: u64,
}

impl Enumerator {
    #[inline]
    pub(super) fn answer(&mut self, key: u64, question: Question<&[f64]>) -> u64 {
        let asked = question.fingerprint();
        let is_it = |draw: &Draw| draw.key == key && draw.choice.is_none();
        let index = match self.draws.get(self.next).is_some_and(is_it) {
            true => self.next,
            false => self.draws.iter().position(is_it).unwrap_or_else(|| self.add(key, question)),
        };
        self.next = index + 1;
        let draw = &self.draws[index];
        if draw.asked != asked {
            fail(
                Error::run("it drew twice from the start of one stream, with different odds")
                    .help("give each use of chance its own name"),
            );
        }
        draw.outcomes.as_ref().map_or(draw.taken, |outcomes| outcomes[draw.taken as usize].0)
    }

    /// Adds a draw at its first outcome, and returns its place.
    fn add(&mut self, key: u64, question: Question<&[f64]>) -> usize {
        if self.draws.len() == MOST_DRAWS {
            fail(Error::run(format!("exact mode cannot follow over {MOST_DRAWS} draws in a row")).help(
                "in place of a loop that draws until it is lucky, draw once among the outcomes that \
                 will do, or try again in the next round; or use `mode = \"sample\"`",
            ));
        }
        let asked = question.fingerprint();
        let outcomes = self.outcomes(question, asked);
        let count = outcomes.as_ref().map_or(question.answers(), |all| all.len() as u64);
        self.draws.push(Draw { key, asked, outcomes, count, taken: 0, choice: None });
        self.draws.len() - 1
    }

    pub(super) fn try_option(
        &mut self,
        count: usize,
        ask: &dyn Fn(bool) -> Choice,
    ) -> Option<usize> {
        let (kept, choice) = (self.tries_options?, Some(self.choices_made));
        self.choices_made += 1;
        if let Some(known) = self.draws.iter().find(|draw| draw.choice == choice) {
            return Some(known.taken as usize);
        }
        self.choices.push(ask(matches!(kept, Kept::Words)));
        self.draws.push(Draw {
            key: 0,
            asked: 0,
            outcomes: None,
            count: count as u64,
            taken: 0,
            choice,
        });
        Some(0)
    }

    /// What happened in the round that has just been run, in order.
    #[inline]
    pub fn events(&mut self) -> impl Iterator<Item = Event<'_>> {
        let (mut choices, old_draws) = (self.choices.iter_mut(), self.old_draws);
        self.draws.iter().enumerate().map(move |(place, draw)| {
            let option = draw.taken as usize;
            match (draw.choice.and_then(|_| choices.next()), &draw.outcomes) {
                (Some(choice), _) => Event::Choice { choice, option, is_new: place >= old_draws },
                (None, Some(outcomes)) => Event::Draw(outcomes[option].1.probability.get()),
                (None, None) => Event::Draw(1.0 / draw.count as f64),
            }
        })
    }

    fn outcomes(&mut self, question: Question<&[f64]>, asked: u64) -> Option<Outcomes> {
        let uneven = |probabilities: &mut dyn Iterator<Item = DoubleDouble>| {
            let possible =
                (0..).zip(probabilities).filter(|(_, probability)| !probability.is_zero());
            possible
                .map(|(value, probability)| (value, Likelihood { probability, ways: 0 }))
                .collect()
        };
        let outcomes: Outcomes = match (question, self.known.get(&asked)) {
            (Question::Below(_) | Question::TwoBelow(..), _) => return None,
            (_, Some(known)) => return Some(known.clone()),
            (Question::Flip(chance), _) => {
                uneven(&mut [DoubleDouble::ONE - chance.into(), chance.into()].into_iter())
            }
            (Question::Weighted(weights), _) => {
                // Scaling by a power of two is exact, and keeps the division clear of overflow.
                let exponent = libm::ilogb(weights.iter().sum());
                let weights = weights
                    .iter()
                    .map(|&weight| DoubleDouble::from(libm::scalbn(weight, -exponent)));
                let total: DoubleDouble = weights.clone().sum();
                uneven(&mut weights.map(|weight| weight / total))
            }
            (Question::Dice { count, sides }, _) => {
                dice_odds(count, sides).unwrap_or_else(|error| fail(error)).into()
            }
        };
        if self.kept > MOST_KEPT {
            (self.known, self.kept) = Default::default();
        }
        self.kept += outcomes.len();
        self.known.insert(asked, outcomes.clone());
        Some(outcomes)
    }

    /// Whether the round that has just been run asked for a choice.
    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    /// How likely the round that has just been run was.
    #[inline]
    pub fn likelihood(&self) -> Likelihood {
        let both = |one: Likelihood, other: Likelihood| Likelihood {
            probability: one.probability * other.probability,
            ways: one.ways.checked_mul(other.ways).unwrap_or(0),
        };
        self.draws
            .iter()
            .map(|draw| draw.outcome().1)
            .reduce(both)
            .unwrap_or(Likelihood { probability: DoubleDouble::ONE, ways: 1 })
    }

    /// Moves on to the next combination, or empties itself and returns false if that was the last.
    #[inline]
    pub fn advance(&mut self) -> bool {
        while let Some(draw) = self.draws.last_mut() {
            draw.taken += 1;
            if draw.taken < draw.count {
                break;
            }
            draw.choice.iter().for_each(|&place| self.choices.truncate(place as usize));
            self.draws.pop();
        }
        self.old_draws = self.draws.len();
        self.choices_made = 0;
        self.next = 0;
        !self.draws.is_empty()
    }
}

/// Each sum of `count` dice, from the lowest, with how likely it is.
pub(crate) fn dice_odds(count: u32, sides: u32) -> Result<Vec<(u64, Likelihood)>, Error> {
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
