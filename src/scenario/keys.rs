//! Dotted keys such as `params.random.density`, and the schema of each.

use serde_json::Value;

use super::schema::{Schemas, forms, property, property_names};
use crate::base::{Error, did_you_mean};

/// The key of a `[[change]]` that holds its round.
pub(super) const AFTER: &str = "after";

/// The prefix that names a top-level key even if the model has a parameter of the same name.
const OF_SCENARIO: &str = "scenario.";

/// `outer.inner`, or `inner` at the top.
pub(super) fn join(outer: &str, inner: impl std::fmt::Display) -> String {
    if outer.is_empty() { inner.to_string() } else { format!("{outer}.{inner}") }
}

/// Whether two dotted keys are the same, or one is a part of the other.
pub(super) fn overlap(one: &str, other: &str) -> bool {
    one.split('.').zip(other.split('.')).all(|(one, other)| one == other)
}

/// The index of the item that a part of a dotted key names, if it is a place counted from 1.
pub(super) fn item_index(part: &str) -> Option<usize> {
    part.parse::<usize>().ok().filter(|place| place.to_string() == part)?.checked_sub(1)
}

pub(super) fn unknown_key<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::input(format!("there is no key `{name}`")).help(did_you_mean(name, known))
}

/// The schema of a full dotted key, or null.
pub(super) fn schema_at<'a>(key: &str, schemas: &'a Schemas) -> &'a Value {
    let prefix = if key.starts_with("params.") { "" } else { OF_SCENARIO };
    find_key(&format!("{prefix}{key}"), schemas).map_or(&Value::Null, |(_, schema)| schema)
}

fn no_item(key: &str) -> Error {
    Error::input(format!("there is no key `{key}`"))
        .help("name an item of a list by its place, counted from 1")
}

/// Finds a parameter or else a top-level key, and returns its full dotted key and its schema.
pub(super) fn find_key<'a>(
    name: &str,
    Schemas { top, params }: &'a Schemas,
) -> Result<(String, &'a Value), Error> {
    let plain = || {
        property_names(top)
            .filter(|name| top["properties"][name]["type"] != "object" && *name != "case")
    };
    let is_parameter = property(params, name.split('.').next().unwrap_or(name)).is_some();
    let bare = Some(name).filter(|&name| !is_parameter || name == "model");
    if let Some(key) = name.strip_prefix(OF_SCENARIO).or(bare) {
        if plain().any(|known| known == key) {
            return Ok((key.to_owned(), &top["properties"][key]));
        }
        if let Some(schema) = key
            .strip_prefix("design.")
            .and_then(|inner| property(&top["properties"]["design"], inner))
        {
            return Ok((key.to_owned(), schema));
        }
        if let ["change", place, inner] = key.split('.').collect::<Vec<_>>()[..]
            && property(params, "change").is_none_or(|_| name.starts_with(OF_SCENARIO))
        {
            item_index(place).ok_or_else(|| no_item(key))?;
            let schema = property(&top["properties"]["change"]["items"], inner);
            let known = property_names(params).chain([AFTER]);
            let schema =
                schema.or(property(params, inner)).ok_or_else(|| unknown_key(inner, known))?;
            return Ok((key.to_owned(), schema));
        }
        let seat = key.strip_prefix("policy.").and_then(item_index);
        if let Some((index, list)) = seat.zip(forms(&top["properties"]["policy"]).pop()) {
            return Ok((key.to_owned(), list.item(index)));
        }
    }
    let name = name.strip_prefix("params.").unwrap_or(name);
    let mut schema = params;
    for (depth, part) in name.split('.').enumerate() {
        let list = forms(schema).into_iter().find(|form| form.kind == Some("array"));
        if let Some(list) = list.filter(|_| property(schema, part).is_none()) {
            let item =
                item_index(part).map(|index| list.item(index)).filter(|item| !item.is_null());
            schema = item.ok_or_else(|| no_item(name))?;
            continue;
        }
        if let Some(any) = forms(schema)
            .into_iter()
            .map(|form| &form.schema["additionalProperties"])
            .find(|any| any.is_object())
        {
            schema = property(schema, part).unwrap_or(any);
            continue;
        }
        if depth > 0 && property_names(schema).count() == 0 {
            return Err(
                Error::input(format!("there is no key `{name}`")).help("set the value as a whole")
            );
        }
        let known = property_names(schema).chain(plain().filter(|_| depth == 0));
        schema = property(schema, part).ok_or_else(|| unknown_key(part, known))?;
    }
    Ok((format!("params.{name}"), schema))
}
