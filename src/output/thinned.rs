//! Evenly spaced moments of a run of any length, in bounded memory.

use serde::{Deserialize, Serialize};

/// Keeps an item for every round. Whenever there are more than `MOST`, the spacing doubles.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Thinned<T, const MOST: usize> {
    doublings: u8,
    /// Each item, after its round.
    pub(super) items: Vec<(u64, T)>,
}

impl<T, const MOST: usize> Default for Thinned<T, MOST> {
    fn default() -> Self {
        Self { doublings: 0, items: Vec::new() }
    }
}

impl<T, const MOST: usize> Thinned<T, MOST> {
    #[inline]
    pub fn wants(&self, round: u64) -> bool {
        round.trailing_zeros() >= self.doublings.into()
    }

    pub(super) fn push(&mut self, round: u64, item: T) {
        self.items.push((round, item));
        if self.items.len() > MOST {
            self.doublings += 1;
            self.items.retain(|(round, _)| round.trailing_zeros() >= self.doublings.into());
        }
    }
}
