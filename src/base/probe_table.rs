//! A hash table with linear probing, for millions of small entries.
//!
//! The tables of the crates cannot be told to fetch a place ahead of a look-up, which is much of the
//! time of a search among millions of states.

use super::{ask_for_huge_pages, prefetch};

/// An entry, or the lack of one.
pub(crate) trait Slot: Copy {
    const VACANT: Self;

    fn is_vacant(&self) -> bool;

    fn hash(&self) -> u64;
}

pub(crate) struct ProbeTable<S> {
    /// An entry is in the first slot from its hash on that was vacant. Their count is a power of two.
    slots: Vec<S>,
    entries: usize,
}

impl<S: Slot> Default for ProbeTable<S> {
    fn default() -> Self {
        Self { slots: vec![S::VACANT; 16], entries: 0 }
    }
}

impl<S: Slot> ProbeTable<S> {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    /// Starts to load the slot for a hash into the cache.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.slots.as_ptr().wrapping_add(hash as usize & (self.slots.len() - 1)));
    }

    /// The place of the entry that `is_it` picks, or else of the vacant slot where that would go.
    #[inline(always)]
    fn place_of(&self, hash: u64, is_it: impl Fn(&S) -> bool) -> usize {
        let last = self.slots.len() - 1;
        let mut place = hash as usize & last;
        while !self.slots[place].is_vacant() && !is_it(&self.slots[place]) {
            place = (place + 1) & last;
        }
        place
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, is_it: impl Fn(&S) -> bool) -> Option<&S> {
        Some(&self.slots[self.place_of(hash, is_it)]).filter(|slot| !slot.is_vacant())
    }

    /// The entry that `is_it` picks, or else `new`, which is added.
    #[inline(always)]
    pub fn find_or_add(&mut self, new: S, is_it: impl Fn(&S) -> bool) -> &mut S {
        if 4 * self.entries >= 3 * self.slots.len() {
            self.grow();
        }
        let place = self.place_of(new.hash(), is_it);
        let slot = &mut self.slots[place];
        if slot.is_vacant() {
            *slot = new;
            self.entries += 1;
        }
        slot
    }

    /// Doubles the table where it lies, since fresh pages cost more than moving the entries does.
    #[cold]
    fn grow(&mut self) {
        let half = self.slots.len();
        // These may have wrapped round from the end. Every other entry moves back or to the new half.
        let first_run = self.slots.iter_mut().take_while(|slot| !slot.is_vacant());
        let set_aside = Vec::from_iter(first_run.map(|slot| std::mem::replace(slot, S::VACANT)));
        self.slots.reserve_exact(half);
        ask_for_huge_pages(&mut self.slots);
        self.slots.resize(2 * half, S::VACANT);
        for place in 0..half {
            let slot = std::mem::replace(&mut self.slots[place], S::VACANT);
            if !slot.is_vacant() {
                self.put(slot);
            }
        }
        set_aside.into_iter().for_each(|slot| self.put(slot));
    }

    #[inline]
    fn put(&mut self, slot: S) {
        let place = self.place_of(slot.hash(), |_| false);
        self.slots[place] = slot;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A hash, and a number from 1.
    impl Slot for (u64, u64) {
        const VACANT: Self = (0, 0);

        fn is_vacant(&self) -> bool {
            self.1 == 0
        }

        fn hash(&self) -> u64 {
            self.0
        }
    }

    #[test]
    fn entries_that_crowd_or_wrap_round_are_all_found_as_the_table_grows() {
        let hashes: [fn(u64) -> u64; 4] = [
            |number| xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes()),
            |number| !(number % 5),
            |number| !(number % 3 * 64),
            |number| number * 31 % 700,
        ];
        for hash in hashes {
            let mut table = ProbeTable::default();
            for last in 1..400 {
                let find = |table: &ProbeTable<(u64, u64)>, number| {
                    table.find(hash(number), |slot| slot.1 == number).copied()
                };
                assert_eq!(find(&table, last), None);
                table.find_or_add((hash(last), last), |slot| slot.1 == last);
                assert!((1..=last).all(|number| find(&table, number).is_some()), "{last}");
            }
            assert_eq!(table.entries, 399);
        }
    }
}
