//! `--set KEY=VALUE`, and the values that a program gives in its place.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::changes::AFTER;
use super::schema::{Schemas, forms, property, property_names, takes_a_path};
use super::source::parse_value;
use super::validate::{unknown_key, validate};
use crate::base::Error;
use crate::engine::Fields;
use crate::input::{Inputs, Text};

/// One override, read by the type of its key.
pub(super) struct Override {
    /// The dotted key from the top of the file.
    pub key: String,
    pub value: Value,
    is_default: bool,
}

/// One override, as it was written.
#[derive(Clone)]
pub(crate) struct Setting {
    pub name: String,
    pub text: Arc<str>,
    /// If a program gave it, and nobody typed it.
    pub given: Option<Arc<Value>>,
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name, self.text)
    }
}

impl Setting {
    /// From texts like `KEY=VALUE`.
    pub fn all_typed(all: &[impl AsRef<str>]) -> Result<Vec<Self>, Error> {
        let read = |typed: &str| {
            let (name, text) = typed.split_once('=').ok_or_else(|| {
                let error =
                    Error::input("this override has no `=`").help("write `--set KEY=VALUE`");
                error.at(Text::new("--set", typed).place(0..typed.len()))
            })?;
            Ok(Self { name: name.trim().to_owned(), text: text.into(), given: None })
        };
        all.iter().map(|typed| read(typed.as_ref())).collect()
    }

    pub fn given(name: &str, value: &Value) -> Self {
        let (text, given) = (value.to_string().into(), Some(Arc::new(value.clone())));
        Self { name: name.to_owned(), text, given }
    }

    pub fn all_given(values: &Fields) -> Vec<Self> {
        values.iter().map(|(name, value)| Self::given(name, value)).collect()
    }

    /// Its value, unless its text is no TOML.
    pub(super) fn value(&self) -> Option<Value> {
        self.given.as_deref().cloned().or_else(|| parse_value(&self.text))
    }

    /// The way to set the key `name` that was used for this one.
    pub(super) fn spelling_of(&self, name: &str) -> String {
        if self.given.is_some() { format!("`{name}`") } else { format!("`--set {name}`") }
    }

    /// Points an error at it.
    pub(super) fn blame(&self, error: Error) -> Error {
        let (origin, whole) =
            (if self.given.is_some() { "keyword" } else { "--set" }, self.to_string());
        error.at(Text::new(origin, &*whole).place(0..whole.len()))
    }

    /// If it gives rows of values to a path, the path of an input that has them.
    fn rows_as_a_file(&self, schema: &Value, inputs: &Inputs) -> Option<Value> {
        let rows = self.given.as_deref()?.as_array().filter(|_| takes_a_path(schema))?;
        let mut table = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        let cell = |value: &Value| match value {
            Value::String(text) => text.clone(),
            &Value::Bool(flag) => u8::from(flag).to_string(),
            other => other.to_string(),
        };
        for row in rows {
            table.write_record(row.as_array()?.iter().map(cell)).ok()?;
        }
        let path = format!("<the array {}>", self.name);
        inputs.files().insert(path.clone(), Arc::new(table.into_inner().ok()?));
        Some(json!({ "path": path, "separator": ",", "header": false, "row_names": false }))
    }
}

/// The index of the item that a part of a dotted key names, if it is a place counted from 1.
pub(super) fn item_index(part: &str) -> Option<usize> {
    part.parse::<usize>().ok().filter(|place| place.to_string() == part)?.checked_sub(1)
}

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

/// What names a top-level key where the model has a parameter of the same name.
pub(super) const OF_SCENARIO: &str = "scenario.";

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
        if let Some(own) =
            key.strip_prefix("design.").and_then(|own| property(&top["properties"]["design"], own))
        {
            return Ok((key.to_owned(), own));
        }
        if let ["change", place, own] = key.split('.').collect::<Vec<_>>()[..]
            && property(params, "change").is_none_or(|_| name.starts_with(OF_SCENARIO))
        {
            item_index(place).ok_or_else(|| no_item(key))?;
            let schema = property(&top["properties"]["change"]["items"], own);
            let known = property_names(params).chain([AFTER]);
            let schema = schema.or(property(params, own)).ok_or_else(|| unknown_key(own, known))?;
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

impl Override {
    pub fn parse(setting: &Setting, schemas: &Schemas, inputs: &Inputs) -> Result<Self, Error> {
        let (name, text) = (&setting.name, &*setting.text);
        let (key, schema) = find_key(name, schemas).map_err(|error| setting.blame(error))?;
        let forms = forms(schema);
        let takes_any_text =
            forms.iter().any(|form| form.kind == Some("string") && form.words().count() == 0);
        let could_be_a_table =
            text.starts_with('{') && (text.contains('=') || setting.given.is_some());
        let takes_only_text = forms
            .iter()
            .all(|form| form.kind == Some("string") || (form.is_path() && !could_be_a_table));
        let value = match setting.rows_as_a_file(schema, inputs).or_else(|| setting.value()) {
            Some(Value::String(quoted)) => quoted.into(),
            Some(value) if validate(&value, schema, &key).is_ok() => value,
            // A place counts from 1, and 0 is no heading.
            Some(value) if value == 0 && forms.iter().any(|form| form.kind == Some("integer")) => {
                value
            }
            Some(value)
                if !takes_only_text
                    && (!takes_any_text || value.is_array() || value.is_object()) =>
            {
                value
            }
            Some(value) if setting.given.is_some() && (value.is_array() || value.is_object()) => {
                value
            }
            None if !takes_only_text && text.starts_with(['[', '{']) => {
                let error = Error::input(format!("the value of `{name}` is not valid TOML")).help(
                    r#"write numbers like 0.5, and text in quotes that the shell keeps: --set 'key=["a", "b"]'"#,
                );
                return Err(setting.blame(error));
            }
            _ => text.into(),
        };
        let is_default = value == schema["default"] && !key.starts_with("change.");
        Ok(Self { key, is_default, value })
    }

    /// Sets the value, drops its alternatives, and says whether anything changed.
    pub fn apply(
        self,
        document: &mut Fields,
        schemas: &Schemas,
        alternatives: &[&[&str]],
    ) -> Result<bool, Error> {
        document.entry("params").or_insert(Fields::new().into());
        let before = Value::from(document.clone());
        spell_out(document, &self.key, schemas, alternatives);
        let is_given = !get(&before, &self.key).is_null();
        let value = if self.is_default && !is_given { Value::Null } else { self.value };
        set(document, &self.key, value, alternatives)?;
        Ok(before.as_object() != Some(document))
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
        rivals.filter(|&&rival| rival != name).for_each(|&rival| _ = params.shift_remove(rival));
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
        *outer = if value.is_null() { outer.take() } else { value };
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
