//! Mistakes that follow from what systems declare, before any has run.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use crate::base::Error;
use crate::engine::Footprint;
use crate::engine::basics::names::type_name;
use crate::engine::state::types::StateTypes;
use crate::engine::systems::errors::conflict_with_a_loop;

/// Refuses a system that has a loop over agents beside another loop, or beside a `Grid` in a `ParamSet`.
/// The loop would not hear of the moves and deaths that the other had made.
pub(super) fn refuse_conflicts_with_loops<'a>(
    mut systems: impl Iterator<Item = &'a Footprint>,
    indexes: &[ComponentId],
) -> Result<(), Error> {
    let has_a_conflict = |system: &&Footprint| match system.loops().count() {
        0 => false,
        1 => indexes.iter().any(|&id| system.writes(id) && system.reads_outside_loops(id)),
        _ => true,
    };
    match systems.find(has_a_conflict) {
        Some(system) => {
            Err(conflict_with_a_loop().within(format!("{} cannot be built", system.title())))
        }
        None => Ok(()),
    }
}

/// Refuses a `Changed` filter on a type that a loop over agents writes. A loop hands out plain references,
/// so the filter would pass every agent that the loop had visited.
pub(super) fn refuse_change_filters_on_loops(
    systems: Vec<&Footprint>,
    world: &World,
) -> Result<(), Error> {
    for writer in &systems {
        for id in writer.loops().flat_map(|agent_loop| agent_loop.written.iter().flatten()) {
            if let Some(watcher) = systems.iter().find(|system| system.watched().contains(id)) {
                let watcher = watcher.title();
                let writer = writer.title();
                let name = type_name(world, *id);
                return Err(Error::run(format!(
                    "{watcher} filters by `Changed<{name}>`, but the `Each` of {writer} does not \
                     record which agents it changes"
                ))
                .help(
                    "keep the old value or a flag in a component, or write it through a `Query`",
                ));
            }
        }
    }
    Ok(())
}

/// Refuses a result, view, column or picture that reads a scratch type. Those are read between rounds,
/// when such a type is back at its default.
pub(super) fn refuse_scratch_in<'a>(
    systems: impl Iterator<Item = &'a Footprint>,
    shown_types: &[(String, ComponentId)],
    world: &World,
    state: &StateTypes,
) -> Result<(), Error> {
    let mut readers = shown_types.to_vec();
    for system in systems {
        let is_the_models = |&id: &ComponentId| !state.is_bookkeeping(id);
        if system.reads_anything()
            && let Some(id) = state.scratch_types().find(is_the_models)
        {
            let title = system.title();
            let name = type_name(world, id);
            return Err(Error::run(format!(
                "{title} takes the whole world after the round, when the scratch type `{name}` is back at its default"
            ))
            .help("take only what it reads, with `Query` and `Res`"));
        }
        let read = state.scratch_types().filter(|&id| system.names(id));
        readers.extend(read.map(|id| (system.title(), id)));
    }
    let Some((reader, id)) = readers.into_iter().find(|&(_, id)| state.is_scratch(id)) else {
        return Ok(());
    };
    let name = type_name(world, id);
    Err(Error::run(format!(
        "{reader} reads `{name}` after the round, when that scratch type is back at its default"
    ))
    .help("read it only in a metric, or copy it into the state in `Stage::Observe`"))
}
