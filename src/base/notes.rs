//! Remarks about the input that are not errors.

use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::*;

/// Notes after this many are dropped, so that a long experiment cannot fill memory with them.
const MOST_NOTES: usize = 100;

/// Remarks for the user, such as a skipped title line. They are no part of the result.
///
/// The command line prints each distinct note once, to standard error.
#[derive(Resource, Clone, Default)]
pub struct Notes {
    seen: Arc<Mutex<Vec<String>>>,
    listener: Option<fn(&str)>,
}

impl Notes {
    /// Notes that also go to `listener` as they come.
    pub(crate) fn heard_by(listener: fn(&str)) -> Self {
        Self { seen: Arc::default(), listener: Some(listener) }
    }

    /// Adds a note, unless it has been made before.
    pub fn add(&self, note: impl Into<String>) {
        let note = super::plain(&note.into());
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if seen.len() < MOST_NOTES && !seen.contains(&note) {
            if let Some(listener) = self.listener {
                listener(&note);
            }
            seen.push(note);
        }
    }

    /// The notes so far.
    pub fn to_vec(&self) -> Vec<String> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
