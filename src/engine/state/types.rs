//! Registered state: the types that a simulation saves, resets and rebuilds.

use bevy_ecs::component::{ComponentId, Mutable};
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{Saved, StateColumn, Typed};
use crate::base::Error;
use crate::engine::basics::names::type_name;
use crate::engine::{AgentId, Footprint, short_name};

pub(super) struct StateType {
    pub id: ComponentId,
    pub name: &'static str,
    pub saved: Box<dyn Saved>,
    /// Whether it is a resource that was not there after set-up.
    pub is_late: bool,
}

pub(crate) type MessageCount = fn(&World) -> usize;

type Reset = Box<dyn FnMut(&mut World) + Send + Sync>;

/// The types that a model has registered.
#[derive(Default)]
pub(crate) struct StateTypes {
    pub(super) saved: Vec<StateType>,
    scratch: Vec<(ComponentId, Reset)>,
    /// Scratch types that a faster tier has no use for.
    paused: Vec<(ComponentId, Reset)>,
    /// Every registered type, whether it is state, scratch or derived.
    known: Vec<ComponentId>,
    /// The types that are neither saved, reset nor derived.
    buffers: Vec<ComponentId>,
    /// The types that the engine keeps true itself.
    bookkeeping: Vec<ComponentId>,
    /// Each type of messages, with what counts them.
    messages: Vec<(ComponentId, MessageCount)>,
    /// The agents in id order, unless one may have come or gone since they were listed.
    pub(super) agents: Option<Vec<(AgentId, Entity)>>,
}

/// Whether inserting the component `id` brings `other` with it.
fn requires(world: &World, id: ComponentId, other: ComponentId) -> bool {
    let info = world.components().get_info(id);
    info.is_some_and(|info| info.required_components().iter_ids().any(|required| required == other))
}

impl StateTypes {
    pub fn add_state<T>(&mut self, world: &mut World)
    where
        T: Component<Mutability = Mutable> + Serialize + DeserializeOwned,
    {
        let id = self.add_unsaved::<T>(world);
        if self.saved.iter().all(|known| known.id != id) {
            let saved = Box::new(Typed::<T>(std::marker::PhantomData));
            self.saved.push(StateType {
                id,
                name: std::any::type_name::<T>(),
                saved,
                is_late: false,
            });
        }
    }

    pub fn add_scratch<T: Component<Mutability = Mutable> + Default>(&mut self, world: &mut World) {
        let id = self.add_unsaved::<T>(world);
        if is_resource(world, id) && world.resource_entities().get(id).is_none() {
            world.spawn(T::default());
        }
        let reset: Reset = match world.resource_entities().get(id) {
            Some(holder) => Box::new(move |world| {
                if let Some(mut value) = world.get_mut::<T>(holder) {
                    *value.bypass_change_detection() = T::default();
                }
            }),
            None => {
                let mut values = world.query::<&mut T>();
                Box::new(move |world| match values.contiguous_iter_mut(world) {
                    Ok(columns) => columns.for_each(|mut column| {
                        column.bypass_change_detection().fill_with(T::default)
                    }),
                    Err(_) => values
                        .iter_mut(world)
                        .for_each(|mut value| *value.bypass_change_detection() = T::default()),
                })
            }
        };
        self.scratch.push((id, reset));
    }

    pub fn add_unsaved<T: Component>(&mut self, world: &mut World) -> ComponentId {
        let id = world.register_component::<T>();
        self.known.push(id);
        id
    }

    pub fn add_buffer<T: Component>(&mut self, world: &mut World) {
        let id = self.add_unsaved::<T>(world);
        self.buffers.push(id);
    }

    /// Whether the model has registered it as [`unsaved`](crate::Plan::unsaved).
    pub fn is_buffer(&self, id: ComponentId) -> bool {
        self.buffers.contains(&id) && !self.is_bookkeeping(id)
    }

    pub fn add_messages<M: Message>(&mut self, world: &mut World) {
        let id = self.add_unsaved::<Messages<M>>(world);
        world.init_resource::<Messages<M>>();
        // Unlike a new value, this keeps the count of messages, which each reader goes by.
        self.scratch.push((id, Box::new(|world| world.resource_mut::<Messages<M>>().clear())));
        self.messages.push((id, |world| world.resource::<Messages<M>>().len()));
    }

    #[inline]
    pub fn knows(&self, id: ComponentId) -> bool {
        self.known.contains(&id)
    }

    /// How many types have been registered.
    pub fn count(&self) -> usize {
        self.known.len()
    }

    /// Marks all types but the first `earlier` as ones that the engine keeps true itself.
    pub fn mark_as_bookkeeping(&mut self, earlier: usize) {
        self.bookkeeping.extend(&self.known[earlier..]);
    }

    pub fn is_bookkeeping(&self, id: ComponentId) -> bool {
        self.bookkeeping.contains(&id)
    }

    pub fn message_count(&self, id: ComponentId) -> Option<MessageCount> {
        self.messages.iter().find(|&&(known, _)| known == id).map(|&(_, count)| count)
    }

    pub fn is_saved(&self, id: ComponentId) -> bool {
        self.saved.iter().any(|saved| saved.id == id)
    }

    /// The registered types whose values a snapshot does not hold.
    pub fn unsaved_types(&self) -> impl Iterator<Item = ComponentId> {
        self.known.iter().copied().filter(|&id| !self.is_saved(id))
    }

