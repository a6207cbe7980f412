//! A table that stays in memory, for the program that asked for it.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use serde_json::Value;

use crate::base::lock;
use crate::engine::Values;

/// A table whose clones share its rows.
#[derive(Clone, Default)]
pub(crate) struct KeptTable(Arc<Mutex<Columns>>);

#[derive(Clone, Default)]
struct Columns {
    all: Vec<(String, Vec<Value>)>,
    places: HashMap<String, usize>,
    rows: usize,
}

impl Columns {
    /// Adds a value to the row that is being written. A list's items are `name.1` and `name.2`, as in CSV.
    fn put(&mut self, name: &str, value: &Value) {
        match value {
            Value::Array(items) => (1..)
                .zip(items)
                .for_each(|(place, item): (u32, _)| self.put(&format!("{name}.{place}"), item)),
            Value::Object(table) => {
                table.iter().for_each(|(key, item)| self.put(&format!("{name}.{key}"), item))
            }
            plain => {
                let place = self.places.get(name).copied().unwrap_or_else(|| {
                    self.places.insert(name.to_owned(), self.all.len());
                    self.all.push((name.to_owned(), Vec::new()));
                    self.all.len() - 1
                });
                self.all[place].1.resize(self.rows, Value::Null);
                self.all[place].1.push(plain.clone());
            }
        }
    }
}

impl KeptTable {
    /// A table with the same rows, which it does not share.
    pub fn copy(&self) -> Self {
        Self(Arc::new(lock(&self.0).clone().into()))
    }

    pub fn add<'a>(&self, row: impl IntoIterator<Item = (&'a String, &'a Value)>) {
        let mut columns = lock(&self.0);
        row.into_iter().for_each(|(name, value)| columns.put(name, value));
        columns.rows += 1;
    }

    pub fn take(&self) -> Vec<(String, Values)> {
        let Columns { all, rows, .. } = std::mem::take(&mut *lock(&self.0));
        let filled = |(name, mut cells): (String, Vec<Value>)| {
            cells.resize(rows, Value::Null);
            (name, cells.into_iter().collect())
        };
        all.into_iter().map(filled).collect()
    }
}
