//! Exact mode's chance: instead of drawing, give each combination of outcomes in turn.
//!
//! A round is first run with no draw known. Each draw that it makes joins a list and takes its first
//! outcome. After the round, the last draw moves on to its next outcome, or is dropped if it has
//! none left, like an odometer. Draws are known by their keys, not by their order. In a search for
//! best play, choices join the list too.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use super::choices::Choice;
use super::outcomes::{Likelihood, outcomes_of};
use super::question::Question;
use crate::base::{DoubleDouble, Error, inside, lock};
use crate::engine::fail;

/// The most draws in a row that exact mode will follow. More come of a loop that draws until it is
/// lucky, which has outcomes without end.
const MOST_DRAWS: usize = 10_000;

/// How many outcomes of earlier questions are kept.
const MOST_KEPT: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Draw {
    /// The draw's key, or for a choice its place among the choices.
    key: u64,
    is_a_choice: bool,
    /// A hash of the question.
    asked: u64,
    /// Where its outcomes start in the list. `None` stands for the numbers below `count`, each as likely.
    first_outcome: Option<usize>,
    count: u64,
    taken: u64,
    /// The answer and the probability of the outcome that is taken.
    answer: u64,
    probability: f64,
}

impl Draw {
    #[inline]
    fn take(&mut self, outcome: u64, outcomes: &[(u64, Likelihood)]) {
        self.taken = outcome;
        self.answer = outcome;
        if let Some(first) = self.first_outcome {
            let (answer, likelihood) = outcomes[first + outcome as usize];
            self.answer = answer;
            self.probability = likelihood.probability.get();
        }
    }

    #[inline]
    fn likelihood(&self, outcomes: &[(u64, Likelihood)]) -> Likelihood {
        let even =
            || Likelihood { probability: DoubleDouble::ONE / (self.count as f64).into(), ways: 1 };
        self.first_outcome.map_or_else(even, |first| outcomes[first + self.taken as usize].1)
    }
}

/// What is kept of the choices in a search for best play.
#[derive(Clone, Copy)]
pub(crate) enum Kept {
    Hashes,
    Words,
}

/// One thing that happened in a round.
pub(crate) enum Event<'a> {
    /// A draw, with the probability of its outcome.
    Draw(f64),
    /// A choice. `is_new` says that no earlier outcome of the round has got to it.
    Choice { choice: &'a mut Choice, option: usize, is_new: bool },
}

/// What a round adds to, under a lock.
#[derive(Default)]
struct Added {
    draws: Vec<Draw>,
    /// All the choices, including those that were known when the round began.
    choices: Vec<Choice>,
    /// The outcomes of questions that have been asked, and where those of each fingerprint are.
    outcomes: Vec<(u64, Likelihood)>,
    known: HashMap<u64, Range<usize>>,
    /// How many outcomes were left when others were last forgotten.
    kept: usize,
}

#[derive(Default)]
pub(crate) struct Enumerator {
    /// The draws that were known when the round began. A round reads them with no lock.
    draws: Vec<Draw>,
    added: Mutex<Added>,
    /// The place of the draw that is likely to be asked for next.
    next: AtomicUsize,
    choices_made: AtomicUsize,
    /// With `None`, the scenario's policy makes the choices.
    pub tries_options: Option<Kept>,
    /// The only seat whose options are tried, if the others keep to their policies.
    pub replier: Option<usize>,
    /// A round with more outcomes than this will be refused.
    pub most_outcomes: u64,
}

impl Added {
    /// Adds a draw at its first outcome.
    fn add(&mut self, key: u64, question: Question<&[f64]>) {
        let asked = question.fingerprint();
        let outcomes = match question {
            Question::Below(_) | Question::TwoBelow(..) => None,
            _ => self.known.get(&asked).cloned().or_else(|| Some(self.learn(question, asked))),
        };
        let count = outcomes.as_ref().map_or(question.answers(), |all| all.len() as u64);
        let first_outcome = outcomes.map(|all| all.start);
        let probability = 1.0 / count as f64;
        let mut draw = Draw {
            key,
            is_a_choice: false,
            asked,
            first_outcome,
            count,
            taken: 0,
            answer: 0,
            probability,
        };
        draw.take(0, &self.outcomes);
        self.draws.push(draw);
    }

    /// Lists the outcomes of a question that is new, and returns their places.
    #[cold]
    fn learn(&mut self, question: Question<&[f64]>, asked: u64) -> Range<usize> {
        let first = self.outcomes.len();
        self.outcomes.extend(outcomes_of(question));
        self.known.insert(asked, first..self.outcomes.len());
        first..self.outcomes.len()
    }

    /// Forgets the outcomes of all questions but those of some draws.
    #[cold]
    fn forget(&mut self, draws: &mut [Draw]) {
        let all = std::mem::take(&mut self.outcomes);
        self.known.clear();
        for draw in draws {
            let Some(first) = &mut draw.first_outcome else { continue };
            let outcomes =
                &all[std::mem::replace(first, self.outcomes.len())..][..draw.count as usize];
            self.outcomes.extend_from_slice(outcomes);
        }
        self.kept = self.outcomes.len();
    }
}

