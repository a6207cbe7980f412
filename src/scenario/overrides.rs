//! `--set KEY=VALUE`.

use serde_json::Value;

use super::schema::{Schemas, forms, property, property_names};
use super::source::{in_override, parse_value};
use super::validate::{unknown_key, validate};
use crate::base::Error;
use crate::engine::Fields;

/// One override, read by the type of its key.
pub(super) struct Override {
    /// The dotted key from the top of the file.
    pub key: String,
    pub value: Value,
    is_default: bool,
}

/// Splits `KEY=VALUE`.
pub(super) fn split(typed: &str) -> Result<(&str, &str), Error> {
    let Some((key, value)) = typed.split_once('=') else {
        return Err(in_override(
            Error::input("this override has no `=`").help("write `--set KEY=VALUE`"),
            typed,
        ));
    };
    Ok((key.trim(), value))
}

/// Finds a top-level key or a parameter, and returns its full dotted key and its schema.
pub(super) fn find_key<'a>(
    name: &str,
    Schemas { top, params }: &'a Schemas,
) -> Result<(String, &'a Value), Error> {
    let plain = || {
        property_names(top)
            .filter(|name| top["properties"][name]["type"] != "object" && *name != "case")
    };
    if plain().any(|known| known == name) {
        return Ok((name.to_owned(), &top["properties"][name]));
    }
    let name = name.strip_prefix("params.").unwrap_or(name);
    let mut schema = params;
    for (depth, part) in name.split('.').enumerate() {
        if depth > 0 && property_names(schema).count() == 0 {
            return Err(Error::input(format!("there is no key `{name}`"))
                .help("set a list or a value as a whole"));
        }
        let known = property_names(schema).chain(plain().filter(|_| depth == 0));
        schema = property(schema, part).ok_or_else(|| unknown_key(part, known))?;
    }
    Ok((format!("params.{name}"), schema))
}

impl Override {
    pub fn parse(typed: &str, schemas: &Schemas) -> Result<Self, Error> {
        let (name, text) = split(typed)?;
        let (key, schema) = find_key(name, schemas).map_err(|error| in_override(error, typed))?;
        let forms = forms(schema);
        let takes_any_text =
            forms.iter().any(|form| form.kind == Some("string") && form.words().count() == 0);
        let takes_only_text = forms.iter().all(|form| form.kind == Some("string"));
        let value = match parse_value(text) {
            Some(Value::String(quoted)) => quoted.into(),
            Some(value) if validate(&value, schema, &key).is_ok() => value,
            Some(value) if !takes_only_text && (!takes_any_text || value.is_array()) => value,
            None if !takes_only_text && text.starts_with(['[', '{']) => {
                let error = Error::input(format!("the value of `{name}` is not valid TOML")).help(
                    r#"write numbers like 0.5, and text in quotes that the shell keeps: --set 'key=["a", "b"]'"#,
                );
                return Err(in_override(error, typed));
            }
            _ => text.into(),
        };
        Ok(Self { key, is_default: value == schema["default"], value })
    }

    /// Sets the value, drops its alternatives, and says whether anything changed.
    pub fn apply(self, document: &mut Fields, alternatives: &[&[&str]]) -> bool {
        document.entry("params").or_insert(Fields::new().into());
        let before = document.clone();
        let pointer = format!("/{}", self.key.replace('.', "/"));
        let is_given = Value::from(before.clone()).pointer(&pointer).is_some();
        let value = if self.is_default && !is_given { Value::Null } else { self.value };
        set(document, &self.key, value, alternatives);
        *document != before
    }
}

/// Sets a dotted key, or clears it if the value is null, and drops its alternatives.
pub(super) fn set(document: &mut Fields, key: &str, value: Value, alternatives: &[&[&str]]) {
    let mut parts: Vec<&str> = key.split('.').collect();
    if let ["params", name, ..] = parts[..]
        && let Some(Value::Object(params)) = document.get_mut("params")
    {
        let rivals =
            alternatives.iter().filter(|group| group.contains(&name)).flat_map(|group| *group);
        rivals.filter(|&&rival| rival != name).for_each(|&rival| _ = params.shift_remove(rival));
    }
    let last = parts.pop().unwrap_or_default();
    let table = parts.into_iter().try_fold(document, |table, part| {
        let inner = table.entry(part).or_insert(Value::Null);
        if !inner.is_object() {
            *inner = Fields::new().into();
        }
        inner.as_object_mut()
    });
    match table {
        Some(table) if value.is_null() => _ = table.shift_remove(last),
        Some(table) => _ = table.insert(last.to_owned(), value),
        None => {}
    }
}
