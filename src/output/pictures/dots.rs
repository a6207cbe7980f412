//! Agents off the grid, as the layers of a scene.

use bevy_ecs::prelude::*;
use glam::DVec2;

use crate::base::Error;
use crate::engine::AgentId;
use crate::scene::{Dot, Marks, Painters, Picked, Role, SceneLayer};

/// The layers of agents whose places and headings `locate` gives.
pub(super) fn dots(
    world: &World,
    agents: Vec<Entity>,
    locate: &dyn Fn(Entity) -> Option<(DVec2, DVec2)>,
    is_scenery: &dyn Fn(Entity) -> bool,
) -> Result<Vec<SceneLayer>, Error> {
    let mark = |mut picked: Picked| {
        picked.sort_by_cached_key(|&(agent, _)| world.get::<AgentId>(agent).copied());
        let dot = |(agent, level)| {
            locate(agent).map(|(place, heading)| Dot { agent, place, heading, level })
        };
        Ok(Marks::Dots(picked.into_iter().filter_map(dot).collect()))
    };
    let mut layers = Painters::layers(world, &mark, is_scenery)?;
    if !Painters::pick_agents_in(world) {
        let all = mark(agents.into_iter().map(|agent| (agent, 0)).collect())?;
        layers.push(SceneLayer::new(Role::Agents, "agents", 'o', all));
    }
    Ok(layers)
}
