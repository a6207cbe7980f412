//! `[expect]`: result fields that make a scenario a test.

use serde_json::{Value, json};

use super::keys::join;
use crate::base::{Error, did_you_mean};
use crate::engine::Outcome;

/// How far a decimal may be from the one expected, unless `within` says otherwise.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone)]
struct Expectation {
    /// The dotted key under `[expect]`.
    key: String,
    /// The round, for a key under `at`.
    round: Option<u64>,
    path: Vec<String>,
    value: Value,
    within: Option<f64>,
}

#[derive(Clone, Default)]
pub(crate) struct Expectations(Vec<Expectation>);

impl Expectations {
    pub(super) fn new(table: &Value) -> Result<Self, Error> {
        let mut all = Self::default();
        if !table.is_null() {
            all.add("", table)?;
        }
        Ok(all)
    }

    fn add(&mut self, key: &str, value: &Value) -> Result<(), Error> {
        let within = value["within"].as_f64().filter(|&within| within >= 0.0);
        let has_two_keys = value.as_object().is_some_and(|table| table.len() == 2);
        if (value.get("value").is_some() || value.get("within").is_some())
            && !(has_two_keys && within.is_some() && value.get("value").is_some())
        {
            return Err(Error::input("a tolerance needs `value` and a `within` of 0 or more")
                .about(join("expect", key))
                .help("write `{ value = 39.2, within = 0.5 }`"));
        }
        if let (Value::Object(table), None) = (value, within) {
            return table.iter().try_for_each(|(name, value)| self.add(&join(key, name), value));
        }
        let mut path: Vec<String> = key.split('.').map(str::to_owned).collect();
        let mut round = None;
        if path[0] == "at" {
            let malformed =
                Error::input("`at` needs a round and a field").help("write `at.10.FIELD = VALUE`");
            let number =
                path.get(1).and_then(|round| round.parse().ok()).filter(|_| path.len() > 2);
            round = Some(number.ok_or(malformed.about(join("expect", key)))?);
            path.drain(..2);
        }
        let value = if within.is_some() { &value["value"] } else { value }.clone();
        self.0.push(Expectation { key: key.to_owned(), round, path, value, within });
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The rounds whose results are needed.
    pub fn rounds(&self) -> impl Iterator<Item = u64> {
        self.0.iter().filter_map(|expectation| expectation.round)
    }

    pub(super) fn unmet(&self, outcome: &Outcome) -> impl Iterator<Item = Error> {
        self.0.iter().filter_map(|expectation| {
            Some(expectation.check(outcome).err()?.about(join("expect", &expectation.key)))
        })
    }
}

/// The value of a text such as `-7/495`.
fn fraction(text: &str) -> Option<f64> {
    let (above, below) = text.split_once('/')?;
    let whole = |digits: &str| digits.trim().replace('−', "-").parse::<f64>().ok();
    Some(whole(above)? / whole(below)?).filter(|value| value.is_finite())
}

impl Expectation {
    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        let Self { key, value: expected, .. } = self;
        let fields = match self.round {
            None => {
                let mut fields = outcome.result.clone();
                fields.entry("rounds").or_insert(json!(outcome.rounds));
                fields.entry("finished").or_insert(json!(outcome.finished));
                fields
            }
            Some(round) => {
                let report = outcome.reports.iter().find(|report| report.round == round);
                report
                    .ok_or_else(|| {
                        Error::run(format!("expected `{key}`, but round {round} was not reached"))
                            .help("raise `rounds`")
                    })?
                    .result
                    .clone()
            }
        };
        let mut actual = &Value::Object(fields);
        let mut path = &self.path[..];
        while let Some(name) = path.first() {
            // A key of `stats` or `distribution`, such as `scores.1`, may have dots of its own.
            let parts = (1..=path.len())
                .rfind(|&parts| actual.get(path[..parts].join(".")).is_some())
                .unwrap_or(1);
            let inner = match actual {
                Value::Array(items) => {
                    name.parse::<usize>().ok().and_then(|place| items.get(place.checked_sub(1)?))
                }
                Value::Null => Some(actual),
                table => table.get(path[..parts].join(".")),
            };
            path = &path[parts..];
            actual = inner.ok_or_else(|| {
                let known = actual
                    .as_object()
                    .into_iter()
                    .flat_map(|table| table.keys().map(String::as_str));
                Error::input(format!("the result has no field `{name}`"))
                    .help(did_you_mean(name, known))
            })?;
        }
        if self.accepts(expected, actual) {
            Ok(())
        } else {
            Err(Error::run(format!("expected `{key}` to be {expected}, but it is {actual}")))
        }
    }

    fn accepts(&self, expected: &Value, actual: &Value) -> bool {
        match (expected, actual) {
            (Value::Array(expected), Value::Array(actual)) => {
                expected.len() == actual.len()
                    && expected.iter().zip(actual).all(|(one, other)| self.accepts(one, other))
            }
            (Value::String(text), Value::Number(_)) if text.contains('/') => {
                fraction(text).is_some_and(|value| self.accepts(&value.into(), actual))
            }
            (Value::Number(number), Value::String(digits))
            | (Value::String(digits), Value::Number(number)) => number.to_string() == *digits,
            (Value::Number(one), Value::Number(other))
                if one.is_f64() || other.is_f64() || self.within.is_some() =>
            {
                let gap = one.as_f64().zip(other.as_f64()).map(|(one, other)| (one - other).abs());
                gap.is_some_and(|gap| gap <= self.within.unwrap_or(TOLERANCE))
            }
            (Value::String(word), Value::Null) => word == "null",
            _ => expected == actual,
        }
    }
}
