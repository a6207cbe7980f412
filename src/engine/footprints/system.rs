//! What one system can do.

use std::any::TypeId;
use std::panic::Location;

use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::{Commands, IntoSystem, SystemAccess, SystemParam};

use super::declared::Declared;
use super::loops::Loop;
use super::outline::{Outline, ParameterList};

/// Who added a system to the plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    /// A model that comes with Spinney. It differs from `Model` only in that messages name none of its files.
    BuiltInModel,
    Model,
    Extension,
}

/// What is known of a system as it is added to a plan.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub function: TypeId,
    pub outline: Outline,
    pub location: &'static Location<'static>,
    pub author: Author,
    /// Whether [`Plan::stateless`](crate::Plan::stateless) vouches for it.
    pub is_vouched_for: bool,
    /// Whether it is the engine's own, and only keeps the board or the like true.
    pub is_bookkeeping: bool,
    /// Whether it is a closure that has been given no name.
    pub is_nameless: bool,
}

impl Origin {
    #[track_caller]
    pub fn of<System: IntoSystem<(), Out, M>, Out, M: ParameterList>(
        _: &System,
        author: Author,
    ) -> Self {
        Self {
            function: TypeId::of::<System::System>(),
            outline: Outline::of::<System, M>(),
            location: Location::caller(),
            author,
            is_vouched_for: false,
            is_bookkeeping: false,
            is_nameless: std::any::type_name::<System>().contains("{{closure}}"),
        }
    }

    /// Whether it is this very function.
    pub fn is<System: IntoSystem<(), (), M>, M>(&self, _: System) -> bool {
        self.function == TypeId::of::<System::System>()
    }

    pub fn is_added(&self) -> bool {
        self.author == Author::Extension
    }

    /// What messages call the system. A closure has no name, so it goes by its line.
    pub fn title(&self, name: &str) -> String {
        match (self.is_nameless, self.author) {
            (false, _) => format!("system `{name}`"),
            (true, Author::BuiltInModel) => "the model".to_owned(),
            (true, _) => format!("the system at {}:{}", self.location.file(), self.location.line()),
        }
    }
}

/// All that is known of a system before it runs.
#[derive(Clone)]
pub(crate) struct Footprint {
    pub name: String,
    pub origin: Origin,
    access: SystemAccess,
    declared: Declared,
    /// Whether its parameters hold more than they have declared, as a `Local` does.
    holds_more: bool,
    /// Whether it may spawn, despawn or insert.
    pub is_structural: bool,
    /// Whether it may do so by other means than Spinney's own parameters, and so change anything.
    pub edits_freely: bool,
}

fn is_of_a_resource(access: &&FilteredAccess) -> bool {
    access.with_filters().any(|id| id == IS_RESOURCE)
}

impl Footprint {
    pub fn new(
        name: String,
        origin: Origin,
        access: SystemAccess,
        declared: Declared,
        has_deferred: bool,
    ) -> Self {
        let accesses = access.to_filtered_access_set();
        let resources = accesses.filtered_accesses().iter().filter(is_of_a_resource).count();
        let queries = accesses.filtered_accesses().len() - resources;
        // `Res` and `ResMut` hold their resource's id. Any byte beyond those and the declared ones
        // is of a parameter that is not known.
        let known_bytes = declared.bytes + resources * size_of::<ComponentId>();
        let Outline { bytes, has_commands, is_ready_made, .. } = origin.outline;
        let writes_anything = accesses.combined_access().writes().as_finite_set().is_none();
        // If nothing else defers, `Commands` can be told apart within another parameter too.
        let has_inner_commands = has_deferred
            && !(has_commands || writes_anything)
            && declared.buffers.is_empty()
            && bytes == known_bytes + size_of::<<Commands as SystemParam>::State>();
        let is_all_known = bytes == known_bytes || has_inner_commands;
        let holds_more = is_ready_made || !is_all_known || queries < declared.queries;
        let has_commands = has_commands || has_inner_commands;
        Self {
            name,
            origin,
            access,
            declared,
            holds_more,
            is_structural: has_deferred || writes_anything,
            edits_freely: has_commands || writes_anything || (has_deferred && holds_more),
        }
    }

