//! A parameter that names a file, with the keys that say how to read it.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value, json};

/// A parameter that names a file. Read it with [`Plan::read`](crate::Plan::read), or as a map or a graph.
///
/// In a scenario file it is relative to that file, and in `--set` to the working folder.
/// `-` is standard input. A user may write it as a table that says how to read the file, such as
/// `{ path = "contacts.dat", from = 2, to = 3 }`, and the model needs no code for that.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct InputPath {
    pub(crate) path: String,
    pub(crate) keys: Box<Keys>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a path, or a table of `path` and the keys that say how to read it")]
enum Written {
    Bare(String),
    Table {
        path: String,
        #[serde(flatten)]
        keys: Box<Keys>,
    },
}

/// Each settles something that a reader would otherwise work out, or ask.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub(crate) struct Keys {
    /// A label of the WHATWG's, such as `iso-8859-2`.
    pub encoding: Option<String>,
    /// What parts the cells: one character, `tab`, or nothing.
    pub separator: Option<String>,
    /// Whether the first row has headings.
    pub header: Option<bool>,
    /// Whether the first column names the rows.
    pub row_names: Option<bool>,
    /// The number that a cell with no value stands for.
    pub missing: Option<Number>,
    /// The decimal mark. The other one may then part thousands.
    pub decimal: Option<DecimalMark>,
    /// The column that has the words.
    pub column: Option<Column>,
    /// The column of the nodes that links lead from.
    pub from: Option<Column>,
    /// The column of the nodes that links lead to.
    pub to: Option<Column>,
    /// The column of the links' weights, or `false`.
    pub weight: Option<Weight>,
    /// Whether each link leads one way only.
    pub directed: Option<bool>,
    /// Whether lines that start with `#`, `%` or `//` are comments.
    pub comments: Option<bool>,
    /// Which weight a link has if it is listed more than once.
    pub repeats: Option<Repeats>,
    /// Whether an accent is composed with its letter in the name of a node.
    pub normalize: Option<bool>,
}

/// A column's place from 1, or its heading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(description = "")]
pub(crate) enum Column {
    Numbered(#[schemars(range(min = 1))] usize),
    Headed(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Weight {
    Given(bool),
    In(Column),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Repeats {
    Sum,
    Last,
}

impl Keys {
    /// The keys that are set, with their values.
    pub fn given(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let all = match (*self != Self::default()).then(|| json!(self)) {
            Some(Value::Object(all)) => all,
            _ => Map::new(),
        };
        all.into_iter().filter(|(_, value)| !value.is_null())
    }
}

impl From<Written> for InputPath {
    fn from(written: Written) -> Self {
        match written {
            Written::Bare(path) => Self { path, keys: Box::default() },
            Written::Table { path, keys } => Self { path, keys },
        }
    }
}

impl From<InputPath> for Written {
    fn from(InputPath { path, keys }: InputPath) -> Self {
        if *keys == Keys::default() { Self::Bare(path) } else { Self::Table { path, keys } }
    }
}

pub(super) fn display_name(path: &str) -> &str {
    if path == "-" { "standard input" } else { path }
}

impl fmt::Display for InputPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(display_name(&self.path))
    }
}

impl JsonSchema for InputPath {
    fn schema_name() -> Cow<'static, str> {
        "InputPath".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut properties = json!({ "path": { "type": "string", "format": "path" } });
        let keys = Keys::json_schema(generator).to_value()["properties"].take();
        for (key, schema) in keys.as_object().into_iter().flatten() {
            properties[key] = schema.clone();
        }
        json_schema!({
            "type": ["string", "object"],
            "format": "path",
            "properties": properties,
            "required": ["path"],
        })
    }
}
