//! Rows of a table as CSV or JSON Lines.

use std::io::Write as _;
use std::path::Path;

use serde_json::Value;

use crate::base::Error;
use crate::output::files::paths::extension;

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

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Such text gets one even if
/// it has some, so that a reader can take one off.
fn csv_text(text: &str, bytes: &mut Vec<u8>) {
    let bare = text.trim_start_matches('\'');
    let is_formula =
        bare.starts_with(['\t', '\r']) || bare.trim_start().starts_with(['=', '+', '-', '@']);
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
