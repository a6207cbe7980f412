//! Python's plain values, as shared state, results, positions and options hold them.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, PyTypeInfo};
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
    /// Only the state has these. `~` negates one, and makes -1 or -2 of Python's own.
    NumpyFlag(bool),
}

/// JSON has the value as Python would write it, and a snapshot has its type too.
impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !to.is_human_readable() => Self::serialize(self, to),
            Self::Nothing => to.serialize_unit(),
            Self::Flag(flag) | Self::NumpyFlag(flag) => to.serialize_bool(*flag),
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

fn would_change_type(value: &Bound<PyAny>) -> bool {
    fn is_heir<T: PyTypeInfo>(value: &Bound<PyAny>) -> bool {
        value.is_instance_of::<T>() && !value.is_exact_instance_of::<T>()
    }
    !value.is_exact_instance_of::<PyInt>()
        && (is_heir::<PyList>(value)
            || is_heir::<PyTuple>(value)
            || is_heir::<PyDict>(value)
            || value.cast::<PyUntypedArray>().is_ok_and(|array| array.ndim() > 0))
}

impl Plain {
    pub fn of(value: &Bound<PyAny>) -> PyResult<Self> {
        Self::within(value, DEEPEST, false)
    }

    /// The same for a value that a later call gets back, and which must then behave as it did.
    pub fn to_keep(value: &Bound<PyAny>) -> PyResult<Self> {
        Self::within(value, DEEPEST, true)
    }

    fn within(value: &Bound<PyAny>, room: u8, is_kept: bool) -> PyResult<Self> {
        let room = room
            .checked_sub(1)
            .ok_or_else(|| PyValueError::new_err("a value is nested too deeply"))?;
        let inner = |item: Bound<PyAny>| Self::within(&item, room, is_kept);
        if is_kept && would_change_type(value) {
            return Err(PyTypeError::new_err(format!(
                "a `{}` would come back as a plain list, tuple or dict; make it one, or give an \
                 array its own name and first value in `plan.state`",
                value.get_type().name()?
            )));
        }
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
            match inner(value.call_method0("tolist")?)? {
                Self::Flag(flag) if is_kept => Self::NumpyFlag(flag),
                other => other,
            }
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
            Self::NumpyFlag(flag) => {
                static FLAG: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
                Ok(FLAG.import(py, "numpy", "bool_")?.call1((flag,))?.unbind())
            }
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
