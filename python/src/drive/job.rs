//! One command, which Python runs on a thread of its own and watches from another.

use std::ffi::OsString;

use pyo3::prelude::*;
use spinney::{Error, Registry, cli};

use crate::errors::raise;

#[pyclass(frozen)]
pub struct Job(cli::Job, Registry);

#[pyclass(frozen)]
pub struct Answer(cli::Answer);

impl Job {
    pub fn new(registry: Registry) -> Self {
        Self(cli::Job::default(), registry)
    }
}

#[pymethods]
impl Job {
    /// With 0 threads there is one for each core.
    fn run(&self, py: Python, arguments: Vec<OsString>, threads: usize) -> PyResult<Answer> {
        py.detach(|| super::threads::on_new(threads, || self.0.run(&self.1, arguments)))
            .flatten()
            .map(Answer)
            .map_err(raise)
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

    fn page(&self) -> PyResult<Option<String>> {
        self.0.page().map_err(raise)
    }
}
