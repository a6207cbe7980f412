//! Word lists in JSON: a list of words or of records, an object's keys, or a list under one of them.

use serde_json::{Deserializer, Value};

use super::Column;
use crate::base::{Error, Notes, listed};
use crate::engine::Fields;
use crate::input::Text;

/// Whether a text starts as a list or an object of JSON does.
pub(super) fn is_json(text: &Text) -> bool {
    let rest = text.as_str().trim_start().strip_prefix(['[', '{']);
    rest.is_some_and(|rest| rest.trim_start().starts_with(['"', '[', '{', ']', '}']))
}

fn pick<'a>(record: &'a Fields, column: Option<&Column>) -> Option<&'a Value> {
    let named = |name: &str| {
        record
            .iter()
            .find(|(key, _)| key.to_lowercase() == name.to_lowercase())
            .map(|(_, value)| value)
    };
    match column {
        Some(Column::Numbered(place)) => record.values().nth(place - 1),
        Some(Column::Headed(name)) => named(name),
        None => named("word"),
    }
}

pub(super) fn each_entry(
    text: &Text,
    column: Option<&Column>,
    notes: &Notes,
    mut add: impl FnMut(&str),
) -> Result<(), Error> {
    let values: Result<Vec<Value>, _> = Deserializer::from_str(text.as_str()).into_iter().collect();
    let values = values
        .map_err(|error| text.error(format!("`{}` is not valid JSON: {error}", text.origin())))?;
    let unsure = |keys: &mut dyn Iterator<Item = &String>| {
        let keys = listed(keys.take(12).map(String::as_str), "or");
        text.error(format!("`{}` does not say which key has the words", text.origin()))
            .help(format!("set `column` to {keys}"))
    };
    let items = match &values[..] {
        [Value::Array(items)] => items,
        [Value::Object(table)] => {
            let lists = table.values().filter(|value| value.is_array()).count();
            let is_all_lists = lists == table.len() && lists > 1;
            let words = || {
                table
                    .get("words")
                    .or(pick(table, None))
                    .filter(|_| column.is_none() && !is_all_lists)
            };
            match column.and_then(|_| pick(table, column)).or_else(words) {
                Some(Value::Array(items)) => items,
                // This is how pandas saves a column.
                Some(Value::Object(cells))
                    if cells.values().all(Value::is_string) && cells.contains_key("0") =>
                {
                    cells.values().filter_map(Value::as_str).for_each(|entry| add(entry.trim()));
                    return Ok(());
                }
                Some(Value::String(entry)) if column.is_some() => {
                    add(entry.trim());
                    return Ok(());
                }
                _ if column.is_some() || (lists > 0 && !is_all_lists) => {
                    return Err(unsure(&mut table.keys()));
                }
                _ => {
                    if pick(table, None).is_some()
                        || table.values().any(|value| value.is_array() || value.is_object())
                    {
                        notes.add(format!("{}: took its keys as the words; `column` picks what is under one of them", text.origin()));
                    }
                    table.keys().for_each(|key| add(key));
                    return Ok(());
                }
            }
        }
        _ => &values,
    };
    // Records may have their keys in any order, so the first says which one a place is.
    let key = match (column, items.first()) {
        (Some(Column::Numbered(place)), Some(Value::Object(first))) => first.keys().nth(place - 1),
        _ => None,
    };
    let key = key.cloned().map(Column::Headed);
    let is_word =
        |cell: &Value| cell.as_str().is_some_and(|cell| cell.eq_ignore_ascii_case("word"));
    let is_header =
        |cells: &Vec<Value>| cells.iter().all(Value::is_string) && cells.iter().any(is_word);
    let has_header = items.first().and_then(Value::as_array).is_some_and(is_header);
    if has_header {
        notes.add(format!("{}: skipped the header", text.origin()));
    }
    let column = key.as_ref().or(column);
    for item in &items[usize::from(has_header)..] {
        let cell = match (item, column) {
            (Value::Object(record), _) => pick(record, column)
                .or(pick(record, None).filter(|_| values[0].is_object() && values.len() == 1))
                .ok_or_else(|| unsure(&mut record.keys()))?,
            (Value::Array(cells), Some(Column::Numbered(place))) => {
                cells.get(place - 1).unwrap_or(&Value::Null)
            }
            (Value::Array(_), _) => {
                return Err(text
                    .error(format!("`{}` has rows with no headings", text.origin()))
                    .help("set `column` to the words' place in a row, from 1"));
            }
            _ => item,
        };
        match cell {
            Value::String(entry) => add(entry.trim()),
            other => add(&format!("({other})")),
        }
    }
    Ok(())
}
