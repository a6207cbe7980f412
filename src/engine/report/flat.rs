//! Fields as the plain values that tables and statistics take.

use std::fmt::{Display, Write};

use serde_json::Value;

use crate::engine::Fields;

/// Visits each value that is neither a list nor a table. A list's items are `name.1`, `name.2`.
pub(crate) fn flatten<'a>(fields: &'a Fields, visit: &mut dyn FnMut(&str, &'a Value)) {
    fn walk<'a>(name: &mut String, value: &'a Value, visit: &mut dyn FnMut(&str, &'a Value)) {
        let length = name.len();
        let mut enter = |name: &mut String, key: &dyn Display, item| {
            _ = write!(name, ".{key}");
            walk(name, item, visit);
            name.truncate(length);
        };
        match value {
            Value::Array(items) => {
                (1u32..).zip(items).for_each(|(at, item)| enter(name, &at, item))
            }
            Value::Object(table) => table.iter().for_each(|(key, item)| enter(name, key, item)),
            plain => visit(name, plain),
        }
    }
    for (name, value) in fields {
        match value {
            Value::Array(_) | Value::Object(_) => walk(&mut name.clone(), value, visit),
            plain => visit(name, plain),
        }
    }
}

/// A value as a number. True counts as 1 and false as 0.
pub(crate) fn numeric(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}
