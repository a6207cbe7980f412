//! Tables as CSV or JSON Lines, written a row at a time.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::Value;

use crate::input::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowFormat {
    Csv,
    JsonLines,
}

impl RowFormat {
    /// The format that a file's extension asks for. With none it is CSV.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path
            .extension()
            .map(|extension| extension.to_string_lossy().to_lowercase())
            .as_deref()
        {
            None | Some("csv") => Ok(Self::Csv),
            Some("jsonl" | "ndjson") => Ok(Self::JsonLines),
            Some(_) => Err(Error::input(format!(
                "cannot tell what format `{}` should have",
                path.display()
            ))
            .help("end its name with `.csv` or `.jsonl`")),
        }
    }
}

/// A table being written.
pub(crate) enum Rows<W: Write> {
    Csv(Box<csv::Writer<W>>),
    JsonLines(BufWriter<W>),
}

impl<W: Write> Rows<W> {
    pub fn new(format: RowFormat, sink: W) -> Self {
        match format {
            RowFormat::Csv => Self::Csv(Box::new(
                csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(sink),
            )),
            RowFormat::JsonLines => Self::JsonLines(BufWriter::with_capacity(1 << 16, sink)),
        }
    }

    /// Writes the header, in a format that has one.
    pub fn header(&mut self, columns: &[String]) -> io::Result<()> {
        match self {
            Self::Csv(writer) => {
                Ok(writer.write_record(columns.iter().map(|name| defused(name).into_owned()))?)
            }
            Self::JsonLines(_) => Ok(()),
        }
    }

    pub fn row(&mut self, columns: &[String], values: &[Value]) -> io::Result<()> {
        match self {
            Self::Csv(writer) => {
                values.iter().try_for_each(|value| writer.write_field(cell(value).as_bytes()))?;
                Ok(writer.write_record(None::<&[u8]>)?)
            }
            Self::JsonLines(writer) => {
                let mut serializer = serde_json::Serializer::new(&mut *writer);
                serde::Serializer::collect_map(&mut serializer, columns.iter().zip(values))?;
                writer.write_all(b"\n")
            }
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Csv(writer) => writer.flush(),
            Self::JsonLines(writer) => writer.flush(),
        }
    }
}

fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => defused(text),
        other => other.to_string().into(),
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn defused(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}
