//! Where a Python model's state lives. It is registered like any other, so every driver can use it.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize, Serializer};
use smallvec::SmallVec;
use spinney::prelude::*;

use crate::errors::raise;
use crate::numbers::Kind;
use crate::plain::Plain;

/// An agent's columns. Each is its bits XOR those of its default, so that an empty row has every default.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct PythonColumns(#[serde(serialize_with = "without_last_zeros")] SmallVec<[u64; 4]>);

/// Equal rows must have equal bytes.
fn without_last_zeros<S: Serializer>(row: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
    let length = row.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1);
    row[..length].serialize(serializer)
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub place: usize,
    pub default: u64,
    /// A bit for each kind of agent that has it, by its number. `None` if every agent has it.
    pub kinds: Option<u64>,
    /// If it has categories, the name of each by its number, and the object that Python gets for that.
    pub categories: Vec<(String, Arc<Py<PyAny>>)>,
}

impl Column {
    /// Whether agents of the kind with this number have it.
    #[inline]
    pub fn is_of(&self, kind: u64) -> bool {
        self.kinds.unwrap_or(u64::MAX) >> kind & 1 == 1
    }

    /// The bits of a value. It refuses one that would not come back as it is.
    #[inline]
    pub fn fit(&self, value: &Bound<PyAny>) -> PyResult<u64> {
        if self.categories.is_empty() {
            return self.kind.fit(&self.name, value);
        }
        let name = value.extract::<&str>().ok();
        let number = self.categories.iter().position(|(own, _)| Some(&**own) == name);
        number.map(|number| number as u64).ok_or_else(|| {
            let known = self.categories.iter().map(|(own, _)| format!("'{own}'"));
            let known = Vec::from_iter(known).join(", ");
            PyValueError::new_err(format!(
                "`{}` cannot be {value:?}; it is one of {known}",
                self.name
            ))
        })
    }

    #[inline]
    pub fn to_python(&self, py: Python, bits: u64) -> PyResult<Py<PyAny>> {
        match self.categories.get(bits as usize) {
            Some((_, category)) => Ok(category.clone_ref(py)),
            None => self.kind.scalar(py, bits),
        }
    }

    /// A value as a table has it.
    pub fn plain(&self, bits: u64) -> Plain {
        match (self.categories.get(bits as usize), self.kind) {
            (Some((name, _)), _) => Plain::Text(name.clone()),
            (_, Kind::Whole) => Plain::Whole(bits as i64),
            (_, Kind::Decimal) => Plain::Decimal(bits),
            (_, Kind::Flag) => Plain::Flag(bits != 0),
        }
    }

    #[inline]
    pub fn get(&self, row: &PythonColumns) -> u64 {
        row.0.get(self.place).copied().unwrap_or(0) ^ self.default
    }

    #[inline]
    pub fn set(&self, PythonColumns(row): &mut PythonColumns, bits: u64) {
        while row.len() <= self.place {
            row.push(0);
        }
        row[self.place] = bits ^ self.default;
    }
}

/// The state that belongs to no agent.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct PythonState {
    /// Of the names and types of all state, so that a checkpoint of others is refused.
    pub checksum: u32,
    pub values: Vec<Plain>,
    pub arrays: Vec<Layer<f64>>,
}

/// An array among the shared state. It is kept as rows of its last axis.
#[derive(Clone)]
pub struct ArrayShape {
    pub lengths: Vec<usize>,
    dtype: String,
    /// Whether it lies under a board of hexagons.
    pub is_hexagonal: bool,
}

impl ArrayShape {
    pub fn of(array: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            lengths: array.getattr("shape")?.extract()?,
            dtype: array.getattr("dtype")?.to_string(),
            is_hexagonal: false,
        })
    }

    pub fn is_of_doubles(&self) -> bool {
        self.dtype == "float64"
    }

    pub fn kind(&self) -> Kind {
        match &*self.dtype {
            "bool" => Kind::Flag,
            dtype if dtype.contains("int") => Kind::Whole,
            _ => Kind::Decimal,
        }
    }

    /// A number of its kind, as the array `name` would give it back. It refuses one that is too large.
    pub fn stored(&self, name: &str, value: f64) -> PyResult<f64> {
        let (sign, bits) = self.dtype.split_once("int").unwrap_or_default();
        let bits = bits.parse::<i32>().map(|bits| (bits - i32::from(sign.is_empty())).min(53));
        let limit = bits.map_or(f64::INFINITY, |bits| 2f64.powi(bits));
        if value.is_finite() && (value >= limit || value < if sign == "u" { 0.0 } else { -limit }) {
            let problem = format!("{value} does not fit in `{name}`, which is of {}", self.dtype);
            return Err(PyValueError::new_err(problem));
        }
        Ok(if self.dtype == "float32" { f64::from(value as f32) } else { value })
    }

    pub fn layer(&self, array: &Bound<PyAny>) -> PyResult<Layer<f64>> {
        let decimals = array.call_method1("astype", ("float64", "C"))?;
        let decimals = decimals.extract::<PyReadonlyArrayDyn<f64>>()?;
        let (values, width) = (decimals.as_slice()?, self.lengths.last().copied().unwrap_or(1));
        if values.len() != self.lengths.iter().product::<usize>() {
            return Err(PyValueError::new_err("an array of the state cannot change its size"));
        } else if self.dtype.contains("int")
            && values.iter().any(|own| own.abs() >= (1u64 << 53) as f64)
        {
            return Err(PyValueError::new_err(
                "the whole numbers in an array of the state must be under 2⁵³",
            ));
        }
        let [width, height] =
            [width, values.len() / width.max(1)].map(|side| side.try_into().unwrap_or(u32::MAX));
        let edges = Edges::walls(width, height).map_err(raise)?;
        let mut layer = Layer::new(if self.is_hexagonal { edges.hexagonal() } else { edges }, 0.0);
        layer.values_mut().copy_from_slice(values);
        Ok(layer)
    }

    pub fn array<'py>(&self, py: Python<'py>, layer: &Layer<f64>) -> PyResult<Bound<'py, PyAny>> {
        let flat = layer.values().to_vec().into_pyarray(py);
        flat.call_method1("astype", (&self.dtype,))?.call_method1("reshape", (&self.lengths,))
    }
}

/// Where one name of the shared state is kept.
#[derive(Clone)]
pub enum Slot {
    Value(usize),
    Array(usize, ArrayShape),
}

impl Slot {
    pub fn read(&self, py: Python, state: &PythonState) -> PyResult<Py<PyAny>> {
        match self {
            Self::Value(place) => state.values[*place].to_python(py),
            Self::Array(place, shape) => Ok(shape.array(py, &state.arrays[*place])?.unbind()),
        }
    }
}
