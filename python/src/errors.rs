//! Spinney's errors as exceptions, and exceptions as its errors.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use spinney::{Error, ErrorKind};

pyo3::import_exception!(spinney, InputError);
pyo3::import_exception!(spinney, RunError);

/// An [`Error`] holds only text, so the last exceptions wait here, each under its words.
static RECENT: Mutex<VecDeque<(String, PyErr)>> = Mutex::new(VecDeque::new());
const MOST_RECENT: usize = 16;

/// The exception for an error, caused by the one that a Python system raised, if one did.
pub fn raise(error: Error) -> PyErr {
    let exception = match error.kind() {
        ErrorKind::Input => InputError::new_err(error.to_string()),
        _ => RunError::new_err(error.to_string()),
    };
    let cause = {
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let place = recent.iter().rposition(|(words, _)| error.message().ends_with(words));
        place.and_then(|place| recent.remove(place))
    };
    Python::attach(|py| match cause {
        Some((_, cause)) if !cause.is_instance_of::<PyException>(py) => cause,
        cause => {
            exception.set_cause(py, cause.map(|(_, cause)| cause));
            exception
        }
    })
}

/// The error for what a model's Python code has raised.
pub fn caught(py: Python, exception: PyErr) -> Error {
    let is_input = exception.is_instance_of::<InputError>(py);
    let is_own = is_input || exception.is_instance_of::<RunError>(py);
    let all = if is_own { exception.value(py).to_string() } else { exception.to_string() };
    let (words, rest) = all.split_once('\n').unwrap_or((&all, ""));
    let mut help =
        vec![rest.trim_start_matches([' ', '|', '\n']).trim_start_matches("= help: ").to_owned()];
    if words.contains("read-only") && !is_own {
        let remedy = "name what a system changes in its `writes`; \
                      agents change `x` and `y` by `agents.propose`, with `writes='proposal'`";
        help.push(remedy.to_owned());
    }
    let more = || -> PyResult<String> {
        let arguments = (exception.value(py), exception.traceback(py));
        py.import("spinney._slips")?.call_method1("help_for", arguments)?.extract()
    };
    help.extend((!is_input).then(more).and_then(Result::ok));
    let (error, help) =
        (if is_input { Error::input(words) } else { Error::run(words) }, help.join("\n"));
    // Dropping an exception can run Python code, which must not happen under the lock.
    let _oldest = {
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        recent.push_back((words.to_owned(), exception));
        (recent.len() > MOST_RECENT).then(|| recent.pop_front())
    };
    if help.trim().is_empty() { error } else { error.help(help.trim()) }
}

/// What a system has done wrong.
pub fn mistake(message: impl Into<String>) -> PyErr {
    RunError::new_err(message.into())
}
