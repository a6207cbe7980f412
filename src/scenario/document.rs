//! Gets and sets the values in a scenario's document by their dotted keys.

use serde_json::{Value, json};

use super::keys::{item_index, schema_at};
use super::schema::{Schemas, takes_a_path};
use crate::base::Error;
use crate::engine::Fields;

/// The value at a dotted key, or null.
pub(super) fn get<'a>(document: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(document, |outer, part| match item_index(part) {
        Some(index) if outer.is_array() => &outer[index],
        _ => &outer[part],
    })
}

/// Makes room in the document for `key`, if that names a part of a list or of a path.
pub(super) fn spell_out(
    document: &mut Fields,
    key: &str,
    schemas: &Schemas,
    alternatives: &[&[&str]],
) {
    spell_out_list(document, key, schemas, alternatives);
    let Some((outer, _)) = key.rsplit_once('.') else { return };
    let schema = schema_at(outer, schemas);
    if takes_a_path(schema) {
        let given = get(&document.clone().into(), outer).clone();
        if let Value::String(path) = if given.is_null() { &schema["default"] } else { &given } {
            _ = set(document, outer, json!({ "path": path }), alternatives);
        }
    }
}

/// Gives the document the default of a list that it lacks, if `key` names an item of that list.
fn spell_out_list(document: &mut Fields, key: &str, schemas: &Schemas, alternatives: &[&[&str]]) {
    let is_list =
        |&(end, _): &(usize, &str)| key[end + 1..].split('.').next().and_then(item_index).is_some();
    let Some(list) = key.match_indices('.').find(is_list).map(|(end, _)| &key[..end]) else {
        return;
    };
    if get(&document.clone().into(), list).is_null() {
        _ = set(document, list, schema_at(list, schemas)["default"].clone(), alternatives);
    }
}

/// Sets a dotted key, or clears it if the value is null, and drops its alternatives. An item of a
/// list must be there already, and is never cleared.
pub(super) fn set(
    document: &mut Fields,
    key: &str,
    value: Value,
    alternatives: &[&[&str]],
) -> Result<(), Error> {
    let parts: Vec<&str> = key.split('.').collect();
    if let ["params", name, ..] = parts[..]
        && let Some(Value::Object(params)) = document.get_mut("params")
    {
        let rivals =
            alternatives.iter().filter(|group| group.contains(&name)).flat_map(|group| *group);
        for &rival in rivals.filter(|&&rival| rival != name) {
            params.shift_remove(rival);
        }
    }
    let mut whole = Value::from(std::mem::take(document));
    let done = set_within(&mut whole, &parts, value).map_err(|(place, items)| {
        let name = key.strip_prefix("params.").unwrap_or(key);
        Error::input(format!("`{name}` names item {place} of a list that has {items}"))
            .about(key)
            .help("count from 1, or set the list as a whole")
    });
    *document = whole.as_object_mut().map(std::mem::take).unwrap_or_default();
    done
}

/// The error is a place in a list, and the length of that list.
fn set_within(outer: &mut Value, parts: &[&str], value: Value) -> Result<(), (usize, usize)> {
    let [part, rest @ ..] = parts else {
        if !value.is_null() {
            *outer = value;
        }
        return Ok(());
    };
    match (item_index(part), outer) {
        (Some(index), Value::Array(items)) if index < items.len() => {
            set_within(&mut items[index], rest, value)
        }
        (_, Value::Object(table)) if rest.is_empty() && value.is_null() => {
            table.shift_remove(*part);
            Ok(())
        }
        (_, Value::Object(table)) => {
            set_within(table.entry(*part).or_insert(Value::Null), rest, value)
        }
        (Some(index), other) => Err((index + 1, other.as_array().map_or(0, Vec::len))),
        (None, other) => {
            *other = Fields::new().into();
            set_within(other, parts, value)
        }
    }
}
