//! The place of the best option in each choice that any play can lead to, by a hash of what the seat is shown.

use crate::base::{ProbeTable, Slot};

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Best {
    as_shown: u64,
    place: u32,
}

impl Slot for Best {
    const VACANT: Self = Self { as_shown: 0, place: u32::MAX };

    #[inline(always)]
    fn is_vacant(&self) -> bool {
        self.place == u32::MAX
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        self.as_shown
    }
}

#[derive(Default)]
pub(crate) struct BestOptions(ProbeTable<Best>);

impl BestOptions {
    #[inline]
    pub fn prefetch(&self, as_shown: u64) {
        self.0.prefetch(as_shown);
    }

    #[inline]
    pub fn get(&self, as_shown: u64) -> Option<u32> {
        Some(self.0.find(as_shown, |best| best.hash() == as_shown)?.place)
    }

    /// The place for a choice, which is `first` if it is new.
    #[inline]
    pub fn entry(&mut self, as_shown: u64, first: u32) -> &mut u32 {
        let new = Best { as_shown, place: first };
        &mut self.0.find_or_add(new, |best| best.hash() == as_shown).place
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}
