//! Says what the rounds may depend on that a snapshot does not hold.
//!
//! Most of that is in the systems' footprints. The rest is noted as the systems run.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;

use crate::base::Error;
use crate::engine::agents::ids::agents_by_id;
use crate::engine::basics::names::type_name;
use crate::engine::{AgentId, Chance, Footprint, Peek, Simulation, short_name};

/// Describes an observer, or another entity that is neither an agent nor a resource.
fn other_entity(world: &World) -> Option<String> {
    let agent = world.component_id::<AgentId>()?;
    let mut others = world.archetypes().iter().filter(|archetype| {
        !archetype.is_empty() && !archetype.contains(agent) && !archetype.contains(IS_RESOURCE)
    });
    let entity = others.next()?.entities()[0].id();
    Some(match world.get::<Observer>(entity) {
        Some(observer) => format!("`{}` is an observer", observer.system_name().shortname()),
        None => "there are entities that are not agents".to_owned(),
    })
}

impl Simulation {
    /// The first reason so far to think that a snapshot is not enough to go on from.
    pub(crate) fn hidden_state(&self) -> Result<Option<String>, Error> {
        let changed = self.checks.changed_outside()?;
        Ok((self.footprints.after_set_up().find_map(Footprint::may_keep_state))
            .or_else(|| self.first_peek())
            .or_else(|| other_entity(&self.world))
            .or_else(|| self.unregistered_change())
            .or_else(|| self.unsaved_component())
            .or_else(|| self.skipped_field())
            .or_else(|| self.reader_of_the_whole_world())
            .or(changed.map(|name| format!("the rules changed `{name}`"))))
    }

    /// Refuses rules that cannot be run from one saved state after another.
    pub(crate) fn refuse_hidden_state(&self) -> Result<(), Error> {
        const VOUCH: &str = "keep what it remembers in registered state. If it carries nothing from \
                             round to round, call `.stateless()` right after you add it";
        const REGISTER: &str = "keep all that lasts from round to round in `plan.state`";
        let Self { footprints, world, .. } = self;
        let run = footprints.rebuilds.iter().chain(&footprints.round).chain(&footprints.results);
        let with_a_filter = run.clone().find(|system| system.has_change_filter());
        let keepers = Vec::from_iter(run.filter_map(Footprint::may_keep_state));
        let in_a_system = match with_a_filter {
            Some(system) => system.may_keep_state().zip(Some(Peek::Changes.remedy())),
            None => (!keepers.is_empty()).then(|| (keepers.join(", and "), VOUCH)),
        };
        // A vouch for the set-up that adds an observer covers the observer.
        let is_vouched_for =
            |system: &Footprint| system.edits_freely && system.origin.is_vouched_for;
        let stray =
            || other_entity(world).filter(|_| !footprints.set_up.iter().any(is_vouched_for));
        let is_put_back = footprints.models_rebuilds().any(|system| system.edits_freely);
        let found = in_a_system
            .or_else(|| self.peeks().next().map(|(peek, kind)| (peek, kind.remedy())))
            .or_else(|| Some((self.unregistered_change()?, REGISTER)))
            .or_else(|| Some((stray()?, VOUCH)))
            .or_else(|| Some((self.unsaved_component().filter(|_| !is_put_back)?, REGISTER)));
        match found {
            Some((reason, help)) => {
                Err(Error::run(format!("{reason}, so exact odds could miss some state")).help(help))
            }
            None => self.refuse_skipped_fields().and_then(|()| self.refuse_changes_outside()),
        }
    }

    /// Refuses rules that have changed a value which outlives a replicate.
    pub(crate) fn refuse_changes_outside(&self) -> Result<(), Error> {
        let Some(name) = self.checks.changed_outside()? else { return Ok(()) };
        Err(Error::run(format!(
            "the rules changed `{name}`, which would carry over from one run or outcome to the next"
        ))
        .help("declare it with `plan.state`, or work it out in `build` and leave it as it is")
        .spoiling_others())
    }

    /// Why the rounds of a sample, or its results, may not follow from the state and the draws alone.
    pub(crate) fn objection_to_remembering(&self) -> Option<String> {
        let Self { footprints, state, world, .. } = self;
        let is_unsaved = |&id: &ComponentId| {
            !(state.is_saved(id) || state.is_scratch(id) || state.is_bookkeeping(id))
        };
        let in_round = footprints.round.iter().find_map(|system| {
            if system.is_structural {
                return Some(format!("{} can spawn, despawn or insert", system.title()));
            }
            let name = type_name(world, system.written_types().into_iter().find(is_unsaved)?);
            Some(format!("{} writes `{name}`, which is neither state nor scratch", system.title()))
        });
        let chance = world.component_id::<Chance>()?;
        let drawing = || footprints.reports().find(|system| system.reads(chance));
        in_round
            .or_else(|| Some(format!("{} can draw", drawing()?.title())))
            .or_else(|| self.has_derived_types().then(|| "it has a derived type".to_owned()))
            .or_else(|| footprints.all().find_map(Footprint::may_keep_state))
            .or_else(|| self.first_peek())
            .or_else(|| other_entity(world))
            .or_else(|| self.skipped_field())
    }

