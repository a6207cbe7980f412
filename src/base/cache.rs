//! Values that cost much to work out, kept by their keys within a bound on memory.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::{Error, inside, lock};

/// A cache that would hold more than this drops one in so many of its values.
const MOST_BYTES: usize = 256 << 20;
const DROPS_ONE_IN: usize = 16;

pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        lock(&self.0).get(key).cloned()
    }

    /// The value for a key. Each value takes about so many bytes.
    pub fn get_or_make(
        &self,
        key: K,
        bytes: usize,
        make: impl FnOnce() -> Result<V, Error>,
    ) -> Result<Arc<V>, Error> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        let mut values = lock(&self.0);
        if values.len().saturating_mul(bytes) > MOST_BYTES {
            // Rules ask for the same keys in each round, so dropping the oldest would lose the very
            // values that are needed next.
            let mut places = (0..DROPS_ONE_IN).cycle();
            values.retain(|_, _| places.next() != Some(0));
        }
        values.insert(key, value.clone());
        Ok(value)
    }

    #[inline]
    pub fn clear(&mut self) {
        inside(&mut self.0).clear();
    }
}