impl Enumerator {
    #[inline(always)]
    pub(super) fn answer(&self, key: u64, question: Question<&[f64]>) -> u64 {
        let next = self.next.load(Relaxed);
        let asked = question.fingerprint();
        match self.draws.get(next) {
            Some(draw) if (draw.key, draw.asked, draw.is_a_choice) == (key, asked, false) => {
                self.next.store(next + 1, Relaxed);
                draw.answer
            }
            _ => self.find_or_add(key, question),
        }
    }

    #[inline(never)]
    fn find_or_add(&self, key: u64, question: Question<&[f64]>) -> u64 {
        let mut added = lock(&self.added);
        let mut all = self.draws.iter().chain(&added.draws);
        let place = all.position(|draw| draw.key == key && !draw.is_a_choice).unwrap_or_else(|| {
            let count = self.draws.len() + added.draws.len();
            if count == MOST_DRAWS {
                fail(Error::run(format!("exact mode cannot follow over {MOST_DRAWS} draws in a row")).help(
                    "in place of a loop that draws until it is lucky, draw once among the outcomes that \
                     will do, or try again in the next round; or use `mode = \"sample\"`",
                ));
            }
            added.add(key, question);
            count
        });
        self.next.store(place + 1, Relaxed);
        let draw = self.draws.get(place).unwrap_or_else(|| &added.draws[place - self.draws.len()]);
        if draw.asked != question.fingerprint() {
            fail(
                Error::run("it drew twice from the start of one stream, with different odds")
                    .help("give each use of chance its own name"),
            );
        }
        draw.answer
    }

    /// Choices are known by their order, so they must be made on one thread.
    #[inline]
    pub(super) fn try_option(&self, seat: usize, ask: impl Fn(bool) -> Choice) -> Option<usize> {
        let kept =
            self.tries_options.filter(|_| self.replier.is_none_or(|replier| replier == seat))?;
        let key = self.choices_made.load(Relaxed);
        self.choices_made.store(key + 1, Relaxed);
        if let Some(place) =
            self.draws.iter().position(|draw| draw.is_a_choice && draw.key == key as u64)
        {
            self.next.store(place + 1, Relaxed);
            return Some(self.draws[place].taken as usize);
        }
        let choice = ask(matches!(kept, Kept::Words));
        let mut added = lock(&self.added);
        added.draws.push(Draw {
            key: key as u64,
            is_a_choice: true,
            asked: 0,
            first_outcome: None,
            count: choice.option_hashes.len() as u64,
            taken: 0,
            answer: 0,
            probability: 1.0,
        });
        added.choices.push(choice);
        Some(0)
    }

    #[inline(always)]
    fn take_in_new_draws(&mut self) {
        let new_draws = &mut inside(&mut self.added).draws;
        new_draws.iter().for_each(|&draw| self.draws.push(draw));
        new_draws.clear();
    }

    /// What happened in the round that has just been run, in order. It can be asked once.
    #[inline]
    pub fn events(&mut self) -> impl Iterator<Item = Event<'_>> {
        let old_draws = self.draws.len();
        self.take_in_new_draws();
        let mut choices = inside(&mut self.added).choices.iter_mut();
        self.draws.iter().enumerate().map(move |(place, draw)| {
            let option = draw.taken as usize;
            let is_new = place >= old_draws;
            match draw.is_a_choice.then(|| choices.next()).flatten() {
                Some(choice) => Event::Choice { choice, option, is_new },
                None => Event::Draw(draw.probability),
            }
        })
    }

    /// Whether the round that has just been run asked for a choice.
    pub fn has_choices(&mut self) -> bool {
        !inside(&mut self.added).choices.is_empty()
    }

    /// How likely the round that has just been run was.
    #[inline]
    pub fn likelihood(&mut self) -> Likelihood {
        let both = |one: Likelihood, other: Likelihood| Likelihood {
            probability: one.probability * other.probability,
            ways: one.ways.checked_mul(other.ways).unwrap_or(0),
        };
        let added = inside(&mut self.added);
        let each =
            self.draws.iter().chain(&added.draws).map(|draw| draw.likelihood(&added.outcomes));
        each.reduce(both).unwrap_or(Likelihood { probability: DoubleDouble::ONE, ways: 1 })
    }

    /// Moves on to the next combination, or empties itself and returns false if that was the last.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.take_in_new_draws();
        let added = inside(&mut self.added);
        while let Some(draw) = self.draws.last_mut() {
            if draw.taken + 1 < draw.count {
                draw.take(draw.taken + 1, &added.outcomes);
                break;
            } else if draw.is_a_choice {
                added.choices.truncate(draw.key as usize);
            }
            self.draws.pop();
        }
        if added.outcomes.len() > MOST_KEPT + 2 * added.kept {
            added.forget(&mut self.draws);
        }
        *self.next.get_mut() = 0;
        *self.choices_made.get_mut() = 0;
        !self.draws.is_empty()
    }
}