    /// Refuses a state that exact mode could not restore whole.
    pub(crate) fn refuse_skipped_fields(&self) -> Result<(), Error> {
        let Some(reason) = self.skipped_field() else { return Ok(()) };
        Err(Error::run(format!("{reason}, so exact odds could miss some state"))
            .help("save the field too, or move it to a `scratch` or `derived` type"))
    }

    fn skipped_field(&self) -> Option<String> {
        let name = self.state.type_with_a_skipped_field(&self.world)?;
        Some(format!("`{}` has a field that serde skips", short_name(name)))
    }

    fn unregistered_change(&self) -> Option<String> {
        let written = self.checks.writes.as_ref().and_then(|writes| writes.first.clone());
        written
            .or_else(|| self.has_another_board().then(|| "a round replaced the board".to_owned()))
    }

    /// Describes a component that a restore would lose. There is none while no agent comes, goes or gains
    /// one, since set-up then gives each agent all that it had.
    fn unsaved_component(&self) -> Option<String> {
        let id =
            self.footprints.is_structural.then(|| self.state.unsaved_component(&self.world))??;
        let name = type_name(&self.world, id);
        Some(format!("agents have `{name}`, which is neither saved nor required"))
    }

    /// Describes a system that takes the whole world. It has Bevy's own queries and change ticks, which a
    /// restore can change.
    fn reader_of_the_whole_world(&self) -> Option<String> {
        let mut systems = self.footprints.after_set_up();
        let system =
            systems.find(|system| system.reads_anything() && !system.origin.is_vouched_for)?;
        Some(format!("{} takes the whole world", system.title()))
    }

    /// What systems have looked at that a snapshot does not hold. The order of storage can only
    /// change if rounds do.
    fn peeks(&self) -> impl Iterator<Item = (String, Peek)> {
        let order = self.footprints.is_structural.then_some(Peek::StoredOrder);
        let kinds = [Peek::Changes].into_iter().chain(order);
        kinds.filter_map(|kind| Some((self.systems.first_system_to(kind)?, kind)))
    }

    pub(crate) fn first_peek(&self) -> Option<String> {
        self.peeks().next().map(|(peek, _)| peek)
    }

    /// Fails if a system has seen an order that a restore may have changed.
    #[inline]
    pub(crate) fn refuse_a_lost_order(&self) -> Result<(), Error> {
        let is_lost = self.start.restored_at.is_some() && self.footprints.is_structural;
        if is_lost && let Some(peek) = self.systems.first_system_to(Peek::StoredOrder) {
            return Err(Error::run(format!("{peek}, which a restored state does not keep"))
                .help(format!("run it from the start, or {}", Peek::StoredOrder.remedy())));
        }
        Ok(())
    }

    /// See [`Upkeep::fixtures`](crate::engine::Upkeep::fixtures).
    pub(crate) fn fixtures(&self) -> u64 {
        self.systems.upkeep.map_or(0, |upkeep| (upkeep.fixtures)(&self.world))
    }

    pub(crate) fn has_another_board(&self) -> bool {
        self.fixtures() != self.start.fixtures
    }

    /// Whether the model itself has derived a type.
    pub(crate) fn has_derived_types(&self) -> bool {
        self.footprints.models_rebuilds().next().is_some()
    }

    /// Fails if a snapshot could not tell one outcome of set-up's draws from another.
    pub(crate) fn unsaved_in_set_up(&self) -> Result<(), Error> {
        let set_up = &self.footprints.set_up;
        let chance = self.world.component_id::<Chance>();
        let may_draw = |system: &Footprint| chance.is_some_and(|id| system.reads(id));
        let first_to_draw = set_up.iter().position(may_draw).unwrap_or(0);
        self.state.check_writes(&self.world, &set_up[first_to_draw..])?;
        let drawing =
            set_up.iter().filter(|system| may_draw(system) && !system.origin.is_vouched_for);
        if let Some(id) =
            drawing.flat_map(Footprint::written_types).find(|&id| self.state.is_buffer(id))
        {
            let name = type_name(&self.world, id);
            return Err(Error::run(format!("set-up writes `{name}`, which is not saved"))
                .help("register it with `plan.state`"));
        }
        match self.start.has_unregistered_write {
            true => Err(Error::run("set-up changes a resource that is not registered")
                .help("register it with `plan.state`")),
            false => Ok(()),
        }
    }

    /// A hash of what set-up has decided, and a restore would not bring back: the board's walls,
    /// which resources there are, and which agents have components that are not saved.
    pub(crate) fn unsaved_shape(&mut self) -> u64 {
        let mut hash = DefaultHasher::new();
        self.systems.upkeep.map(|upkeep| (upkeep.hash_of_fixtures)(&self.world)).hash(&mut hash);
        self.state.late_resources().for_each(|is_late| is_late.hash(&mut hash));
        if self.state.unsaved_component(&self.world).is_some() {
            for (id, agent) in agents_by_id(&mut self.world) {
                let agent = self.world.entity(agent);
                let types = agent.archetype().components().iter();
                let mut unsaved = Vec::from_iter(types.filter(|&&id| !self.state.is_saved(id)));
                unsaved.sort_unstable();
                (id, unsaved).hash(&mut hash);
            }
        }
        hash.finish()
    }
}
