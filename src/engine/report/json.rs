//! Turns what a result, a metric or a column returns into JSON.

use bevy_ecs::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::base::{Error, Notes};

/// A system's output as JSON. The wrapper keeps Bevy from reading the `Result` as its own.
pub(crate) struct Json {
    value: serde_json::Result<Value>,
    /// A number that JSON cannot hold, with the dotted path to it.
    not_finite: Option<(String, f64)>,
}

impl Json {
    pub fn of(output: impl Serialize) -> Self {
        let value = serde_json::to_value(&output);
        let mut not_finite = None;
        if value.as_ref().is_ok_and(has_null)
            && let Ok(plain) = serde_value::to_value(&output)
        {
            not_finite =
                find_number(&plain, f64::is_infinite).or_else(|| find_number(&plain, f64::is_nan));
        }
        Self { value, not_finite }
    }

    /// The value of an agent's column. NaN is an empty cell, since no statistic is taken of a column,
    /// and an array in Python has no other way to lack a number.
    pub fn into_cell(mut self, name: &str, notes: &Notes) -> Result<Value, Error> {
        if let Some((path, _)) = self.not_finite.take_if(|(_, number)| number.is_nan()) {
            notes.add(format!(
                "warning: the column `{name}{path}` has NaN, which is written as no value"
            ));
        }
        self.into_field(name)
    }

    /// The value of the field `name`. NaN and infinity are refused, since null would drop the run from
    /// every mean.
    pub fn into_field(self, name: &str) -> Result<Value, Error> {
        if let Some((path, number)) = self.not_finite {
            let path = format!("{name}{path}");
            let path = path.trim_start_matches('.');
            return Err(Error::run(format!("`{path}` is {number}, which no output can hold"))
                .help("give it no value (`None`) there, or a finite one"));
        }
        self.value
            .map_err(|error| Error::run(format!("its output cannot be written as JSON: {error}")))
    }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(table) => table.values().any(has_null),
        plain => plain.is_null(),
    }
}

/// The first number that passes a test, with the dotted path to it.
fn find_number(value: &serde_value::Value, test: fn(f64) -> bool) -> Option<(String, f64)> {
    use serde_value::Value::{F32, F64, Map, Newtype, Option as Maybe, Seq, String as Text};
    let tested = |number: f64| test(number).then(|| (String::new(), number));
    match value {
        F32(number) => tested((*number).into()),
        F64(number) => tested(*number),
        Maybe(Some(inner)) | Newtype(inner) => find_number(inner, test),
        Seq(items) => items.iter().find_map(|item| find_number(item, test)),
        Map(table) => table.iter().find_map(|(key, item)| {
            let (path, number) = find_number(item, test)?;
            Some((if let Text(key) = key { format!(".{key}{path}") } else { path }, number))
        }),
        _ => None,
    }
}

type ReadCell = dyn Fn(&World, Entity) -> Json + Send + Sync;

/// One column of the table of agents.
pub(crate) struct Column {
    pub name: String,
    pub read: Box<ReadCell>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nan_is_an_empty_cell_but_no_result() {
        let notes = Notes::default();
        assert_eq!(Json::of(f64::NAN).into_cell("age", &notes).unwrap(), Value::Null);
        assert!(Json::of([f64::NAN, f64::INFINITY]).into_cell("age", &notes).is_err());
        assert!(Json::of(f64::NAN).into_field("age").is_err());
    }
}
