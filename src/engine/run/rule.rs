//! A named system, and the guard that turns its failures into errors with that name.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{BoxedSystem, RunSystemError, SystemAccess};

use super::failure::{catch_failure, explain, explain_conflict, name_the_system};
use super::names::short_name;
use crate::base::Error;
use crate::engine::Chance;
use crate::engine::build::signature::Signature;
use crate::engine::chance::stepping::without_draws;

/// A system with the name that users know it by.
pub(crate) struct Rule<Out = ()> {
    pub name: String,
    pub system: BoxedSystem<(), Out>,
    pub origin: Origin,
    /// As in its [`Footprint`], once it is initialized.
    pub is_structural: bool,
    takes_chance: bool,
    /// What brings derived types up to date each time that it has run.
    upkeep: Option<fn(&mut World)>,
    /// The place in the round to go back to, if it has raised the flag.
    pub repeat: Option<(RepeatFlag, usize)>,
}

/// Lets a shortcut have some systems run again, to take their work a part at a time.
#[derive(Clone, Default)]
pub(crate) struct RepeatFlag(Arc<AtomicBool>);

impl RepeatFlag {
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lowers it, and says whether it was raised.
    #[inline]
    pub fn take(&self) -> bool {
        self.0.load(Relaxed) && self.0.swap(false, Relaxed)
    }
}

/// A function to run after each system that could have made it necessary.
#[derive(Clone, Copy)]
pub(crate) struct Upkeep {
    pub is_needed_after: fn(&World, &Footprint) -> bool,
    pub run: fn(&mut World),
    /// A number for the parts of those types that no rebuild brings back, such as a board's walls.
    pub fixtures: fn(&World) -> u64,
    /// Called with the systems that are to run, before set-up and again after it.
    pub make_ready_for: fn(&mut World, &mut dyn Iterator<Item = &Footprint>),
}

/// Where a system came from, and what is known of it without running it.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub signature: Signature,
    pub location: &'static Location<'static>,
    /// Whether it came from an extension rather than from the model itself.
    pub added: bool,
    /// Whether [`Plan::stateless`](crate::engine::Plan::stateless) vouches for it.
    pub is_stateless: bool,
    /// Whether it runs before round 1: in set-up, or to rebuild what is derived.
    pub is_preparation: bool,
    /// Whether it is a closure that has been given no name.
    pub is_nameless: bool,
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
            is_preparation: false,
            is_nameless: signature.is_closure(),
        }
    }

    /// What messages call the system. A closure has no name, so it goes by its line.
    pub fn title(&self, name: &str) -> String {
        match (self.is_nameless, self.signature.is_built_in()) {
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
pub(crate) struct Footprint {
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

    /// The same, for the start of a short sentence.
    pub fn subject(&self) -> String {
        self.title().trim_start_matches("system ").to_owned()
    }

    pub fn is_built_in(&self) -> bool {
        self.origin.signature.is_built_in()
    }

    pub fn is_stateless(&self) -> bool {
        self.origin.is_stateless || self.origin.signature.might_keep_state().is_none()
    }

    pub fn takes(&self, parameter: &str) -> bool {
        self.origin.signature.mentions(parameter)
    }

    /// Whether each of its parameters is one of these types of Bevy's or Spinney's.
    pub fn takes_only(&self, parameters: &[&str]) -> bool {
        self.origin.signature.takes_only(parameters)
    }

    /// Whether it takes `&mut World`, `DeferredWorld`, `EntityMut` or the like.
    pub fn writes_anything(&self) -> bool {
        let accesses = self.access.to_filtered_access_set();
        self.access.is_exclusive() || accesses.combined_access().writes().as_finite_set().is_none()
    }

    pub fn may_write(&self) -> bool {
        self.structural || self.access.to_filtered_access_set().combined_access().has_any_write()
    }

    /// Whether it asks for this type in particular, and not for the whole world.
    pub fn names(&self, id: ComponentId) -> bool {
        let accesses = self.access.to_filtered_access_set();
        let named = accesses.combined_access().reads().as_finite_set();
        named.is_some_and(|named| named.contains(id))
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
        Self {
            name: short_name(&system.name()),
            system,
            origin,
            is_structural: false,
            takes_chance: false,
            upkeep: None,
            repeat: None,
        }
    }

    pub fn title(&self) -> String {
        self.origin.title(&self.name)
    }

    pub fn initialize(
        &mut self,
        world: &mut World,
        upkeep: Option<Upkeep>,
    ) -> Result<Footprint, Error> {
        let access = catch_failure(|| Ok(self.system.initialize(world))).map_err(|error| {
            explain_conflict(error).within(format!("{} cannot be built", self.title()))
        })?;
        let (name, structural) = (self.name.clone(), self.system.has_deferred());
        let mut footprint = Footprint { name, origin: self.origin, access, structural };
        footprint.structural |= footprint.writes_anything();
        self.is_structural = footprint.structural;
        self.takes_chance = footprint.reads(world.register_component::<Chance>());
        self.upkeep = upkeep
            .filter(|upkeep| (upkeep.is_needed_after)(world, &footprint))
            .map(|upkeep| upkeep.run);
        Ok(footprint)
    }

    /// Runs the system. The output is `None` if a parameter such as `Single` asked to skip it.
    #[inline]
    pub fn run(&mut self, world: &mut World) -> Result<Option<Out>, Error> {
        match self.system.run((), world) {
            Ok(output) => {
                self.upkeep.iter().for_each(|upkeep| upkeep(world));
                Ok(Some(output))
            }
            Err(RunSystemError::Skipped(_)) => Ok(None),
            Err(RunSystemError::Failed(error)) => Err(explain(&error)),
        }
    }

    /// Runs the system outside a round's loop, with a guard of its own.
    pub fn run_alone(&mut self, world: &mut World, round: u64) -> Result<Option<Out>, Error> {
        catch_failure(|| self.run(world))
            .map_err(|error| name_the_system(error, &self.title(), round))
    }

    /// Runs a result, a metric or a view.
    pub fn run_as_report(&mut self, world: &mut World, round: u64) -> Result<Option<Out>, Error> {
        if self.takes_chance {
            world.resource_mut::<Chance>().starts.begin_report(round);
        }
        self.run_alone(world, round)
    }

    /// Runs a system that rebuilds a derived type, which must come out the same after any restore.
    pub fn run_as_rebuild(&mut self, world: &mut World, round: u64) -> Result<Option<Out>, Error> {
        if !self.takes_chance {
            return self.run_alone(world, round);
        }
        world.resource_mut::<Chance>().starts.begin_report(round);
        let error = || {
            Error::run("it drew, and a derived type must follow from the state alone")
                .help("draw in set-up or in a round, and keep what was drawn in the state")
        };
        without_draws(world, error, |world| self.run_alone(world, round))
    }
}

/// A rule, whatever it returns.
pub(crate) trait AnyRule {
    fn origin_mut(&mut self) -> &mut Origin;

    fn rename(&mut self, name: &str);

    /// Why it might keep state of its own, as in "system `roll` takes a `Local`".
    fn might_keep_state(&self) -> Option<String>;

    fn set_last_run(&mut self, tick: Tick);
}

impl<Out: 'static> AnyRule for Rule<Out> {
    fn origin_mut(&mut self) -> &mut Origin {
        &mut self.origin
    }

    fn rename(&mut self, name: &str) {
        (self.name, self.origin.is_nameless) = (name.to_owned(), false);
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
