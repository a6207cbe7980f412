//! Rows of a table as CSV or JSON Lines.

use std::fmt::{Display, Write as _};
use std::io::Write as _;
use std::path::Path;

use serde_json::Value;

use crate::base::Error;
use crate::engine::Fields;
use crate::output::files::file::extension;

/// Visits each value that is neither a list nor a table. A list's items are `name.1`, `name.2`.
pub(crate) fn flatten<'a>(fields: &'a Fields, visit: &mut dyn FnMut(&str, &'a Value)) {
    fn walk<'a>(name: &mut String, value: &'a Value, visit: &mut dyn FnMut(&str, &'a Value)) {
        let length = name.len();
        let mut enter = |name: &mut String, key: &dyn Display, item| {
            _ = write!(name, ".{key}");
            walk(name, item, visit);
            name.truncate(length);
        };
        match value {
            Value::Array(items) => {
                (1u32..).zip(items).for_each(|(at, item)| enter(name, &at, item))
            }
            Value::Object(table) => table.iter().for_each(|(key, item)| enter(name, key, item)),
            plain => visit(name, plain),
        }
    }
    for (name, value) in fields {
        match value {
            Value::Array(_) | Value::Object(_) => walk(&mut name.clone(), value, visit),
            plain => visit(name, plain),
        }
    }
}

/// A value as a number. True counts as 1 and false as 0.
pub(crate) fn numeric(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowFormat {
    Csv,
    JsonLines,
}

impl RowFormat {
    /// The format that a file's extension asks for. With none it is CSV.
    pub fn of(path: &Path) -> Result<Self, Error> {
        let is_csv = extension(path, &["csv", "jsonl", "ndjson"])? == "csv";
        Ok(if is_csv { Self::Csv } else { Self::JsonLines })
    }

    /// Appends the header, in a format that has one.
    pub fn header(self, columns: &[String], bytes: &mut Vec<u8>) {
        match self {
            Self::Csv => {
                csv_row(&Vec::from_iter(columns.iter().map(|name| name.as_str().into())), bytes)
            }
            Self::JsonLines => {}
        }
    }

    pub fn row(self, columns: &[String], values: &[Value], bytes: &mut Vec<u8>) {
        match self {
            Self::Csv => csv_row(values, bytes),
            Self::JsonLines => {
                let mut serializer = serde_json::Serializer::new(&mut *bytes);
                _ = serde::Serializer::collect_map(&mut serializer, columns.iter().zip(values));
                bytes.push(b'\n');
            }
        }
    }
}

pub(crate) fn csv_row<'a>(values: impl IntoIterator<Item = &'a Value>, bytes: &mut Vec<u8>) {
    for value in values {
        match value {
            Value::Null => {}
            Value::String(text) => csv_text(text, bytes),
            Value::Array(_) | Value::Object(_) => csv_text(&value.to_string(), bytes),
            plain => _ = serde_json::to_writer(&mut *bytes, plain),
        }
        bytes.push(b',');
    }
    bytes.pop();
    bytes.push(b'\n');
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn csv_text(text: &str, bytes: &mut Vec<u8>) {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    // Some spreadsheets split at semicolons and tabs too, for which `csv` would not quote.
    if text.contains([',', '"', '\n', '\r', ';', '\t']) {
        let mut quoting = csv::WriterBuilder::new();
        quoting.quote_style(csv::QuoteStyle::Always).buffer_capacity(text.len() + 8);
        _ = quoting.from_writer(&mut *bytes).write_record([format!("{guard}{text}")]);
        bytes.pop();
    } else {
        _ = write!(bytes, "{guard}{text}");
    }
}
