//! Converts parsed TOML to JSON values, and notes the bytes that set each key.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::join;
use crate::base::Error;
use crate::engine::Fields;

/// From a dotted key to the bytes that set it.
pub(super) type Spans = BTreeMap<String, Range<usize>>;

/// Reads the value of an override as TOML.
pub(super) fn parse_value(typed: &str) -> Option<Value> {
    convert(&DeValue::parse(typed.trim()).ok()?, "", &mut Spans::new()).ok()
}

/// An error, and the bytes that it is about.
type SpannedError = (Error, Range<usize>);

pub(super) fn convert_table(
    table: &DeTable,
    path: &str,
    spans: &mut Spans,
) -> Result<Fields, SpannedError> {
    let entries = table.iter().map(|(key, value)| {
        let path = join(path, key.get_ref());
        spans.insert(path.clone(), key.span().start..value.span().end.max(key.span().end));
        Ok((key.get_ref().to_string(), convert(value, &path, spans)?))
    });
    entries.collect()
}

fn convert(value: &Spanned<DeValue>, path: &str, spans: &mut Spans) -> Result<Value, SpannedError> {
    let refuse = |message: &str, help: &str| (Error::input(message).help(help), value.span());
    Ok(match value.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Integer(digits) => i64::from_str_radix(digits.as_str(), digits.radix())
            .map_err(|_| {
                refuse(
                    "this integer is too large",
                    "use a smaller one; `[expect]` takes a long one in quotes",
                )
            })?
            .into(),
        DeValue::Float(digits) => {
            (digits.as_str().parse().ok().and_then(serde_json::Number::from_f64))
                .ok_or_else(|| refuse("this is not a finite number", "use an ordinary number"))?
                .into()
        }
        DeValue::Datetime(_) => {
            return Err(refuse("no key takes a date or a time", "put text in quotes"));
        }
        DeValue::Table(table) => convert_table(table, path, spans)?.into(),
        DeValue::Array(items) => {
            let items = items.iter().enumerate().map(|(index, item)| {
                let path = join(path, index);
                spans.insert(path.clone(), item.span());
                convert(item, &path, spans)
            });
            items.collect::<Result<_, _>>()?
        }
    })
}
