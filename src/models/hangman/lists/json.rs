//! Word lists in JSON: a list of words or of records, an object's keys, or a list under one of them.

use serde_json::{Deserializer, Value};

use super::{Spelling, WordList};
use crate::base::{Error, Notes, listed};
use crate::engine::Fields;
use crate::input::{Column, Text, check_room, is_number};

/// About the memory that a value takes once it is parsed.
const VALUE_BYTES: u64 = 256;

/// Whether a text starts as a list or an object of JSON does.
pub(super) fn is_json(text: &Text) -> bool {
    let rest = text.as_str().trim_start().strip_prefix(['[', '{']);
    rest.is_some_and(|rest| rest.trim_start().starts_with(['"', '[', '{', ']', '}']))
}

fn named<'a>(record: &'a Fields, name: &str) -> Option<&'a Value> {
    let small = name.to_lowercase();
    record.get(name).or_else(|| {
        record.iter().find(|(key, _)| key.to_lowercase() == small).map(|(_, value)| value)
    })
}

/// Whether an object's keys are only the numbers of its values, as where pandas saves its index.
fn is_numbered(table: &Fields, is_value: fn(&Value) -> bool) -> bool {
    table.iter().all(|(key, value)| is_number(key) && is_value(value))
}

fn is_nested(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

struct Reader<'a> {
    text: &'a Text,
    spelling: &'a Spelling,
    notes: &'a Notes,
    list: WordList,
}

