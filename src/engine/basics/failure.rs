//! Fails a run by unwinding, and turns that or a panic back into an error.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use bevy_ecs::prelude::*;

use crate::base::Error;

/// Fails the running system from a place that cannot return an error.
#[cold]
pub(crate) fn fail(error: Error) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// Runs users' code, and turns a panic or a [`fail`] in it into an error.
#[inline]
pub(crate) fn catch_failure<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(from_panic(&*payload)))
}

fn from_panic(payload: &(dyn Any + Send)) -> Error {
    if let Some(error) = payload.downcast_ref::<Error>() {
        return error.clone();
    }
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied());
    Error::run(format!("it panicked: {}", message.unwrap_or("no message")))
}
