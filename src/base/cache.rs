//! Values that cost much to work out, kept by their keys within a bound on memory.

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::{Error, lock};

/// A cache that would hold more than this is emptied.
const MOST_BYTES: usize = 256 << 20;

pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The value for a key. Each value takes about so many bytes.
    pub fn get_or_make(
        &self,
        key: K,
        bytes: usize,
        make: impl FnOnce() -> Result<V, Error>,
    ) -> Result<Arc<V>, Error> {
        if let Some(value) = lock(&self.0).get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        let mut values = lock(&self.0);
        if values.len().saturating_mul(bytes) > MOST_BYTES {
            values.clear();
        }
        values.insert(key, value.clone());
        Ok(value)
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).clear();
    }
}
