//! Compares states whose bytes differ, since a hash map saves its entries in no fixed order.

use serde_value::Value;

use crate::engine::AgentId;

/// How often a value is read and saved again. Two entries keep their order once in 2²⁴ times.
const TRIES: usize = 24;

pub(crate) struct Contents {
    pub next_id: u32,
    pub ids: Vec<AgentId>,
    pub values: Vec<Content>,
}

/// One saved value.
pub(crate) struct Content {
    bytes: Vec<u8>,
    reread: Reread,
}

/// Takes a value off some bytes, appends what it is saved as, and returns it with its maps sorted.
type Reread = fn(&mut &[u8], &mut Vec<u8>) -> postcard::Result<Value>;

impl Contents {
    pub fn are_like(&self, other: &Self) -> bool {
        self.next_id == other.next_id
            && self.ids == other.ids
            && self.values.len() == other.values.len()
            && self.values.iter().zip(&other.values).all(|(one, other)| one.is_like(other))
    }

    pub fn have_no_fixed_order(&self) -> bool {
        self.values.iter().any(|value| value.readings().any(|(_, bytes)| bytes != value.bytes))
    }
}

impl Content {
    pub fn read(bytes: &mut &[u8], reread: Reread) -> postcard::Result<Self> {
        let all = *bytes;
        reread(bytes, &mut Vec::new())?;
        Ok(Self { bytes: all[..all.len() - bytes.len()].to_vec(), reread })
    }

    /// The value each time that it is read anew, with the bytes that it is then saved as.
    fn readings(&self) -> impl Iterator<Item = (Value, Vec<u8>)> {
        (0..TRIES).filter_map(|_| {
            let mut again = Vec::new();
            Some(((self.reread)(&mut &self.bytes[..], &mut again).ok()?, again))
        })
    }

    fn is_like(&self, other: &Self) -> bool {
        if self.bytes == other.bytes {
            return true;
        }
        let Some(((ours, _), (theirs, _))) = self.readings().zip(other.readings()).next() else {
            return false;
        };
        // A set looks like a list, but for coming in another order each time.
        let has_a_set = || self.readings().any(|(again, _)| again != ours);
        ours == theirs || (has_a_set() && with_lists_sorted(ours) == with_lists_sorted(theirs))
    }
}

fn with_lists_sorted(value: Value) -> Value {
    match value {
        Value::Seq(items) => {
            let mut items: Vec<Value> = items.into_iter().map(with_lists_sorted).collect();
            items.sort();
            Value::Seq(items)
        }
        Value::Map(entries) => {
            let entries = entries.into_iter().map(|(key, item)| (key, with_lists_sorted(item)));
            Value::Map(entries.collect())
        }
        Value::Option(Some(inner)) | Value::Newtype(inner) => with_lists_sorted(*inner),
        plain => plain,
    }
}
