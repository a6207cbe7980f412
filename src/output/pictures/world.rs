//! The scene of a world, from its grid, or else its space or its network.

use bevy_ecs::prelude::*;
use glam::DVec2;

use super::palette::Legend;
use crate::base::{Error, Notes};
use crate::engine::AgentId;
use crate::grid::{Board, layers_of_cells};
use crate::network::Links;
use crate::scene::{Canvas, Dot, Marks, Painters, Picked, Role, Scene, SceneLayer};
use crate::space::{Point, Points};

pub(crate) fn has_scene(world: &World) -> bool {
    world.contains_resource::<Board>() || Painters::are_in(world) || !is_all_cells(world)
}

/// Whether its scene has no dots.
pub(crate) fn is_all_cells(world: &World) -> bool {
    world.contains_resource::<Board>()
        || (Points::of(world).is_none() && Links::of(world).is_none())
}

pub(crate) fn scene_of(world: &World) -> Result<Scene, Error> {
    let mut scene = match (world.contains_resource::<Board>(), Points::of(world), Links::of(world))
    {
        (false, Some(points), _) => {
            let locate =
                |agent| world.get::<Point>(agent).map(|point| (point.place(), point.heading()));
            let canvas =
                Canvas { size: points.region().size(), is_framed: true, agents: points.count() };
            Scene { canvas: Some(canvas), layers: dots(world, points.agents(), &locate)? }
        }
        (false, None, Some(links)) => {
            let locate = |agent| Some((links.laid_out(agent)?, DVec2::ZERO));
            let mut layers = dots(world, links.agents().collect(), &locate)?;
            let ends = links
                .pairs()
                .filter_map(|[from, to]| Some([links.laid_out(from)?, links.laid_out(to)?]));
            let lines = Marks::Lines { ends: ends.collect(), are_arrows: links.is_directed() };
            layers.push(SceneLayer::new(Role::Links, "links", '-', lines));
            Scene {
                canvas: Some(Canvas { size: DVec2::ONE, is_framed: false, agents: links.count() }),
                layers,
            }
        }
        _ => Scene { canvas: None, layers: layers_of_cells(world)? },
    };
    scene.layers.sort_by_key(|layer| layer.role);
    Painters::colour(world, &mut scene.layers);
    if Legend::of(&scene).repeats_an_ink() {
        world
            .resource::<Notes>()
            .add("warning: a picture has more layers than colours, so some look alike");
    }
    Ok(scene)
}

/// The layers of agents whose places and headings `locate` gives.
fn dots(
    world: &World,
    agents: Vec<Entity>,
    locate: &dyn Fn(Entity) -> Option<(DVec2, DVec2)>,
) -> Result<Vec<SceneLayer>, Error> {
    let mark = |mut picked: Picked| {
        picked.sort_by_cached_key(|&(agent, _)| world.get::<AgentId>(agent).copied());
        let dot =
            |(agent, level)| locate(agent).map(|(place, heading)| Dot { place, heading, level });
        Ok(Marks::Dots(picked.into_iter().filter_map(dot).collect()))
    };
    let mut layers = Painters::layers(world, &mark)?;
    if !Painters::pick_agents_in(world) {
        let all = mark(agents.into_iter().map(|agent| (agent, 0)).collect())?;
        layers.push(SceneLayer::new(Role::Agents, "agents", 'o', all));
    }
    Ok(layers)
}
