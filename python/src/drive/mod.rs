//! Runs scenarios for Python: as a job, a step at a time, or from the command line.

mod job;
mod simulation;
mod tables;
mod threads;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use spinney::job::Selection;
use spinney::{Error, Fields, Plan, Registry};

use self::job::{Job, request};
use self::simulation::Simulation;
use crate::builder;
use crate::errors::raise;
use crate::fields::Field;

/// Some models, and all that can be done with them.
#[pyclass(frozen)]
pub struct Engine {
    pub registry: Registry,
    pub fields: Vec<Field>,
}

/// A registry's names last for good, so each is kept once.
fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(name);
    name
}

#[pymethods]
impl Engine {
    /// These models and one more, or with no `rounds` an extension of one. `build` gets a builder and
    /// the parameters as JSON.
    fn with_model(
        &self,
        name: &str,
        rounds: Option<u64>,
        schema: &str,
        build: Py<PyAny>,
    ) -> PyResult<Self> {
        let schema =
            serde_json::from_str(schema).map_err(|error| raise(Error::input(error.to_string())))?;
        let (registry, fields) = (self.registry.clone(), self.fields.clone());
        let own: Vec<Field> = fields.iter().filter(|field| field.model == name).cloned().collect();
        let build =
            move |params: &Fields, plan: &mut Plan| builder::build((&build, &own), params, plan);
        let registry = match rounds {
            Some(rounds) => registry.with_schema(lasting(name), rounds, schema, build),
            None => registry.extend_with_schema(name, schema, build),
        };
        Ok(Self { registry, fields })
    }

    /// The same models, whose code `fingerprint` tells from any other.
    fn fingerprinted(&self, fingerprint: Py<PyAny>) -> Self {
        let known = OnceLock::new();
        let work_out = move || {
            let found = Python::attach(|py| fingerprint.call0(py)?.extract(py));
            // Code that cannot be read gets a number that no stored work has.
            found.unwrap_or_else(|_: PyErr| RandomState::new().hash_one(std::process::id()))
        };
        let registry = self.registry.clone().fingerprinted(move || *known.get_or_init(&work_out));
        Self { registry, fields: self.fields.clone() }
    }

    fn job(&self) -> Job {
        Job::new(self.registry.clone())
    }

    fn simulation(&self, py: Python, selection: &str) -> PyResult<Simulation> {
        let open = || Simulation::of(request::<Selection>(selection)?.open(&self.registry)?);
        py.detach(|| threads::on_lasting(open)).flatten().map_err(raise)
    }

    fn main(&self, py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
        let main = || spinney::cli::main_with(&self.registry, arguments);
        py.detach(|| threads::as_main(main)).map_err(raise)
    }

    /// `are_text` says for a CSV file which of its first columns hold text.
    fn read_table<'py>(
        &self,
        py: Python<'py>,
        path: PathBuf,
        are_text: Vec<bool>,
    ) -> PyResult<Bound<'py, PyDict>> {
        tables::to_python(py, py.detach(|| tables::read(&path, &are_text)).map_err(raise)?)
    }
}
