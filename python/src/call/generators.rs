//! Notices a call that draws from the global generator of `random` or of NumPy.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::errors::mistake;

/// The first two and last two words of each one's state, which hold its place among other things.
pub struct Generators(Vec<PyBuffer<u32>>);

impl Generators {
    pub fn find(py: Python) -> PyResult<Self> {
        let views = py.import("spinney._generators")?.call_method0("global_generators")?;
        Ok(Self(views.try_iter()?.map(|view| PyBuffer::get(&view?)).collect::<PyResult<_>>()?))
    }

    /// Words of which any draw changes one.
    fn mark(&self, py: Python) -> PyResult<[[u32; 2]; 4]> {
        let mut mark = [[0; 2]; 4];
        for (buffer, words) in self.0.iter().zip(&mut mark) {
            buffer.copy_to_slice(py, words)?;
        }
        Ok(mark)
    }

    /// Makes a call, and refuses it if it has moved one of them.
    pub fn spare<T>(&self, py: Python, call: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        let before = self.mark(py)?;
        let output = call()?;
        if self.mark(py)? == before {
            return Ok(output);
        }
        Err(mistake(
            "it drew from the global generator of `random` or NumPy, which the seed, checkpoints \
             and exact mode cannot follow\n\
             draw from `chance`, or in a rule for one agent from `me`. Give SciPy's `rvs` and the like `random_state=chance.shared(name).below(2**32)`. \
             No other thread may use those generators during a run",
        ))
    }
}
