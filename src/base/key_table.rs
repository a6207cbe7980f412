//! Numbers strings of bytes from 0 in the order in which they are first seen.
//!
//! The interning crates take text, and go to the string itself on each look-up. The hash tables cannot be
//! told to fetch a place ahead of a look-up, which is most of the time of a search among millions of states.

use super::{prefetch, scattered_table};

/// The longest key that fits in its fingerprint.
const SHORT: usize = 11;

/// A short key itself, or else a hash of it. The last byte is the length, or all ones.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Fingerprint([u32; 3]);

impl Fingerprint {
    #[inline(always)]
    pub fn of(key: &[u8]) -> Self {
        let (length, word) = (key.len(), |bytes: &[u8; 4]| u32::from_le_bytes(*bytes));
        let last = (length as u32) << 24;
        Self(
            match (
                key.first_chunk().zip(key.last_chunk()),
                key.get(4..).and_then(<[u8]>::first_chunk),
            ) {
                _ if length > SHORT => {
                    let hash = xxhash_rust::xxh3::xxh3_64(key);
                    [hash as u32, (hash >> 32) as u32, u32::MAX]
                }
                (Some((start, end)), Some(middle)) => {
                    [word(start), word(middle), word(end) >> 8 | last]
                }
                (Some((start, end)), None) => [word(start), word(end), last],
                (None, _) => [key.iter().fold(0, |all, &byte| all << 8 | u32::from(byte)), 0, last],
            },
        )
    }

    #[inline]
    fn hash(self) -> u64 {
        let [low, high, last] = self.0.map(u64::from);
        let fold = |one: u64, other: u64| {
            let product = u128::from(one) * u128::from(other);
            product as u64 ^ (product >> 64) as u64
        };
        let mixed = fold((high << 32 | low) ^ 0x243f_6a88_85a3_08d3, last ^ 0x9e37_79b9_7f4a_7c15);
        fold(mixed, 0xbf58_476d_1ce4_e5b9)
    }
}

const VACANT: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Slot {
    number: u32,
    print: Fingerprint,
}

#[derive(Default)]
pub(crate) struct KeyTable {
    keys: Vec<u8>,
    key_ends: Vec<usize>,
    /// A key is in the first slot from its hash on that was vacant. Their count is a power of two.
    slots: Vec<Slot>,
}

impl KeyTable {
    pub fn len(&self) -> usize {
        self.key_ends.len()
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn key(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.key_ends[before as usize]);
        &self.keys[start..self.key_ends[number as usize]]
    }

    #[inline(always)]
    fn first_place(&self, print: Fingerprint) -> usize {
        print.hash() as usize & self.slots.len().wrapping_sub(1)
    }

    /// Has the place of a key on its way from memory.
    #[inline(always)]
    pub fn prefetch(&self, print: Fingerprint) {
        prefetch(self.slots.as_ptr().wrapping_add(self.first_place(print)));
    }

    #[inline(always)]
    pub fn find(&self, key: &[u8], print: Fingerprint) -> Option<u32> {
        let mut place = self.first_place(print);
        loop {
            let slot = self.slots.get(place).filter(|slot| slot.number != VACANT)?;
            if slot.print == print && (key.len() <= SHORT || self.key(slot.number) == key) {
                return Some(slot.number);
            }
            place = (place + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    fn put(&mut self, slot: Slot) {
        let mut place = self.first_place(slot.print);
        while self.slots[place].number != VACANT {
            place = (place + 1) & (self.slots.len() - 1);
        }
        self.slots[place] = slot;
    }

    #[cold]
    fn grow(&mut self) {
        let vacant = Slot { number: VACANT, print: Fingerprint::default() };
        let larger = scattered_table(vacant, (2 * self.slots.len()).max(16));
        let taken = std::mem::replace(&mut self.slots, larger).into_iter();
        taken.filter(|slot| slot.number != VACANT).for_each(|slot| self.put(slot));
    }

    /// That of a key, which is added if it is new.
    #[inline]
    pub fn number(&mut self, key: &[u8], print: Fingerprint) -> u32 {
        self.find(key, print).unwrap_or_else(|| self.add(key, print))
    }

    /// Adds a key that is not there, and returns its number.
    #[inline]
    pub fn add(&mut self, key: &[u8], print: Fingerprint) -> u32 {
        let number = self.key_ends.len() as u32;
        if 4 * self.key_ends.len() >= 3 * self.slots.len() {
            self.grow();
        }
        self.put(Slot { number, print });
        self.keys.extend_from_slice(key);
        self.key_ends.push(self.keys.len());
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_differ_in_any_byte_or_in_length_are_told_apart() {
        let with_one =
            |length, place| Vec::from_iter((0..length).map(|own| u8::from(own == place)));
        let keys = Vec::from_iter(
            (0..20).flat_map(|length| (0..=length).map(move |place| with_one(length, place))),
        );
        let mut table = KeyTable::default();
        for key in &keys {
            assert_eq!(table.find(key, Fingerprint::of(key)), None);
            table.add(key, Fingerprint::of(key));
        }
        assert!(
            (0..)
                .zip(&keys)
                .all(|(number, key)| table.find(key, Fingerprint::of(key)) == Some(number))
        );
    }
}