    /// Makes this the footprint of a system which is never run.
    pub fn take_out_of_the_round(&mut self) {
        self.access = SystemAccess::None;
        self.is_structural = false;
        self.edits_freely = false;
    }

    pub fn title(&self) -> String {
        self.origin.title(&self.name)
    }

    /// Its title without the word "system", for the start of a short sentence.
    pub fn subject(&self) -> String {
        self.title().trim_start_matches("system ").to_owned()
    }

    /// Why it may carry something from round to round, as in "system `roll` captures variables".
    pub fn may_keep_state(&self) -> Option<String> {
        let Origin { outline, is_vouched_for, .. } = self.origin;
        let reason = if self.has_change_filter() {
            // What such a filter has seen is state, whatever the plan says.
            "has a change filter"
        } else if is_vouched_for {
            return None;
        } else if outline.is_ready_made {
            "was made at run time"
        } else if self.holds_more {
            "takes a `Local`, or another parameter that can keep a value"
        } else if outline.captures {
            "captures variables"
        } else {
            return None;
        };
        Some(format!("{} {reason}", self.title()))
    }

    /// Whether a vouch is all that says that a `Local` or a captured variable carries nothing.
    pub fn rests_on_a_vouch(&self) -> bool {
        let Origin { outline, is_vouched_for, .. } = self.origin;
        is_vouched_for && !outline.is_ready_made && (self.holds_more || outline.captures)
    }

    pub fn has_change_filter(&self) -> bool {
        self.declared.has_change_filter
    }

    /// The types that it filters by `Changed`.
    pub fn watched(&self) -> &[ComponentId] {
        &self.declared.watched
    }

    /// The types that it may hold in a `Mut`, which tells when a value was changed.
    pub fn types_with_ticks(&self) -> Vec<ComponentId> {
        let has_queries = self.declared.queries > Loop::QUERIES * self.loops().count();
        if has_queries { self.written_types() } else { Vec::new() }
    }

    /// The types of messages that it reads.
    pub fn messages(&self) -> &[ComponentId] {
        &self.declared.messages
    }

    /// Whether all the changes that it leaves for its end go through these buffers.
    pub fn defers_only(&self, buffers: &[TypeId]) -> bool {
        !self.edits_freely && self.declared.buffers.iter().all(|buffer| buffers.contains(buffer))
    }

    /// Whether it has a way to entities, other than so many queries.
    pub fn sees_entities_beyond(&self, queries: usize) -> bool {
        let Outline { has_bare_parameter, is_ready_made, .. } = self.origin.outline;
        let accesses = self.access.to_filtered_access_set();
        let all = accesses.filtered_accesses().iter().filter(|access| !is_of_a_resource(access));
        self.is_structural || has_bare_parameter || is_ready_made || all.count() > queries
    }

    /// Whether it could come by an `Entity`, other than from the index of a space.
    pub fn may_see_an_entity(&self) -> bool {
        let Outline { has_bare_parameter, .. } = self.origin.outline;
        self.declared.shows_entities
            || self.has_change_filter()
            || self.holds_more
            || self.edits_freely
            || self.reads_anything()
            || has_bare_parameter
    }

    /// Its parameters whose loops the engine runs.
    pub fn loops(&self) -> impl Iterator<Item = &Loop> {
        self.declared.loops.iter().map(|shared| &**shared)
    }

    /// Whether a parameter other than its loops reads this type.
    pub fn reads_outside_loops(&self, id: ComponentId) -> bool {
        let accesses = self.access.to_filtered_access_set();
        let readers =
            accesses.filtered_accesses().iter().filter(|access| access.access().has_read(id));
        readers.count() > self.loops().count()
    }

    /// How many of its parameters write this type.
    pub fn writers_of(&self, id: ComponentId) -> usize {
        let accesses = self.access.to_filtered_access_set();
        accesses.filtered_accesses().iter().filter(|access| access.access().has_write(id)).count()
    }

    /// Whether it takes `&World`, `EntityRef` or the like, or one of those that write anything.
    pub fn reads_anything(&self) -> bool {
        self.access.to_filtered_access_set().combined_access().reads().as_finite_set().is_none()
    }

