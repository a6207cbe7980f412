//! Remarks about the input that are not errors.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bevy_ecs::prelude::*;

use super::{Error, lock};

/// Notes after this many are dropped, so that a long experiment cannot fill memory with them.
const MOST_NOTES: usize = 100;

/// Remarks for the user, such as a skipped title line. They are no part of the result.
///
/// The command line prints each distinct note once, to standard error.
#[derive(Resource, Clone, Default)]
pub struct Notes {
    seen: Arc<Mutex<Vec<String>>>,
    listener: Option<fn(&str)>,
    are_doubts_waived: Arc<AtomicBool>,
}

impl Notes {
    /// Notes that also go to `listener` as they come.
    pub(crate) fn heard_by(listener: fn(&str)) -> Self {
        Self { listener: Some(listener), ..Self::default() }
    }

    /// Adds a note, unless it has been made before.
    pub fn add(&self, note: impl Into<String>) {
        let note = super::plain(&note.into());
        let mut seen = lock(&self.seen);
        if seen.len() < MOST_NOTES && !seen.contains(&note) {
            if let Some(listener) = self.listener {
                listener(&note);
            }
            seen.push(note);
        }
    }

    /// Refuses an input that could be read in two ways. Stored work that has read it already gets a
    /// warning instead, and its reader goes on as though it had seen no doubt.
    pub(crate) fn doubt(&self, refusal: Error) -> Result<(), Error> {
        if !self.are_doubts_waived() {
            return Err(refusal);
        }
        let place = refusal.place().map(|place| format!("{}: ", place.origin));
        self.add(format!(
            "warning: {}{}; it is read as it was when this work was begun",
            place.unwrap_or_default(),
            refusal.message()
        ));
        Ok(())
    }

    /// Shares these notes with other work, which raises doubts even if this work has waived them.
    pub(crate) fn with_doubts(self) -> Self {
        Self { are_doubts_waived: Arc::default(), ..self }
    }

    pub(crate) fn are_doubts_waived(&self) -> bool {
        self.are_doubts_waived.load(Relaxed)
    }

    pub(crate) fn waive_doubts(&self, is_so: bool) {
        self.are_doubts_waived.store(is_so, Relaxed);
    }

    /// The notes so far.
    pub fn to_vec(&self) -> Vec<String> {
        lock(&self.seen).clone()
    }
}