    pub fn scratch_types(&self) -> impl Iterator<Item = ComponentId> {
        self.scratch.iter().map(|&(id, _)| id)
    }

    pub fn is_scratch(&self, id: ComponentId) -> bool {
        self.scratch.iter().any(|&(known, _)| known == id)
    }

    /// Each type that is saved, by its id and its name, as a column.
    pub fn columns(
        &self,
        world: &mut World,
    ) -> impl Iterator<Item = (ComponentId, &'static str, Box<dyn StateColumn>)> {
        self.saved.iter().map(|state| (state.id, state.name, state.saved.column(world)))
    }

    /// The name of the first struct within the saved values that has a field which serde skips.
    pub fn type_with_a_skipped_field(&self, world: &World) -> Option<&'static str> {
        self.saved.iter().find_map(|state| state.saved.type_with_a_skipped_field(world))
    }

    /// Notes which saved resources are not there. Call it when set-up ends.
    pub fn find_late_resources(&mut self, world: &World) {
        for StateType { id, is_late, .. } in &mut self.saved {
            *is_late = world.resource_entities().get(*id).is_none() && is_resource(world, *id);
        }
    }

    /// For each saved type, whether it is a resource that set-up did not leave.
    pub fn late_resources(&self) -> impl Iterator<Item = bool> {
        self.saved.iter().map(|saved| saved.is_late)
    }

    /// A component that some agent has, and would lack if it were restored from nothing.
    pub fn unsaved_component(&self, world: &World) -> Option<ComponentId> {
        let agent = world.component_id::<AgentId>()?;
        let mut kinds =
            world.archetypes().iter().filter(|kind| !kind.is_empty() && kind.contains(agent));
        kinds.find_map(|kind| self.unsaved_among(world, kind.components()))
    }

    /// One of an agent's components that is neither saved nor required by one that is.
    pub(super) fn unsaved_among(
        &self,
        world: &World,
        types: &[ComponentId],
    ) -> Option<ComponentId> {
        let agent = world.component_id::<AgentId>().filter(|agent| types.contains(agent))?;
        let saved = || types.iter().copied().filter(|&id| id == agent || self.is_saved(id));
        types
            .iter()
            .copied()
            .find(|&id| !saved().any(|holder| holder == id || requires(world, holder, id)))
    }

    pub(super) fn is_required_by_state(&self, world: &World, id: ComponentId) -> bool {
        self.saved.iter().any(|saved| requires(world, saved.id, id))
    }

    /// The names of the types that are saved, in order.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.saved.iter().map(|saved| short_name(saved.name))
    }

    pub fn pause_reset(&mut self, id: ComponentId) {
        self.paused.extend(self.scratch.extract_if(.., |&mut (other, _)| other == id));
    }

    pub fn resume_resets(&mut self) {
        self.scratch.append(&mut self.paused);
    }

    /// Drops the resets of scratch types that no system can write.
    pub fn keep_scratch_written_by(&mut self, systems: &[Footprint]) {
        self.scratch.retain(|&(id, _)| {
            systems.iter().any(|system| system.is_structural || system.writes(id))
        });
    }

    #[inline]
    pub fn reset_scratch(&mut self, world: &mut World) {
        for (_, reset) in &mut self.scratch {
            reset(world);
        }
    }

    /// Drops the list of agents. Call it when any may have been spawned or despawned.
    pub fn forget_agents(&mut self) {
        self.agents = None;
    }

    /// Refuses a system that writes to a type which a snapshot would miss.
    pub fn check_writes<'a>(
        &self,
        world: &World,
        systems: impl IntoIterator<Item = &'a Footprint>,
    ) -> Result<(), Error> {
        for system in systems {
            if let Some(id) = system.written_types().into_iter().find(|id| !self.known.contains(id))
            {
                let name = type_name(world, id);
                return Err(unregistered(&format!("{} writes", system.title()), &name));
            }
        }
        Ok(())
    }

    /// Refuses entities and components that a snapshot would miss.
    pub(super) fn check_entities(&self, world: &World) -> Result<(), Error> {
        let agent_id = world.component_id::<AgentId>();
        for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
            let mut types = archetype.components().iter().copied();
            if types.clone().any(|id| Some(id) == agent_id) {
                if let Some(id) =
                    types.find(|&id| Some(id) != agent_id && !self.known.contains(&id))
                {
                    return Err(unregistered("an agent has", &type_name(world, id)));
                }
            } else if !archetype.contains(IS_RESOURCE)
                && let Some(id) = types.find(|id| self.known.contains(id))
            {
                let name = type_name(world, id);
                return Err(Error::run(format!(
                    "an entity with `{name}` is not an agent, so it cannot be saved"
                ))
                .help("spawn it with `Agents` or `Grid`, not with `Commands`"));
            }
        }
        Ok(())
    }
}

fn is_resource(world: &World, id: ComponentId) -> bool {
    requires(world, id, IS_RESOURCE)
}

fn unregistered(subject: &str, name: &str) -> Error {
    Error::run(format!("{subject} `{name}`, which is not registered")).help(
        match name.strip_prefix("Messages") {
            Some(message) => format!("declare them with `plan.messages::{message}()`"),
            None => format!("register it with `plan.state::<{name}>()`, `scratch` or `derived`"),
        },
    )
}
