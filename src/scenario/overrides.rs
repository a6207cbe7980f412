//! `--set KEY=VALUE`, and the values that a program gives in its place.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::document::{get, set, spell_out};
use super::keys::find_key;
use super::schema::{Schemas, forms, takes_a_path};
use super::toml_values::parse_value;
use super::validate::validate;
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
    /// The value itself, if a program gave it and nobody typed it.
    pub given: Option<Arc<Value>>,
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name, self.text)
    }
}

impl Setting {
    /// Reads texts like `KEY=VALUE`.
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
        let text = value.to_string().into();
        let given = Some(Arc::new(value.clone()));
        Self { name: name.to_owned(), text, given }
    }

    pub fn all_given(values: &Fields) -> Vec<Self> {
        values.iter().map(|(name, value)| Self::given(name, value)).collect()
    }

    /// Its value, unless its text is no TOML.
    pub(super) fn value(&self) -> Option<Value> {
        self.given.as_deref().cloned().or_else(|| parse_value(&self.text))
    }

    /// The key `name` for a message: as a keyword or after `--set`, whichever this override was.
    pub(super) fn spelling_of(&self, name: &str) -> String {
        if self.given.is_some() { format!("`{name}`") } else { format!("`--set {name}`") }
    }

    /// Points an error at this override.
    pub(super) fn blame(&self, error: Error) -> Error {
        let origin = if self.given.is_some() { "keyword" } else { "--set" };
        let whole = self.to_string();
        error.at(Text::new(origin, &*whole).place(0..whole.len()))
    }

    /// If this gives rows of values to a parameter that takes a path, keeps them as a CSV input and
    /// returns the value that names it.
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

impl Override {
    pub fn parse(setting: &Setting, schemas: &Schemas, inputs: &Inputs) -> Result<Self, Error> {
        let name = &setting.name;
        let text = &*setting.text;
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
            // Columns count from 1, so 0 must be refused as a number and not taken for a heading.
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
