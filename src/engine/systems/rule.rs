//! A named system, and the guard that turns its failures into errors with that name.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{BoxedSystem, RunSystemError};

use super::errors::{explain, explain_conflict, name_the_system};
use crate::base::Error;
use crate::engine::chance::streams::without_draws;
use crate::engine::footprints::system::{Author, Origin};
use crate::engine::{
    Chance, Declared, Footprint, ParameterList, Peek, Peeks, Recycling, catch_failure, short_name,
};

/// A system with the name that users know it by.
pub(crate) struct Rule<Out = ()> {
    pub name: String,
    pub system: BoxedSystem<(), Out>,
    pub origin: Origin,
    /// The field that it reports, or `""` for several, if it is a result or a metric.
    pub reports: Option<String>,
    /// Whether it may spawn, despawn or insert. This is known once it is initialized.
    pub is_structural: bool,
    /// Whether rounds leave it out, since its work is done in another way.
    pub is_skipped: bool,
    takes_chance: bool,
    /// What it has been seen to look at, that a snapshot does not hold.
    peeks: Peeks,
    /// What brings derived types up to date each time that it has run.
    upkeep: Option<WorldUpdate>,
    /// The place in the round to go back to, if it has raised the flag.
    pub repeat: Option<(Signal, usize)>,
}

/// Lets a shortcut tell the loop over systems to run some again, or to go back to the plain ones.
#[derive(Clone, Default)]
pub(crate) struct Signal(Arc<AtomicBool>);

impl Signal {
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lowers it, and says whether it was raised.
    #[inline]
    pub fn take(&self) -> bool {
        self.0.load(Relaxed) && self.0.swap(false, Relaxed)
    }
}

type WorldUpdate = fn(&mut World);

/// What keeps a space's derived types true.
#[derive(Clone, Copy)]
pub(crate) struct Upkeep {
    /// What must run after a system, if anything.
    pub after: fn(&World, &Footprint) -> Option<WorldUpdate>,
    /// Works all of those types out.
    pub run: WorldUpdate,
    /// A number for the parts of those types that no rebuild brings back, such as a board's walls.
    pub fixtures: fn(&World) -> u64,
    /// A hash of what is in those parts, which is the same in another world that has the same.
    pub hash_of_fixtures: fn(&World) -> u64,
    /// Called with the systems that are to run, before set-up and again after it.
    pub make_ready_for: fn(&mut World, &[&Footprint]),
    /// Works out what has been left undone since no system could see it.
    pub catch_up: WorldUpdate,
}

/// The error of a system that gave no output, unless it was only skipped.
#[cold]
#[inline(never)]
fn failure_of(error: RunSystemError) -> Option<Error> {
    match error {
        RunSystemError::Skipped(_) => None,
        RunSystemError::Failed(error) => Some(explain(&error)),
    }
}

impl<Out: 'static> Rule<Out> {
    #[track_caller]
    pub fn new<M: ParameterList>(system: impl IntoSystem<(), Out, M>, author: Author) -> Self {
        let origin = Origin::of(&system, author);
        Self::with_origin(Box::new(IntoSystem::into_system(system)), origin)
    }

    pub fn with_origin(system: BoxedSystem<(), Out>, origin: Origin) -> Self {
        Self {
            name: short_name(&system.name()),
            system,
            origin,
            reports: None,
            is_structural: false,
            is_skipped: false,
            takes_chance: false,
            peeks: Peeks::default(),
            upkeep: None,
            repeat: None,
        }
    }

    pub fn title(&self) -> String {
        self.origin.title(&self.name)
    }

    /// Describes a peek if the system has made it: "system `notice` asks what has changed since it last ran".
    #[inline]
    pub fn peek(&self, peek: Peek) -> Option<String> {
        self.peeks.has(peek).then(|| format!("{} {}", self.title(), peek.describe()))
    }

    /// Refuses a result or a view that has read one of the engine's scratch counts through `&World`.
    pub fn refuse_scratch_counts(&self) -> Result<(), Error> {
        self.peek(Peek::Scratch)
            .map_or(Ok(()), |peek| Err(Error::run(peek).help(Peek::Scratch.remedy())))
    }

    pub fn initialize(
        &mut self,
        world: &mut World,
        upkeep: Option<Upkeep>,
    ) -> Result<Footprint, Error> {
        // Closures share a name, and a report's draws must not follow from a round's or another's.
        let reports =
            self.reports.as_ref().map_or_else(String::new, |field| format!(" for {field}"));
        Declared::begin(world, &(self.name.clone() + &reports));
        let access = catch_failure(|| Ok(self.system.initialize(world))).map_err(|error| {
            explain_conflict(error, !Declared::take(world).loops.is_empty())
                .within(format!("{} cannot be built", self.title()))
        })?;
        let declared = Declared::take(world);
        let has_deferred = self.system.has_deferred();
        let footprint =
            Footprint::new(self.name.clone(), self.origin, access, declared, has_deferred);
        self.is_structural = footprint.is_structural;
        self.takes_chance = footprint.reads(world.register_component::<Chance>());
        self.upkeep = upkeep.and_then(|upkeep| (upkeep.after)(world, &footprint));
        Ok(footprint)
    }

    /// Runs the system. The output is `None` if a parameter such as `Single` asked to skip it.
    #[inline(always)]
    pub fn run(&mut self, world: &mut World) -> Result<Option<Out>, Error> {
        // A result would be copied whole at each step on its way out, so its two sides travel apart.
        let mut failure = None;
        let mut settle = |output: Result<Out, RunSystemError>| {
            output.map_err(|error| failure = failure_of(error)).ok()
        };
        let (output, peeks) = Peeks::during(|| match self.is_structural {
            true => settle(self.system.run((), world)),
            false => settle(self.system.run_without_applying_deferred((), world)),
        });
        self.peeks = self.peeks.and(peeks);
        if peeks.has(Peek::StoredOrder) {
            Recycling::forbid(world);
        }
        if let (Some(_), Some(upkeep)) = (&output, self.upkeep) {
            upkeep(world);
        }
        failure.map_or(Ok(output), Err)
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
    fn vouch(&mut self);

    fn rename(&mut self, name: &str);

    fn set_last_run(&mut self, tick: Tick);
}

impl<Out: 'static> AnyRule for Rule<Out> {
    fn vouch(&mut self) {
        self.origin.is_vouched_for = true;
    }

    fn rename(&mut self, name: &str) {
        self.name = name.to_owned();
        self.origin.is_nameless = false;
    }

    fn set_last_run(&mut self, tick: Tick) {
        self.system.set_last_run(tick);
    }
}
