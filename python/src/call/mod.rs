//! What a Python system can do while it runs. Start at `system.rs`.
//!
//! Python holds nothing of the world. Its arrays are copies, which are written back when the call
//! ends, and its handles have no fields: each finds the running call through its thread. So whatever
//! is kept past a call can do no harm. A rule for one agent, in `one_agent/`, reads and writes single
//! values through handles that know their turn.

mod births;
mod columns;
mod draws;
mod generators;
mod methods;
mod one_agent;
mod order;
mod places;
mod state;
mod system;
pub mod tallies;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use spinney::prelude::*;

use self::births::Births;
use self::draws::Streams;
pub use self::generators::Generators;
pub use self::methods::Call;
pub use self::one_agent::add_attribute;
use self::one_agent::turns::Turn;
use self::order::Order;
pub use self::state::State;
use self::system::{Data, Homes};
pub use self::system::{Declared, PythonSystem, Shared};
use crate::errors::{mistake, raise};

struct Context<'a> {
    system: &'a PythonSystem,
    data: Data<'a, 'a>,
    homes: Homes<'a, 'a>,
    order: &'a Order,
    streams: Streams<'a>,
    /// What has been handed out, each under its name, so that changes in place are seen.
    columns: Vec<columns::Lent>,
    values: Vec<(state::Place, Py<PyAny>)>,
    births: Vec<Births>,
    deaths: Vec<Entity>,
    /// It has the columns while a rule for one agent runs.
    sheet: one_agent::Sheet,
}

/// A context with its lifetime hidden.
trait Running {
    fn visit(&mut self, work: &mut dyn FnMut(&mut Context, Option<&mut Turn>));
}

impl Running for Context<'_> {
    fn visit(&mut self, work: &mut dyn FnMut(&mut Context, Option<&mut Turn>)) {
        work(self, None);
    }
}

scoped_thread_local!(static mut RUNNING: for<'a> &'a mut (dyn Running + 'a));

/// Makes a call the running one while `work` is done.
fn lend<T>(running: &mut dyn Running, work: impl FnOnce() -> T) -> T {
    RUNNING.set(running, work)
}

/// Does `work` in the running call, if this thread has one.
#[inline(always)]
fn with_running<T>(work: impl FnOnce(&mut Context, Option<&mut Turn>) -> T) -> Option<T> {
    let (mut work, mut output) = (Some(work), None);
    if RUNNING.is_set() {
        RUNNING.with(|running| {
            running
                .visit(&mut |context, turn| output = work.take().map(|work| work(context, turn)));
        });
    }
    output
}

/// Does `work`, and turns what the engine refuses into an exception.
#[inline(always)]
fn refusing_failures<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(as_an_exception)
}

#[cold]
fn as_an_exception(failure: Box<dyn Any + Send>) -> PyErr {
    match failure.downcast::<Error>().map_err(|other| other.downcast::<PyErr>()) {
        Ok(error) => raise(*error),
        Err(Ok(exception)) => *exception,
        Err(Err(panic)) => resume_unwind(panic),
    }
}

/// Both of those.
fn with<T>(work: impl FnOnce(&mut Context) -> PyResult<T>) -> PyResult<T> {
    with_running(|context, _| refusing_failures(|| work(context))?).unwrap_or_else(|| {
        Err(mistake("what a system is given works only during its call, and on its thread"))
    })
}

/// The one item of a parameter, if the system has declared it.
fn declared<'a, T>(parameter: &'a mut [T], writes: &str) -> PyResult<&'a mut T> {
    parameter.first_mut().ok_or_else(|| undeclared(writes))
}

fn undeclared(name: &str) -> PyErr {
    mistake(format!("it changes `{name}`, which is not in its `writes`"))
}

impl<'a> Context<'a> {
    fn new(
        system: &'a PythonSystem,
        (data, homes): (Data<'a, 'a>, Homes<'a, 'a>),
        chance: Option<&'a Chance>,
        order: &'a Order,
    ) -> Self {
        let (columns, values, births, deaths, sheet) = Default::default();
        Self {
            system,
            data,
            homes,
            order,
            streams: Streams::new(chance),
            columns,
            values,
            births,
            deaths,
            sheet,
        }
    }

    fn end(&mut self, py: Python) -> PyResult<()> {
        self.write_state(py)?;
        self.write_columns(py)?;
        self.carry_out_births_and_deaths()
    }
}
