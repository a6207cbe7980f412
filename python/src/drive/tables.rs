//! Spinney's tables as dicts of NumPy arrays.

use std::path::Path;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Deserializer, Number, Value};
use spinney::{Error, Fields, Values};

type Table = Vec<(String, Values)>;

pub fn to_python(py: Python, table: Table) -> PyResult<Bound<PyDict>> {
    let (all, loads) = (PyDict::new(py), py.import("json")?.getattr("loads")?);
    let column_of = py.import("spinney._tables")?.getattr("column_of")?;
    for (name, values) in table {
        let array = match values {
            Values::Whole(values) => values.into_pyarray(py).into_any(),
            Values::Decimal(values) => values.into_pyarray(py).into_any(),
            Values::Flags(values) => values.into_pyarray(py).into_any(),
            Values::Other(values) => {
                column_of.call1((loads.call1((Value::from(values).to_string(),))?,))?
            }
        };
        all.set_item(name, array)?;
    }
    Ok(all)
}

/// Reads a file that Spinney wrote.
pub fn read(path: &Path, are_text: &[bool]) -> Result<Table, Error> {
    let is_csv = path.extension().is_some_and(|own| own == "csv");
    let table =
        if is_csv { read_csv(path, are_text).map_err(Into::into) } else { read_json_lines(path) };
    table.map_err(|error| Error::input(format!("cannot read `{}`: {error}", path.display())))
}

fn read_csv(path: &Path, are_text: &[bool]) -> csv::Result<Table> {
    let mut reader = csv::Reader::from_path(path)?;
    let names = reader.headers()?.clone();
    let rows: Vec<csv::StringRecord> = reader.records().collect::<Result<_, _>>()?;
    let plain = |cell: &str| match cell {
        "" => Some(Value::Null),
        _ => (cell.parse::<Number>().ok().map(Value::from))
            .or(cell.parse::<bool>().ok().map(Value::from)),
    };
    // Text that a spreadsheet would run was given an apostrophe.
    let text = |cell: &str| {
        let is_formula = |rest: &&str| {
            rest.starts_with(['\t', '\r']) || rest.trim_start().starts_with(['=', '+', '-', '@'])
        };
        (!cell.is_empty())
            .then(|| cell.strip_prefix('\'').filter(is_formula).unwrap_or(cell).to_owned())
            .into()
    };
    let column = |(place, name): (usize, &str)| {
        let cells = rows.iter().map(|row| &row[place]);
        let numbers = cells
            .clone()
            .map(plain)
            .collect::<Option<_>>()
            .filter(|_| are_text.get(place) != Some(&true));
        (name.to_owned(), numbers.unwrap_or_else(|| Values::Other(cells.map(text).collect())))
    };
    Ok(names.iter().enumerate().map(column).collect())
}

/// A list's items are `name.1` and `name.2`, as in CSV.
fn read_json_lines(path: &Path) -> Result<Table, Box<dyn std::error::Error>> {
    fn add(columns: &mut Fields, row: usize, name: String, value: Value) {
        match value {
            Value::Array(items) => (1..)
                .zip(items)
                .for_each(|(at, item): (u32, _)| add(columns, row, format!("{name}.{at}"), item)),
            Value::Object(table) => table
                .into_iter()
                .for_each(|(key, item)| add(columns, row, format!("{name}.{key}"), item)),
            plain => {
                if let Value::Array(column) =
                    columns.entry(name).or_insert(Value::Array(Vec::new()))
                {
                    column.resize(row, Value::Null);
                    column.push(plain);
                }
            }
        }
    }
    let (mut columns, mut rows) = (Fields::new(), 0);
    for row in Deserializer::from_slice(&std::fs::read(path)?).into_iter::<Fields>() {
        row?.into_iter().for_each(|(name, value)| add(&mut columns, rows, name, value));
        rows += 1;
    }
    let filled = |(name, mut column): (String, Value)| {
        let cells = column.as_array_mut().map(std::mem::take).unwrap_or_default();
        (name, cells.into_iter().chain(std::iter::repeat(Value::Null)).take(rows).collect())
    };
    Ok(columns.into_iter().map(filled).collect())
}
