//! Holds values against their schema, for errors that name the key and say what it takes.
//!
//! No validator crate does it, since each error must point at its line and suggest a key.

use serde_json::Value;

use super::keys::{join, unknown_key};
use super::schema::{SchemaForm, describe_type, forms, property, property_names};
use crate::base::{Error, did_you_mean};
use crate::engine::Fields;

/// Checks the value of the dotted `key`.
pub(super) fn validate(value: &Value, schema: &Value, key: &str) -> Result<(), Error> {
    let forms = forms(schema);
    let mut inner_fault = None;
    for form in forms.iter().filter(|form| has_form(value, **form)) {
        match validate_parts(value, *form, key) {
            Ok(()) => return Ok(()),
            Err(error) => _ = inner_fault.get_or_insert(error),
        }
    }
    Err(inner_fault.unwrap_or_else(|| {
        let words: Vec<&str> = forms.iter().flat_map(|form| form.words()).collect();
        let help = match value.as_str() {
            Some(typed) if words.len() >= forms.len() => did_you_mean(typed, words),
            _ => format!("it takes {}", describe_type(schema)),
        };
        let shown: String = value.to_string().chars().take(60).collect();
        Error::input(format!("`{}` cannot be {shown}", display_key(key))).about(key).help(help)
    }))
}

/// A key as its user would name it: without `params.` or places in lists.
fn display_key(key: &str) -> String {
    let key = key.strip_prefix("params.").unwrap_or(key);
    let name = key.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    if key[name.len()..].starts_with('.') {
        return format!("{name}[…]");
    }
    // Users count the items of a list from 1.
    let counted_from_one =
        |part: &str| part.parse().map_or(part.to_owned(), |index: u64| (index + 1).to_string());
    Vec::from_iter(key.split('.').map(counted_from_one)).join(".")
}

fn has_form(value: &Value, form: SchemaForm) -> bool {
    let within = |size: f64, low: &str, high: &str| {
        form.schema[low].as_f64().is_none_or(|low| size >= low)
            && form.schema[high].as_f64().is_none_or(|high| size <= high)
    };
    let in_range = || value.as_f64().is_some_and(|number| within(number, "minimum", "maximum"));
    match (form.kind, value) {
        (None, _) | (Some("boolean"), Value::Bool(_)) | (Some("object"), Value::Object(_)) => true,
        (Some("string"), Value::String(text)) => {
            form.words().count() == 0 || form.words().any(|word| word == text)
        }
        (Some("integer"), Value::Number(number)) => !number.is_f64() && in_range(),
        (Some("number"), Value::Number(_)) => in_range(),
        (Some("array"), Value::Array(items)) => within(items.len() as f64, "minItems", "maxItems"),
        _ => false,
    }
}

fn validate_parts(value: &Value, form: SchemaForm, key: &str) -> Result<(), Error> {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| validate(item, form.item(index), &join(key, index))),
        Value::Object(table) => validate_table(table, form.schema, key),
        _ => Ok(()),
    }
}

fn validate_table(table: &Fields, schema: &Value, key: &str) -> Result<(), Error> {
    let is_open = schema.get("properties").is_none() || schema["additionalProperties"].is_object();
    for (name, value) in table {
        match property(schema, name) {
            Some(schema) => validate(value, schema, &join(key, name))?,
            None if is_open => validate(value, &schema["additionalProperties"], &join(key, name))?,
            None => return Err(unknown_key(name, property_names(schema)).about(join(key, name))),
        }
    }
    let mut required =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|&name| !table.contains_key(name)) {
        Some(name) => Err(Error::input(format!("`{}` is missing", display_key(&join(key, name))))
            .about(key)
            .help(format!("set it to {}", describe_type(&schema["properties"][name])))),
        None => Ok(()),
    }
}
