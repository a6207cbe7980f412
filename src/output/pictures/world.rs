//! The scene of a world, from whichever spaces it has.

use bevy_ecs::prelude::*;
use glam::DVec2;

use crate::base::Error;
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
        (false, Some(points), links) => {
            let (region, agents) = (points.region(), points.agents());
            let locate =
                |agent| world.get::<Point>(agent).map(|point| (point.place(), point.heading()));
            let canvas = Canvas { size: region.size(), is_framed: true, agents: agents.len() };
            dots((world, canvas), agents, (&locate, &|from, to| region.offset(from, to)), links)?
        }
        (false, None, Some(links)) => {
            let agents: Vec<Entity> = links.agents().collect();
            let locate = |agent| Some((links.laid_out(agent)?, DVec2::ZERO));
            let canvas = Canvas { size: DVec2::ONE, is_framed: false, agents: agents.len() };
            dots((world, canvas), agents, (&locate, &|from, to| to - from), Some(links))?
        }
        _ => Scene { canvas: None, layers: layers_of_cells(world)? },
    };
    scene.layers.sort_by_key(|layer| layer.role);
    Painters::colour(world, &mut scene.layers);
    Ok(scene)
}

/// An agent's place and heading, and the short way from one place to another.
type Geometry<'a> =
    (&'a dyn Fn(Entity) -> Option<(DVec2, DVec2)>, &'a dyn Fn(DVec2, DVec2) -> DVec2);

fn dots(
    (world, canvas): (&World, Canvas),
    agents: Vec<Entity>,
    (locate, offset): Geometry,
    links: Option<&Links>,
) -> Result<Scene, Error> {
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
    if let Some(links) = links {
        let mut ends = Vec::new();
        for ((from, _), (to, _)) in
            links.pairs().filter_map(|[from, to]| locate(from).zip(locate(to)))
        {
            // A link across the seam is drawn on both sides of it.
            let way = offset(from, to);
            ends.push([from, from + way]);
            ends.extend((way != to - from).then_some([to - way, to]));
        }
        let lines = Marks::Lines { ends, are_arrows: links.is_directed() };
        layers.push(SceneLayer::new(Role::Links, "links", '-', lines));
    }
    Ok(Scene { canvas: Some(canvas), layers })
}
