//! Where a Python model's state lives. It is registered like any other, so every driver can use it.

use numpy::{IntoPyArray, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use spinney::prelude::*;

use crate::errors::raise;
use crate::numbers::Kind;
use crate::plain::Plain;

/// An agent's columns. Each is its bits XOR those of its default, with no zeros at the end, so that
/// an empty one has every default and equal rows have equal bytes.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct PythonColumns(SmallVec<[u64; 4]>);

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub place: usize,
    pub default: u64,
}

impl Column {
    #[inline]
    pub fn get(&self, row: &PythonColumns) -> u64 {
        row.0.get(self.place).copied().unwrap_or(0) ^ self.default
    }

    #[inline]
    pub fn set(&self, PythonColumns(row): &mut PythonColumns, bits: u64) {
        if row.len() <= self.place {
            row.resize(self.place + 1, 0);
        }
        row[self.place] = bits ^ self.default;
        while row.last() == Some(&0) {
            row.pop();
        }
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
    lengths: Vec<usize>,
    dtype: String,
}

impl ArrayShape {
    pub fn of(array: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            lengths: array.getattr("shape")?.extract()?,
            dtype: array.getattr("dtype")?.to_string(),
        })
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
        let mut layer = Layer::new(Edges::walls(width, height).map_err(raise)?, 0.0);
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

/// The names of all that Python has declared.
#[derive(Resource, Clone, Default)]
pub struct Layout {
    pub columns: Vec<Column>,
    pub slots: Vec<(String, Slot)>,
}
