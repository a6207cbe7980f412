//! A named system, and the guard that turns its failures into errors with that name.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe, Location};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{BoxedSystem, RunSystemError, SystemAccess, SystemParamValidationError};

use super::signature::Signature;
use crate::input::Error;

/// A system with the name that users know it by.
pub(super) struct Rule<Out = ()> {
    pub name: String,
    pub system: BoxedSystem<(), Out>,
    pub origin: Origin,
    /// As in its [`Footprint`], once it is initialized.
    pub is_structural: bool,
}

/// Where a system came from, and what is known of it without running it.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub signature: Signature,
    pub location: &'static Location<'static>,
    /// Whether it came from an extension rather than from the model itself.
    pub added: bool,
    /// Whether [`Plan::stateless`](super::Plan::stateless) vouches for it.
    pub is_stateless: bool,
    pub is_set_up: bool,
}

impl Origin {
    #[track_caller]
    pub fn of<System, Marker>(system: &System, added: bool) -> Self {
        let signature = Signature::of::<System, Marker>(system);
        Self {
            signature,
            location: Location::caller(),
            added,
            is_stateless: false,
            is_set_up: false,
        }
    }

    /// What messages call the system. A closure has no name, so it goes by its line.
    pub fn title(&self, name: &str) -> String {
        match (self.signature.is_closure(), self.signature.is_built_in()) {
            (false, _) => format!("system `{name}`"),
            (true, true) => "the model".to_owned(),
            (true, false) => {
                format!("the system at {}:{}", self.location.file(), self.location.line())
            }
        }
    }
}

/// What one system declares that it touches.
#[derive(Clone)]
pub(super) struct Footprint {
    pub name: String,
    pub origin: Origin,
    pub access: SystemAccess,
    /// Whether it may spawn, despawn or insert, which no access declares.
    pub structural: bool,
}

impl Footprint {
    pub fn title(&self) -> String {
        self.origin.title(&self.name)
    }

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
    #[track_caller]
    pub fn new<M>(system: impl IntoSystem<(), Out, M>, added: bool) -> Self {
        let origin = Origin::of::<_, M>(&system, added);
        Self::with_origin(Box::new(IntoSystem::into_system(system)), origin)
    }

    pub fn with_origin(system: BoxedSystem<(), Out>, origin: Origin) -> Self {
        Self { name: short_name(&system.name()), system, origin, is_structural: false }
    }

    pub fn title(&self) -> String {
        self.origin.title(&self.name)
    }

    pub fn initialize(&mut self, world: &mut World) -> Result<Footprint, Error> {
        let access = guarded(|| Ok(self.system.initialize(world)))
            .map_err(|error| error.within(format!("{} cannot be built", self.title())))?;
        let structural = access.is_exclusive() || self.system.has_deferred();
        self.is_structural = structural;
        Ok(Footprint { name: self.name.clone(), origin: self.origin, access, structural })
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
        guarded(|| self.run(world)).map_err(|error| blame(error, &self.title(), round))
    }
}

/// A rule, whatever it returns.
pub(super) trait AnyRule {
    fn origin_mut(&mut self) -> &mut Origin;

    /// Why it might keep state of its own, as in "system `roll` takes a `Local`".
    fn might_keep_state(&self) -> Option<String>;

    fn set_last_run(&mut self, tick: Tick);
}

impl<Out: 'static> AnyRule for Rule<Out> {
    fn origin_mut(&mut self) -> &mut Origin {
        &mut self.origin
    }

    fn might_keep_state(&self) -> Option<String> {
        let Origin { signature, is_stateless, .. } = self.origin;
        // What a change filter has seen is state, whatever the plan says.
        let reason = signature.might_keep_state()?;
        (!is_stateless || signature.watches_changes()).then(|| format!("{} {reason}", self.title()))
    }

    fn set_last_run(&mut self, tick: Tick) {
        self.system.set_last_run(tick);
    }
}

/// Names the system and the round in an error. Bad input speaks for itself.
pub(super) fn blame(error: Error, system: &str, round: u64) -> Error {
    match (error.kind(), round) {
        (crate::input::ErrorKind::Input, 0) => error,
        (_, 0) => error.within(format!("{system} failed during set-up")),
        _ => error.within(format!("{system} failed in round {round}")),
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
