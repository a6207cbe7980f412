//! Mistakes that follow from what systems declare, before any has run.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use super::names::type_name;
use crate::base::{Error, Notes};
use crate::engine::Footprint;
use crate::engine::state::types::StateTypes;

/// Warns of a rule that writes each agent's `Wish`, if no system turns that into its `Place`, as
/// `mover` would.
pub(crate) fn warn_of_no_mover<Wish: Component, Place: Component>(
    world: &World,
    systems: &[Footprint],
    mover: &str,
) {
    let Some(wish) = world.component_id::<Wish>() else { return };
    let moves = |system: &Footprint| {
        system.is_structural || world.component_id::<Place>().is_some_and(|id| system.writes(id))
    };
    if let Some(proposer) = systems.iter().find(|own| own.writes(wish))
        && !systems.iter().any(|own| own.reads(wish) && moves(own))
    {
        let title = proposer.title();
        let warning = format!("warning: {title} proposes, but nobody moves without `{mover}`");
        world.resource::<Notes>().add(warning);
    }
}

/// Results, views, columns and pictures are read between rounds, when a scratch type is back at
/// its default.
pub(super) fn refuse_scratch_in<'a>(
    systems: impl Iterator<Item = &'a Footprint>,
    shown_types: &[(String, ComponentId)],
    world: &World,
    state: &StateTypes,
) -> Result<(), Error> {
    let mut readers = shown_types.to_vec();
    for system in systems {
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
