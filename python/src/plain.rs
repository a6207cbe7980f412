//! Python's plain values, as shared state, results, positions and options hold them.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const DEEPEST: u8 = 32;

/// Checkpoints store it, so the order of its variants is fixed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub enum Plain {
    #[default]
    Nothing,
    Flag(bool),
    Whole(i64),
    /// The bits, so that NaN equals itself.
    Decimal(u64),
    Text(String),
    List(Vec<Plain>),
    Tuple(Vec<Plain>),
    Table(Vec<(Plain, Plain)>),
}

/// JSON has the value as Python would write it, and a snapshot has its type too.
impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !to.is_human_readable() => Self::serialize(self, to),
            Self::Nothing => to.serialize_unit(),
            Self::Flag(flag) => to.serialize_bool(*flag),
            Self::Whole(whole) => to.serialize_i64(*whole),
            Self::Decimal(bits) => to.serialize_f64(f64::from_bits(*bits)),
            Self::Text(text) => to.serialize_str(text),
            Self::List(items) | Self::Tuple(items) => to.collect_seq(items),
            Self::Table(entries) => to.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Plain {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::deserialize(from)
    }
}

impl Plain {
    pub fn of(value: &Bound<PyAny>) -> PyResult<Self> {
        Self::within(value, DEEPEST)
    }

    fn within(value: &Bound<PyAny>, room: u8) -> PyResult<Self> {
        let room = room
            .checked_sub(1)
            .ok_or_else(|| PyValueError::new_err("a value is nested too deeply"))?;
        let inner = |item: Bound<PyAny>| Self::within(&item, room);
        Ok(if let Ok(flag) = value.cast::<PyBool>() {
            Self::Flag(flag.is_true())
        } else if value.is_instance_of::<PyInt>() {
            Self::Whole(value.extract()?)
        } else if let Ok(list) = value.cast::<PyList>() {
            Self::List(list.iter().map(inner).collect::<PyResult<_>>()?)
        } else if value.is_none() {
            Self::Nothing
        } else if let Ok(decimal) = value.cast::<PyFloat>() {
            Self::Decimal(decimal.value().to_bits())
        } else if let Ok(text) = value.cast::<PyString>() {
            Self::Text(text.to_str()?.to_owned())
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            Self::Tuple(tuple.iter().map(inner).collect::<PyResult<_>>()?)
        } else if let Ok(table) = value.cast::<PyDict>() {
            let entries = table.iter().map(|(key, value)| Ok((inner(key)?, inner(value)?)));
            Self::Table(entries.collect::<PyResult<_>>()?)
        } else if value.hasattr("tolist")? {
            inner(value.call_method0("tolist")?)?
        } else {
            return Err(PyTypeError::new_err(format!(
                "a `{}` cannot be kept or reported; use numbers, text, lists, tuples and dicts",
                value.get_type().name()?
            )));
        })
    }

    pub fn to_python(&self, py: Python) -> PyResult<Py<PyAny>> {
        let each = |items: &[Self]| {
            items.iter().map(|item| item.to_python(py)).collect::<PyResult<Vec<_>>>()
        };
        match self {
            Self::Nothing => Ok(py.None()),
            Self::Flag(flag) => flag.into_py_any(py),
            Self::Whole(whole) => whole.into_py_any(py),
            Self::Decimal(bits) => f64::from_bits(*bits).into_py_any(py),
            Self::Text(text) => text.into_py_any(py),
            Self::List(items) => each(items)?.into_py_any(py),
            Self::Tuple(items) => PyTuple::new(py, each(items)?)?.into_py_any(py),
            Self::Table(entries) => {
                let table = PyDict::new(py);
                for (key, value) in entries {
                    table.set_item(key.to_python(py)?, value.to_python(py)?)?;
                }
                table.into_py_any(py)
            }
        }
    }
}
