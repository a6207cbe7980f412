//! The place of the best option in each choice that any play can lead to, by a hash of what the seat is shown.
//!
//! No hash table of a crate can be told to fetch a place ahead of its use.

use crate::base::{prefetch, scattered_table};

const VACANT: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    as_shown: u64,
    place: u32,
}

pub(crate) struct BestOptions {
    /// A choice is in the first slot from its hash on that was vacant. Their count is a power of two.
    slots: Vec<Slot>,
    count: usize,
}

impl Default for BestOptions {
    fn default() -> Self {
        Self::with_slots(16)
    }
}

impl BestOptions {
    fn with_slots(slots: usize) -> Self {
        Self { slots: scattered_table(Slot { as_shown: 0, place: VACANT }, slots), count: 0 }
    }

    #[inline]
    pub fn prefetch(&self, as_shown: u64) {
        prefetch(&raw const self.slots[as_shown as usize & (self.slots.len() - 1)]);
    }

    /// The slot that has a choice, or that would.
    #[inline]
    fn slot_of(&self, as_shown: u64) -> usize {
        let (mut slot, last) = (as_shown as usize, self.slots.len() - 1);
        while self.slots[slot & last].place != VACANT
            && self.slots[slot & last].as_shown != as_shown
        {
            slot = slot.wrapping_add(1);
        }
        slot & last
    }

    #[inline]
    pub fn get(&self, as_shown: u64) -> Option<u32> {
        Some(self.slots[self.slot_of(as_shown)].place).filter(|&place| place != VACANT)
    }

    /// The place for a choice, which is `first` if it is new.
    #[inline]
    pub fn entry(&mut self, as_shown: u64, first: u32) -> &mut u32 {
        if 4 * self.count >= 3 * self.slots.len() {
            self.grow();
        }
        let slot = self.slot_of(as_shown);
        if self.slots[slot].place == VACANT {
            (self.slots[slot], self.count) = (Slot { as_shown, place: first }, self.count + 1);
        }
        &mut self.slots[slot].place
    }

    #[cold]
    fn grow(&mut self) {
        let earlier = std::mem::replace(self, Self::with_slots(2 * self.slots.len()));
        for Slot { as_shown, place } in
            earlier.slots.into_iter().filter(|slot| slot.place != VACANT)
        {
            self.entry(as_shown, place);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_that_share_a_slot_keep_their_options_as_the_table_grows() {
        let (mut best, shown) = (BestOptions::default(), |own: u32| u64::from(own) << 40 | 15);
        (0..500).for_each(|own| _ = best.entry(shown(own), own));
        assert_eq!(*best.entry(shown(7), 0), 7);
        assert!((0..500).all(|own| best.get(shown(own)) == Some(own)));
        assert_eq!(best.get(shown(500)), None);
    }
}
