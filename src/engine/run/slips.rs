//! Warnings that follow from what systems declare, before any has run.

use bevy_ecs::prelude::*;

use super::names::type_name;
use super::rule::Footprint;
use crate::base::Notes;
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
        system.structural || world.component_id::<Place>().is_some_and(|id| system.writes(id))
    };
    if let Some(proposer) = systems.iter().find(|own| !own.is_built_in() && own.writes(wish))
        && !systems.iter().any(|own| own.reads(wish) && moves(own))
    {
        let title = proposer.title();
        let warning = format!("warning: {title} proposes, but nobody moves without `{mover}`");
        world.resource::<Notes>().add(warning);
    }
}

/// Results are read between rounds, when a scratch type is back at its default.
pub(super) fn warn_of_scratch_in(results: &[Footprint], world: &World, state: &StateTypes) {
    for result in results.iter().filter(|own| !own.is_built_in()) {
        let types = world.components().iter_registered().map(|(id, _)| id);
        let read = types.filter(|&id| state.is_scratch(id) && result.reads(id));
        for name in read.map(|id| type_name(world, id)).filter(|name| result.takes(name)) {
            world.resource::<Notes>().add(format!(
                "warning: {} reads `{name}` for a result, when it is back at its default; \
                 make it only a metric, or copy it into the state in `Stage::Observe`",
                result.title()
            ));
        }
    }
}
