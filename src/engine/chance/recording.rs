//! Notes which draws a round makes, so that they can be made again with no system run.

use super::draws::{Draws, fairly_below};
use super::hash::{RunKey, Stream, absorb};
use super::question::Question;
use crate::engine::{Backend, on_backend};

/// With more draws or answers than these, a round has too many outcomes to be worth remembering.
const MOST_DRAWS: usize = 64;
const MOST_ANSWERS: u64 = 4096;

/// A draw, apart from the run and the round that it is made in.
#[derive(Clone)]
pub(crate) struct RecordedDraw {
    stream: Stream,
    /// How many hashes its stream had given before.
    index: u64,
    question: Question<Box<[f64]>>,
}

impl RecordedDraw {
    /// Stands for the draws of a round that makes none.
    pub fn certain() -> Self {
        Self {
            stream: Stream::default(),
            index: 0,
            question: Question::Dice { count: 0, sides: 1 },
        }
    }

    /// What tells it from other draws.
    pub fn identity(&self) -> [u64; 4] {
        [self.stream.name, self.stream.owner, self.index, self.question.fingerprint()]
    }

    pub fn answers(&self) -> usize {
        self.question.answers() as usize
    }

    /// About how much memory it takes beyond its own size.
    pub fn heap_bytes(&self) -> usize {
        if let Question::Weighted(weights) = &self.question { size_of_val(&**weights) } else { 0 }
    }

    /// Its stream's key in a round of a run.
    #[inline(always)]
    pub fn key(&self, run: RunKey, round: u64) -> u64 {
        self.stream.key(run.of_round(round))
    }

    /// What [`answer_ahead`](Self::answer_ahead) needs for some rounds from `first` on, hashed side by
    /// side. That is the draw's own hash for a single die, and otherwise its stream's key.
    #[inline]
    pub fn hash_ahead<const ROUNDS: usize>(
        &self,
        backend: Backend,
        run: RunKey,
        first: u64,
    ) -> [u64; ROUNDS] {
        let Self { stream, index, .. } = *self;
        let is_a_die = matches!(self.question, Question::Below(_));
        on_backend!(backend, _simd => {
            let mut hashes = [0; ROUNDS];
            for (hash, later) in hashes.iter_mut().zip(0..) {
                let key = stream.key(run.of_round(first.wrapping_add(later)));
                *hash = if is_a_die { absorb(key, index + 1) } else { key };
            }
            hashes
        })
    }

    /// Its [`answer`](Self::answer), from what [`hash_ahead`](Self::hash_ahead) gave for the round.
    #[inline(always)]
    pub fn answer_ahead(&self, hash: u64) -> Option<usize> {
        match self.question {
            Question::Below(count) => fairly_below(hash, count).map(|answer| answer as usize),
            _ => self.answer(hash),
        }
    }

    /// Which answer it gets, from 0. `None` in the rare case that it takes an extra hash, since
    /// the later draws of its stream are then not those that were recorded.
    #[inline(always)]
    pub fn answer(&self, key: u64) -> Option<usize> {
        let mut draws = Draws::resumed(key, self.index);
        let (answer, hashes) = match self.question {
            Question::Below(count) => (draws.below(count as usize), 1),
            Question::TwoBelow(one, other) => {
                let (first, second) = draws.two_below(one, other);
                ((first * other + second) as usize, 1)
            }
            Question::Flip(probability) => (draws.flip(probability).into(), 1),
            Question::Dice { count, sides } => {
                ((draws.dice(count, sides) - u64::from(count)) as usize, count.into())
            }
            Question::Highest { .. } => return None,
            Question::Weighted(ref weights) => (draws.weighted(weights), 1),
        };
        (draws.index() == self.index + hashes).then_some(answer)
    }
}

/// The draws since it was last cleared.
#[derive(Default)]
pub(crate) struct Recording {
    pub draws: Vec<RecordedDraw>,
    /// Whether there were more, which had too many outcomes or were too many.
    pub has_gap: bool,
}

impl Recording {
    pub(super) fn note(&mut self, stream: Stream, index: u64, question: Question<&[f64]>) {
        // A loop's draws have no stream from which their keys could be worked out again.
        self.has_gap |= stream == Stream::default();
        self.has_gap |= self.draws.len() == MOST_DRAWS || question.answers() > MOST_ANSWERS;
        if self.has_gap {
            return;
        }
        let question = match question {
            Question::Below(count) => Question::Below(count),
            Question::TwoBelow(one, other) => Question::TwoBelow(one, other),
            Question::Flip(probability) => Question::Flip(probability),
            Question::Dice { count: 1, sides } => Question::Below(sides.into()),
            Question::Dice { count, sides } => Question::Dice { count, sides },
            Question::Highest { count, sides } => Question::Highest { count, sides },
            Question::Weighted(weights) => Question::Weighted(weights.into()),
        };
        self.draws.push(RecordedDraw { stream, index, question });
    }
}
