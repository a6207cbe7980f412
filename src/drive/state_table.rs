//! Numbers states from 0 in the order in which they are first seen.

use hashbrown::HashTable;

/// Each state's key, which is the bytes that tell it from the others.
#[derive(Default)]
pub(super) struct StateTable {
    keys: Vec<u8>,
    key_ends: Vec<usize>,
    /// Each state, beside its hash, so that the table grows without reading keys.
    table: HashTable<(u32, u32)>,
}

#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) * 0x1_0000_0001
}

impl StateTable {
    #[inline]
    pub fn hash(key: &[u8]) -> u32 {
        xxhash_rust::xxh3::xxh3_64(key) as u32
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn key(&self, state: u32) -> &[u8] {
        let start = state.checked_sub(1).map_or(0, |before| self.key_ends[before as usize]);
        &self.keys[start..self.key_ends[state as usize]]
    }

    #[inline]
    pub fn find(&self, key: &[u8], hash: u32) -> Option<u32> {
        let is_same = |&(state, other): &(u32, u32)| other == hash && self.key(state) == key;
        self.table.find(widen(hash), is_same).map(|&(state, _)| state)
    }

    /// Adds a key that is not there, and returns its state.
    #[inline]
    pub fn add(&mut self, key: &[u8], hash: u32) -> u32 {
        let state = self.key_ends.len() as u32;
        self.table.insert_unique(widen(hash), (state, hash), |&(_, hash)| widen(hash));
        self.keys.extend_from_slice(key);
        self.key_ends.push(self.keys.len());
        state
    }
}