    /// Whether it takes `&mut World`, `DeferredWorld`, `EntityMut` or the like.
    pub fn writes_anything(&self) -> bool {
        self.access.to_filtered_access_set().combined_access().writes().as_finite_set().is_none()
    }

    pub fn is_exclusive(&self) -> bool {
        self.access.is_exclusive()
    }

    /// The types that it asks to write in particular.
    pub fn written_types(&self) -> Vec<ComponentId> {
        let accesses = self.access.to_filtered_access_set();
        accesses.combined_access().writes().as_finite_set().into_iter().flatten().collect()
    }

    pub fn may_write(&self) -> bool {
        self.is_structural || !self.written_types().is_empty()
    }

    /// Whether it asks for this type in particular, and not for the whole world.
    pub fn names(&self, id: ComponentId) -> bool {
        self.reads(id) && !self.reads_anything()
    }

    pub fn reads(&self, id: ComponentId) -> bool {
        self.access.to_filtered_access_set().combined_access().has_read(id)
    }

    pub fn writes(&self, id: ComponentId) -> bool {
        self.access.to_filtered_access_set().combined_access().has_write(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::systems::rule::Rule;
    use crate::prelude::*;

    fn footprint<M: ParameterList>(system: impl IntoSystem<(), (), M>) -> Footprint {
        Rule::new(system, Author::Model).initialize(&mut World::new(), None).unwrap()
    }

    /// Its name is that of a parameter which takes the whole world.
    #[derive(Resource)]
    struct WorldMap;

    #[derive(Message)]
    struct Call;

    #[derive(SystemParam)]
    struct Mine<'w, 's, T: Default + Send + 'static> {
        _ids: Query<'w, 's, &'static AgentId, With<AgentId>>,
        _kept: Local<'s, T>,
    }

    #[test]
    fn known_parameters_keep_nothing_however_they_are_nested() {
        let systems = [
            footprint(|| ()),
            footprint(|_: &mut World| ()),
            footprint(|_: Commands, _: Agents, _: Roster| ()),
            footprint(|_: (Option<Res<Round>>, ResMut<WorldMap>), _: Single<&AgentId>| ()),
            footprint(|_: ParamSet<(Query<&mut Priority>, InTurn<&AgentId>, Res<Round>)>| ()),
            footprint(|_: ParamSet<(MessageReader<Call>, MessageWriter<Call>)>| ()),
            footprint(|_: Mine<()>| ()),
            footprint(|_: (Mine<()>, Commands)| ()),
            footprint((|_: Res<Round>| 1).pipe(|_: In<i32>, _: Query<Entity>| ())),
        ];
        for (place, system) in systems.iter().enumerate() {
            assert_eq!(system.may_keep_state(), None, "{place}");
        }
    }

    #[test]
    fn one_byte_of_state_is_found_wherever_it_is() {
        let mut count = 0u8;
        let systems = [
            footprint(|_: Local<bool>| ()),
            footprint(|_: &mut World, _: Local<u8>| ()),
            footprint(|_: (&World, Local<u64>)| ()),
            footprint(|_: (Res<Round>, Option<Local<u8>>)| ()),
            footprint(|_: Mine<u8>| ()),
            footprint(|_: (Mine<u8>, Commands)| ()),
            footprint(|_: Query<(), With<bevy_ecs::resource::IsResource>>, _: Local<u64>| ()),
            footprint(|_: Query<(), Or<(Changed<AgentId>,)>>| ()),
            footprint(|_: RemovedComponents<AgentId>| ()),
            footprint((|| 1).pipe(|_: In<i32>, _: Local<u8>| ())),
            footprint(move || count = std::hint::black_box(count) + 1),
            footprint(IntoSystem::into_system(|| ())),
        ];
        for (place, system) in systems.iter().enumerate() {
            assert!(system.may_keep_state().is_some(), "{place}");
        }
    }

    #[test]
    fn a_name_does_not_decide_what_a_system_sees() {
        assert!(!footprint(|_: Res<WorldMap>, _: Local<u8>| ()).sees_entities_beyond(0));
        assert!(footprint(|_: &bevy_ecs::entity::Entities| ()).sees_entities_beyond(0));
        assert!(footprint(|_: Query<()>| ()).sees_entities_beyond(0));
    }
}
