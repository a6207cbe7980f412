//! Numbers strings of bytes from 0 in the order in which they are first seen.
//!
//! The interning crates take text, and go to the string itself on each look-up.

use super::{ProbeTable, Slot};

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

#[derive(Clone, Copy)]
struct KeySlot {
    number: u32,
    print: Fingerprint,
}

impl Slot for KeySlot {
    const VACANT: Self = Self { number: u32::MAX, print: Fingerprint([0; 3]) };

    #[inline(always)]
    fn is_vacant(&self) -> bool {
        self.number == u32::MAX
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        self.print.hash()
    }
}

/// The keys, end to end.
#[derive(Default)]
struct KeyArena {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeyArena {
    #[inline]
    fn get(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start..self.ends[number as usize]]
    }

    #[inline(always)]
    fn is_of(&self, slot: &KeySlot, key: &[u8], print: Fingerprint) -> bool {
        slot.print == print && (key.len() <= SHORT || self.get(slot.number) == key)
    }
}

#[derive(Default)]
pub(crate) struct KeyTable {
    keys: KeyArena,
    numbers: ProbeTable<KeySlot>,
}

impl KeyTable {
    pub fn len(&self) -> usize {
        self.keys.ends.len()
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.bytes.len()
    }

    #[inline]
    pub fn key(&self, number: u32) -> &[u8] {
        self.keys.get(number)
    }

    /// Starts to load the slot for a key into the cache.
    #[inline(always)]
    pub fn prefetch(&self, print: Fingerprint) {
        self.numbers.prefetch(print.hash());
    }

    #[inline(always)]
    pub fn find(&self, key: &[u8], print: Fingerprint) -> Option<u32> {
        Some(self.numbers.find(print.hash(), |slot| self.keys.is_of(slot, key, print))?.number)
    }

    /// Returns the number of a key, which is added if it is new.
    #[inline(always)]
    pub fn number(&mut self, key: &[u8], print: Fingerprint) -> u32 {
        let Self { keys, numbers } = self;
        let new = KeySlot { number: keys.ends.len() as u32, print };
        let number = numbers.find_or_add(new, |slot| keys.is_of(slot, key, print)).number;
        if number == new.number {
            keys.bytes.extend_from_slice(key);
            keys.ends.push(keys.bytes.len());
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_differ_in_any_byte_or_in_length_are_told_apart() {
        let with_one =
            |length, place| Vec::from_iter((0..length).map(|index| u8::from(index == place)));
        let keys = Vec::from_iter(
            (0..20).flat_map(|length| (0..=length).map(move |place| with_one(length, place))),
        );
        let mut table = KeyTable::default();
        for key in &keys {
            assert_eq!(table.find(key, Fingerprint::of(key)), None);
            table.number(key, Fingerprint::of(key));
        }
        assert!(
            (0..)
                .zip(&keys)
                .all(|(number, key)| table.find(key, Fingerprint::of(key)) == Some(number))
        );
    }
}
