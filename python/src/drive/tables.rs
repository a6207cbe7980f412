//! Spinney's tables as dicts of NumPy arrays.

use std::path::Path;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Number, Value};
use spinney::{Error, Values};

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

/// Reads a table of a sweep's folder.
pub fn read(path: &Path, are_text: &[bool]) -> Result<Table, Error> {
    read_csv(path, are_text)
        .map_err(|error| Error::input(format!("cannot read `{}`: {error}", path.display())))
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
            let bare = rest.trim_start_matches('\'');
            bare.starts_with(['\t', '\r']) || bare.trim_start().starts_with(['=', '+', '-', '@'])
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
