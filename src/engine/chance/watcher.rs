//! What stands between a draw and the hash, when anything does.

use std::sync::Mutex;

use super::enumerator::Enumerator;
use super::hash::{Stream, counter};
use super::question::Question;
use super::recording::Recording;
use crate::base::{Error, lock};
use crate::engine::fail;

/// Who is told of each draw.
pub(in crate::engine) enum Watcher {
    /// Exact mode, which answers in place of the hash.
    Enumerator(Enumerator),
    /// A sample that remembers its rounds.
    Recording(Mutex<Recording>),
    /// Nobody may draw, and this is the error for one who does.
    Ban(fn() -> Error),
}

impl Watcher {
    /// The answer, unless the hash is to give it.
    #[cold]
    #[inline(never)]
    pub(super) fn ask(
        &self,
        stream: Stream,
        key: u64,
        index: u64,
        question: Question<&[f64]>,
    ) -> Option<u64> {
        let Self::Enumerator(all) = self else {
            self.note(stream, index, question);
            return None;
        };
        Some(all.answer(counter(key, index), question))
    }

    /// Hears of a draw that the hash answers.
    #[inline(never)]
    fn note(&self, stream: Stream, index: u64, question: Question<&[f64]>) {
        match self {
            Self::Enumerator(_) => {}
            Self::Recording(recording) => lock(recording).note(stream, index, question),
            Self::Ban(error) => fail(error()),
        }
    }

    /// Hears of a draw that is no [`Question`].
    #[cold]
    pub(super) fn note_gap(&self) {
        match self {
            Self::Enumerator(_) => {}
            Self::Recording(recording) => lock(recording).has_gap = true,
            Self::Ban(error) => fail(error()),
        }
    }
}

#[inline]
pub(super) fn is_enumerator(watcher: Option<&Watcher>) -> bool {
    matches!(watcher, Some(Watcher::Enumerator(_)))
}
