//! One command, which Python runs on a thread of its own and watches from another.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;
use serde_json::json;
use spinney::{Error, Registry, job};

use super::{tables, threads};
use crate::errors::raise;

#[pyclass(frozen)]
pub struct Job(job::Job, Registry);

#[pyclass]
pub struct Answer(job::Answer);

impl Job {
    pub fn new(registry: Registry) -> Self {
        Self(job::Job::default(), registry)
    }
}

/// One of the requests of [`job`], from its fields as JSON.
pub fn request<T: DeserializeOwned>(fields: &str) -> Result<T, Error> {
    let read = serde_json::from_str(fields).and_then(serde_json::from_value);
    read.map_err(|error| Error::input(format!("`flags` or `record` cannot be used: {error}")))
}

#[pymethods]
impl Job {
    /// `command` names a method of the job. With 0 threads there is one for each core.
    fn run(&self, py: Python, command: &str, fields: &str, threads: usize) -> PyResult<Answer> {
        let Self(job, registry) = self;
        let work = || match command {
            "run" => job.run(registry, &request(fields)?),
            "resume" => job.resume(registry, &request(fields)?),
            "sweep" => job.sweep(registry, &request(fields)?),
            "profile" => job.profile(registry, &request(fields)?),
            _ => job.conform(registry, &request(fields)?),
        };
        py.detach(|| threads::on_new(threads, work)).flatten().map(Answer).map_err(raise)
    }

    /// Serves until it is cancelled. `announce` is called with the page's URL.
    fn watch(&self, py: Python, fields: &str, threads: usize, announce: Py<PyAny>) -> PyResult<()> {
        let announce = |url: &str| _ = Python::attach(|py| announce.call1(py, (url,)));
        let work = || self.0.watch(&self.1, &request(fields)?, announce);
        py.detach(|| threads::on_new(threads, work)).flatten().map_err(raise)
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn progress(&self) -> (u64, Option<u64>) {
        self.0.progress()
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes()
    }
}

#[pymethods]
impl Answer {
    fn json(&self) -> String {
        self.0.json.to_string()
    }

    fn text(&self) -> &str {
        &self.0.text
    }

    fn failures(&self) -> Vec<String> {
        self.0.failures.iter().map(Error::to_string).collect()
    }

    /// Hands over the tables that were recorded, by their names.
    fn take_tables<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for (name, table) in self.0.tables.drain(..) {
            all.set_item(json!(name).as_str(), tables::to_python(py, table)?)?;
        }
        Ok(all)
    }

    fn page(&self) -> PyResult<Option<String>> {
        self.0.page().map_err(raise)
    }
}
