//! Notices a stream of chance that is started twice in one round, which gives the same draws twice.
//!
//! Only a bounded number of starts are looked at. Each leaves its key in a small table, with no
//! lock: a key holds its round, so a round need not clear it, and a lost race only loses a look.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::Notes;

const SLOTS: usize = 1024;

/// The starts that are looked at in one run of a system, and in one world.
const STARTS_A_SYSTEM: u32 = 256;
const STARTS_IN_ALL: u32 = 1 << 15;

/// The part that `Chance` holds.
pub(crate) struct RecentStarts {
    keys: [AtomicU64; SLOTS],
    /// How many more starts of the running system to look at.
    left: AtomicU32,
    /// The streams that may repeat.
    intended: Vec<String>,
    has_repeat: AtomicBool,
    repeated: Mutex<String>,
}

impl RecentStarts {
    #[inline]
    pub fn note(&self, key: u64, stream: &str) {
        let Some(left) = self.left.load(Relaxed).checked_sub(1) else { return };
        self.left.store(left, Relaxed);
        let slot = &self.keys[key as usize % SLOTS];
        if slot.load(Relaxed) == key {
            self.note_repeat(stream);
        }
        slot.store(key, Relaxed);
    }

    #[cold]
    fn note_repeat(&self, stream: &str) {
        if self.intended.iter().all(|name| name != stream) && !self.has_repeat.swap(true, Relaxed) {
            stream.clone_into(&mut self.repeated.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }
}

/// The part that the simulation holds.
pub(crate) struct RepeatCheck {
    pub starts: Arc<RecentStarts>,
    left: u32,
}

impl RepeatCheck {
    pub fn new(intended: Vec<String>) -> Self {
        let (left, has_repeat, repeated) = Default::default();
        let keys = [const { AtomicU64::new(0) }; SLOTS];
        let starts = RecentStarts { keys, left, intended, has_repeat, repeated };
        Self { starts: Arc::new(starts), left: STARTS_IN_ALL }
    }

    /// Pauses until the next system, and says whether enough has been looked at.
    pub fn end_round(&self) -> bool {
        self.starts.left.store(0, Relaxed);
        self.left == 0
    }

    pub fn forget(&self) {
        self.starts.keys.iter().for_each(|key| key.store(0, Relaxed));
    }

    pub fn before_system(&self) {
        self.starts.left.store(STARTS_A_SYSTEM, Relaxed);
    }

    /// Warns if the system repeated a stream, and says whether it started any.
    pub fn after_system(&mut self, title: impl Fn() -> String, notes: &Notes) -> bool {
        let started = STARTS_A_SYSTEM - self.starts.left.load(Relaxed);
        self.starts.left.store(0, Relaxed);
        self.left = self.left.saturating_sub(started.max(1));
        if self.starts.has_repeat.load(Relaxed) {
            self.starts.has_repeat.store(false, Relaxed);
            let stream = self.starts.repeated.lock().unwrap_or_else(PoisonError::into_inner);
            notes.add(format!(
                "warning: {} starts the stream \"{stream}\" again within a round, and so gets the \
                 same draws again; keep one `Draws` and draw from it in turn, give each use its own \
                 name, or say that it is meant with `plan.repeats(\"{stream}\")`",
                title(),
            ));
        }
        started > 0
    }
}
