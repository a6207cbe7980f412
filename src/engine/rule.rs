//! A named system, and the guard that turns its failures into errors with that name.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{BoxedSystem, RunSystemError, SystemAccess, SystemParamValidationError};

use crate::input::Error;

/// A system with the name that users know it by.
pub(super) struct Rule<Out = ()> {
    pub name: String,
    pub system: BoxedSystem<(), Out>,
    /// Whether it came from an extension rather than from the model itself.
    pub added: bool,
}

/// What one system declares that it touches.
#[derive(Clone)]
pub(super) struct Footprint {
    pub name: String,
    pub access: SystemAccess,
    /// Whether it may spawn, despawn or insert, which no access declares.
    pub structural: bool,
}

impl Footprint {
    pub fn may_write(&self) -> bool {
        self.structural || self.access.to_filtered_access_set().combined_access().has_any_write()
    }

    pub fn reads(&self, id: ComponentId) -> bool {
        self.access.to_filtered_access_set().combined_access().has_read(id)
    }

    pub fn writes(&self, id: ComponentId) -> bool {
        self.access.to_filtered_access_set().combined_access().has_write(id)
    }
}

impl<Out: 'static> Rule<Out> {
    pub fn new<M>(system: impl IntoSystem<(), Out, M>, added: bool) -> Self {
        let system = Box::new(IntoSystem::into_system(system));
        Self { name: short_name(&system.name()), system, added }
    }

    pub fn initialize(&mut self, world: &mut World) -> Result<Footprint, Error> {
        let access = guarded(|| Ok(self.system.initialize(world)))
            .map_err(|error| error.within(format!("system `{}` cannot be built", self.name)))?;
        let structural = access.is_exclusive() || self.system.has_deferred();
        Ok(Footprint { name: self.name.clone(), access, structural })
    }

    /// Runs the system. The output is `None` if a parameter such as `Single` asked to skip it.
    #[inline]
    pub fn run(&mut self, world: &mut World) -> Result<Option<Out>, Error> {
        match self.system.run((), world) {
            Ok(output) => Ok(Some(output)),
            Err(RunSystemError::Skipped(_)) => Ok(None),
            Err(RunSystemError::Failed(error)) => Err(explain(&error)),
        }
    }

    /// Runs the system outside a round's loop, with a guard of its own.
    pub fn run_guarded(&mut self, world: &mut World, round: u64) -> Result<Option<Out>, Error> {
        guarded(|| self.run(world)).map_err(|error| blame(error, &self.name, round))
    }
}

/// Names the system and the round in an error. Bad input speaks for itself.
pub(super) fn blame(error: Error, system: &str, round: u64) -> Error {
    match (error.kind(), round) {
        (crate::input::ErrorKind::Input, 0) => error,
        (_, 0) => error.within(format!("system `{system}` failed during set-up")),
        _ => error.within(format!("system `{system}` failed in round {round}")),
    }
}

#[cold]
fn explain(error: &BevyError) -> Error {
    if let Some(error) = error.downcast_ref::<Error>() {
        return error.clone();
    }
    match error.downcast_ref::<SystemParamValidationError>() {
        Some(invalid) => {
            let (parameter, reason) = (invalid.param.shortname(), invalid.message.to_lowercase());
            Error::run(format!("it takes `{parameter}`: {reason}")).help(
                "give a resource its first value with `plan.insert`, and a board with `plan.grid`",
            )
        }
        None => Error::run(error.to_string().trim_end()),
    }
}

/// Fails the running system from a place that cannot return an error.
#[cold]
pub(crate) fn abandon(error: Error) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// Runs users' code, and turns a panic or an [`abandon`] in it into an error.
#[inline]
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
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

/// A type's or function's name without its modules. A closure is named for the function around it.
pub(super) fn short_name(path: &str) -> String {
    let (path, is_closure) = match path.split_once("::{{closure}}") {
        Some((function, _)) => (function, true),
        None => (path, false),
    };
    let mut short = String::new();
    for piece in path.split_inclusive(['<', '>', '(', ')', '[', ']', ',', ' ', '&']) {
        short.push_str(piece.rsplit("::").next().unwrap_or(piece));
    }
    if is_closure {
        format!("closure in {}", short.rsplit('>').next().unwrap_or(&short))
    } else {
        short
    }
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn names_lose_their_modules() {
        assert_eq!(short_name("a::b::propose"), "propose");
        assert_eq!(short_name("a::Tally<b::c::Landings, u8>"), "Tally<Landings, u8>");
        assert_eq!(short_name("a::main::{{closure}}::{{closure}}"), "closure in main");
        assert_eq!(short_name("<a::Pig as b::Model>::build::{{closure}}"), "closure in build");
    }
}
