//! Reads and writes the JSON Schemas that describe a scenario's keys.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Settings;
use super::settings::LARGEST;
use crate::base::{Error, listed};
use crate::engine::{ModelEntry, Registry, schema_of};

/// The schemas of one model's scenarios.
pub(super) struct Schemas {
    pub top: &'static Value,
    pub params: Value,
}

impl Schemas {
    pub fn of(model: &ModelEntry) -> Self {
        Self { top: top_level_schema(), params: model.schema() }
    }
}

/// The schema of a scenario's top level, with tables of any content.
pub(super) fn top_level_schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(describe_the_top_level);
    &SCHEMA
}

fn describe_the_top_level() -> Value {
    let mut schema = schema_of::<Settings>();
    schema["title"] = json!("Spinney scenario");
    schema["additionalProperties"] = json!(false);
    let tables = [
        ("params", "The model's parameters."),
        ("expect", "Result fields that the run must give."),
        ("sweep", "For each key to vary, a list of values or `{from, to, step}`."),
    ];
    for (name, description) in tables {
        schema["properties"][name] = json!({ "description": description, "type": "object" });
    }
    schema["properties"]["case"] = json!({
        "description": "Named sets of parameters that a sweep varies together.",
        "type": "array",
        "items": { "type": "object" },
    });
    schema["properties"]["change"] = json!({
        "description": "New values of parameters, and the round after which they hold.",
        "type": "array",
        "items": {
            "type": "object",
            "properties": { "after": { "type": "integer", "minimum": 0, "maximum": LARGEST } },
            "required": ["after"],
            "additionalProperties": {},
        },
    });
    schema
}

/// The schema of a whole scenario file, for editors.
pub(crate) fn scenario_schema(registry: &Registry) -> Result<Value, Error> {
    let mut schema = top_level_schema().clone();
    schema["properties"]["model"]["enum"] = registry.names().collect();
    let by_model = registry.entries()?.iter().map(|model| {
        json!({
            "if": { "properties": { "model": { "const": model.name } }, "required": ["model"] },
            "then": { "properties": { "params": model.schema() } },
        })
    });
    schema["allOf"] = by_model.collect();
    Ok(schema)
}

/// One shape that a value may have: a schema with no alternatives, and one of its types.
#[derive(Clone, Copy)]
pub(crate) struct SchemaForm<'a> {
    pub schema: &'a Value,
    /// `None` admits anything.
    pub kind: Option<&'a str>,
}

/// Every shape that a schema admits, other than null, which TOML cannot write.
pub(crate) fn forms(schema: &Value) -> Vec<SchemaForm<'_>> {
    if let Some(options) = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array())
    {
        return options.iter().flat_map(forms).collect();
    }
    let kinds = match &schema["type"] {
        Value::Array(kinds) => kinds.iter().map(Value::as_str).collect(),
        kind => vec![kind.as_str()],
    };
    kinds
        .into_iter()
        .filter(|&kind| kind != Some("null"))
        .map(|kind| SchemaForm { schema, kind })
        .collect()
}

/// The schema of one key of a table.
pub(super) fn property<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    forms(schema).into_iter().find_map(|form| form.schema["properties"].get(name))
}

/// The keys that a table may have.
pub(super) fn property_names(schema: &Value) -> impl Iterator<Item = &str> {
    let tables = forms(schema).into_iter().filter_map(|form| form.schema["properties"].as_object());
    tables.flat_map(|properties| properties.keys().map(String::as_str))
}

/// Whether a value may be a path, and so a table that says how to read the file.
pub(super) fn takes_a_path(schema: &Value) -> bool {
    forms(schema).into_iter().any(SchemaForm::is_path)
}

/// Whether a value or any part of it may be a path.
pub(crate) fn takes_a_path_anywhere(schema: &Value) -> bool {
    match schema {
        Value::Object(keys) => {
            schema["format"] == "path" || keys.values().any(takes_a_path_anywhere)
        }
        Value::Array(items) => items.iter().any(takes_a_path_anywhere),
        _ => false,
    }
}

/// Visits each path in a value.
pub(super) fn each_path(value: &mut Value, schema: &Value, visit: &mut dyn FnMut(&mut String)) {
    for form in forms(schema) {
        match value {
            Value::String(path) if form.is_path() => {
                return visit(path);
            }
            Value::Array(items) if form.kind == Some("array") => {
                for (index, item) in items.iter_mut().enumerate() {
                    each_path(item, form.item(index), visit);
                }
            }
            Value::Object(table) if form.kind == Some("object") => {
                for (name, value) in table {
                    each_path(value, &form.schema["properties"][name], visit);
                }
            }
            _ => {}
        }
    }
}

impl<'a> SchemaForm<'a> {
    /// The only words that it admits. Empty if it is not limited so.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        let listed = self.schema["enum"].as_array().into_iter().flatten();
        listed.chain(self.schema.get("const")).filter_map(Value::as_str)
    }

    pub fn is_path(self) -> bool {
        self.schema["format"] == "path"
    }

    /// The schema of a list's item.
    pub fn item(self, index: usize) -> &'a Value {
        let items = &self.schema["items"];
        if items.is_array() { &items[index] } else { items }
    }

    fn describe(self) -> String {
        let range = |low: &str, high: &str| match (self.schema.get(low), self.schema.get(high)) {
            (Some(low), Some(high)) if low == high => Some(low.to_string()),
            (Some(low), Some(high)) => Some(format!("{low} to {high}")),
            (Some(low), None) => Some(format!("{low} or more")),
            (None, Some(high)) => Some(format!("at most {high}")),
            (None, None) => None,
        };
        let bounded = |noun: &str| {
            range("minimum", "maximum").map_or(noun.to_owned(), |range| format!("{noun} ({range})"))
        };
        match self.kind {
            Some("string") if self.is_path() => "a path".to_owned(),
            Some("string") => "text".to_owned(),
            Some("integer") => bounded("a whole number"),
            Some("number") => bounded("a number"),
            Some("boolean") => "`true` or `false`".to_owned(),
            Some("array") => {
                let length = range("minItems", "maxItems")
                    .map_or(String::new(), |range| format!(" of {range}"));
                format!("a list{length}, each {}", describe_type(self.item(0)))
            }
            Some("object") if property_names(self.schema).count() == 0 => "a table".to_owned(),
            Some("object") => format!("a table of {}", listed(property_names(self.schema), "and")),
            _ => "anything".to_owned(),
        }
    }
}

/// What a schema admits, in words.
pub(crate) fn describe_type(schema: &Value) -> String {
    let forms = forms(schema);
    let words: Vec<&str> = forms.iter().flat_map(|form| form.words()).collect();
    // Any path may be a table, which the manual says once.
    let is_open = |form: &&SchemaForm| {
        form.words().count() == 0 && !(form.is_path() && form.kind == Some("object"))
    };
    let open = forms.iter().filter(is_open).map(|form| form.describe());
    let choices: Vec<String> =
        (!words.is_empty()).then(|| listed(words, "or")).into_iter().chain(open).collect();
    choices.join(", or ")
}
