//! A simulation that Python steps.

use std::time::{Duration, Instant};

use numpy::IntoPyArray;
use numpy::ndarray::Array2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;
use spinney::grid::{Area, Board};
use spinney::{Error, Scenario};

use super::job::request;
use super::{tables, threads};
use crate::errors::raise;
use crate::layout::Layout;
use crate::store::PythonState;

/// How long it steps before Python may look for Ctrl-C.
const STRETCH: Duration = Duration::from_millis(50);

fn on_threads<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    py.detach(|| threads::on_lasting(work)).flatten().map_err(raise)
}

#[pyclass]
pub struct Simulation(spinney::Simulation, Scenario);

impl Simulation {
    pub fn of(scenario: Scenario) -> Result<Self, Error> {
        Ok(Self(scenario.simulation()?, scenario))
    }
}

#[pymethods]
impl Simulation {
    /// Steps towards a round, for a short while.
    fn step_towards(&mut self, py: Python, round: u64) -> PyResult<()> {
        let (simulation, started) = (&mut self.0, Instant::now());
        let work = || {
            while simulation.round() < round
                && !simulation.is_finished()
                && started.elapsed() < STRETCH
            {
                simulation.step()?;
            }
            Ok(())
        };
        on_threads(py, work)
    }

    fn set(&mut self, py: Python, values: &str) -> PyResult<()> {
        on_threads(py, || self.0.set_values(&request(values)?))
    }

    fn fork(&mut self, py: Python) -> PyResult<Self> {
        Ok(Self(on_threads(py, || self.0.fork())?, self.1.clone()))
    }

    fn metrics<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        tables::to_python(py, on_threads(py, || self.0.metrics())?)
    }

    fn round(&self) -> u64 {
        self.0.round()
    }

    fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    fn notes(&self) -> Vec<String> {
        self.1.notes()
    }

    fn result(&mut self, py: Python) -> PyResult<String> {
        Ok(Value::from(on_threads(py, || self.0.result())?).to_string())
    }

    fn agents<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        tables::to_python(py, on_threads(py, || self.0.agents())?)
    }

    fn links<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        self.0.links().map(|table| tables::to_python(py, table)).transpose()
    }

    fn image(&mut self, py: Python) -> PyResult<Option<Vec<u8>>> {
        on_threads(py, || self.0.image())
    }

    /// The top left cell, and the layers of the picture from there.
    fn layers<'py>(&mut self, py: Python<'py>) -> PyResult<((i32, i32), Bound<'py, PyDict>)> {
        let (layers, arrays) = (on_threads(py, || self.0.layers())?, PyDict::new(py));
        let bounded = self.0.world().get_resource::<Board>().and_then(|board| board.edges().area());
        let area =
            bounded.unwrap_or_else(|| Area::around(layers.iter().flat_map(|(_, own)| own.cells())));
        for (name, cells) in layers {
            let has =
                |(y, x)| cells.contains(area.min + spinney::prelude::ivec2(x as i32, y as i32));
            let array = Array2::from_shape_fn((area.size.y as usize, area.size.x as usize), has);
            arrays.set_item(name, array.into_pyarray(py))?;
        }
        Ok((area.min.into(), arrays))
    }

    fn state<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (world, all) = (self.0.world(), PyDict::new(py));
        if let Some((layout, state)) =
            world.get_resource::<Layout>().zip(world.get_resource::<PythonState>())
        {
            for (name, slot) in &layout.slots {
                all.set_item(name, slot.read(py, state)?)?;
            }
        }
        Ok(all)
    }
}