impl Reader<'_> {
    fn add(&mut self, entry: &Value) {
        match entry {
            Value::String(entry) => self.list.add(entry.trim(), self.spelling),
            other => self.list.add(&format!("({other})"), self.spelling),
        }
    }

    fn unsure(&self, table: &Fields) -> Error {
        let has_lists = table.values().any(is_nested) && !table.contains_key("word");
        let keys = table.iter().filter(|(_, value)| !has_lists || is_nested(value));
        let keys = listed(keys.take(12).map(|(key, _)| key.as_str()), "or");
        self.text
            .error(format!("`{}` does not say which key has the words", self.text.origin()))
            .help(format!("set `column` to {keys}"))
    }

    /// `column` may lead on with dots, as in `verbs.present`. `*` is every key, and `keys` the keys themselves.
    fn read_object(&mut self, table: &Fields, column: Option<&Column>) -> Result<(), Error> {
        let lists = Vec::from_iter(table.values().filter(|value| value.is_array()));
        let is_all_lists = lists.len() == table.len() && lists.len() > 1;
        let name = match column {
            Some(Column::Numbered(place)) => {
                return self.read_value(
                    table.values().nth(place - 1).ok_or_else(|| self.unsure(table))?,
                    None,
                );
            }
            Some(Column::Headed(name)) => name,
            None => {
                let words = table.get("words").or(named(table, "word")).filter(|_| !is_all_lists);
                return match words.filter(|value| {
                    value.is_array() || value.get("0").is_some_and(Value::is_string)
                }) {
                    Some(words) => self.read_value(words, None),
                    None if !lists.is_empty() && !is_all_lists => Err(self.unsure(table)),
                    None if is_numbered(table, Value::is_object) => {
                        self.read_items(table.values(), None)
                    }
                    None => self.read_keys(table),
                };
            }
        };
        let (first, rest) = name
            .split_once('.')
            .filter(|_| named(table, name).is_none())
            .map_or((&**name, None), |(first, rest)| {
                (first, Some(Column::Headed(rest.to_owned())))
            });
        let are_records = !lists.is_empty() && lists.iter().all(|list| list[0].is_object());
        match (named(table, first), first) {
            (Some(value), _) => self.read_value(value, rest.as_ref()),
            (_, "*") => table
                .values()
                .filter(|value| is_nested(value))
                .try_for_each(|value| self.read_value(value, rest.as_ref())),
            (_, "keys") => {
                table.keys().for_each(|key| self.list.add(key, self.spelling));
                Ok(())
            }
            _ if are_records => lists.iter().try_for_each(|list| self.read_value(list, column)),
            _ if is_numbered(table, Value::is_object) => self.read_items(table.values(), column),
            _ => Err(self.unsure(table)),
        }
    }

    fn read_keys(&mut self, table: &Fields) -> Result<(), Error> {
        if let Some((key, _)) = table.iter().find(|(_, value)| is_nested(value)) {
            let remedies = self.text.remedies(&[
                ("for what is under one key", &format!("column = {}", Value::from(key.as_str()))),
                ("for what is under all of them", "column = \"*\""),
                ("for the keys themselves", "column = \"keys\""),
            ]);
            let problem = format!(
                "the words of `{}` may be its keys, or what is under them",
                self.text.origin()
            );
            self.notes.doubt(self.text.error(problem).help(remedies))?;
        }
        table.keys().for_each(|key| self.list.add(key, self.spelling));
        Ok(())
    }

    fn read_value(&mut self, value: &Value, column: Option<&Column>) -> Result<(), Error> {
        match value {
            Value::Array(items) => return self.read_items(items.iter(), column),
            // This is how pandas saves a column.
            Value::Object(cells) if is_numbered(cells, Value::is_string) => {
                cells.values().for_each(|entry| self.add(entry));
            }
            Value::Object(table) => return self.read_object(table, column),
            entry => self.add(entry),
        }
        Ok(())
    }

    fn read_items<'v>(
        &mut self,
        items: impl Iterator<Item = &'v Value> + Clone,
        column: Option<&Column>,
    ) -> Result<(), Error> {
        let first = items.clone().next();
        let top =
            first.and_then(Value::as_array).filter(|cells| cells.iter().all(Value::is_string));
        let heading = match (column, first) {
            (Some(Column::Headed(name)), _) => name.as_str(),
            // Records may have their keys in any order, so the first says which one a place is.
            (Some(Column::Numbered(place)), Some(Value::Object(first))) => {
                first.keys().nth(place - 1).ok_or_else(|| self.unsure(first))?
            }
            _ => "word",
        };
        let is_heading =
            |cell: &Value| cell.as_str().is_some_and(|cell| cell.eq_ignore_ascii_case(heading));
        let headed = top.and_then(|cells| cells.iter().position(is_heading));
        let has_header = self.text.keys().header.unwrap_or(headed.is_some());
        let place =
            if let Some(Column::Numbered(place)) = column { Some(place - 1) } else { headed };
        let has_a_list = |item: &Value| item.get(heading).is_some_and(Value::is_array);
        let have_lists = items.clone().all(has_a_list);
        for item in items.skip(has_header.into()) {
            match (item, place) {
                (Value::Object(record), _) if have_lists => {
                    self.read_value(&record[heading], None)?
                }
                (Value::Object(record), _) => {
                    self.add(named(record, heading).ok_or_else(|| self.unsure(record))?)
                }
                (Value::Array(_), Some(place)) => self.add(&item[place]),
                (Value::Array(_), None) => {
                    return Err(self
                        .text
                        .error(format!("`{}` has rows with no headings", self.text.origin()))
                        .help("set `column` to the words' place in a row, from 1"));
                }
                _ => self.add(item),
            }
        }
        Ok(())
    }
}

pub(super) fn entries(text: &Text, spelling: &Spelling, notes: &Notes) -> Result<WordList, Error> {
    let count = memchr::memchr3_iter(b',', b'{', b'[', text.as_str().as_bytes()).count();
    check_room(text.origin(), VALUE_BYTES * count as u64 + 2 * text.as_str().len() as u64)?;
    let values: Result<Vec<Value>, _> = Deserializer::from_str(text.as_str()).into_iter().collect();
    let values = values
        .map_err(|error| text.error(format!("`{}` is not valid JSON: {error}", text.origin())))?;
    let mut reader = Reader { text, spelling, notes, list: WordList::default() };
    let column = text.keys().column.as_ref();
    match &values[..] {
        [only] => reader.read_value(only, column)?,
        lines => reader.read_items(lines.iter(), column)?,
    }
    Ok(reader.list)
}
