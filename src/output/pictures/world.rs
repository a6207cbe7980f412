//! The scene of a world, from its grid, or else its space or its network.

use bevy_ecs::prelude::*;

use super::dots::dots;
use super::network::scene_of_network;
use super::palette::Legend;
use crate::base::{Error, Notes};
use crate::grid::{Board, layers_of_cells};
use crate::network::Links;
use crate::scene::{Canvas, Painters, Role, Scene, SceneLayer};
use crate::space::{Point, Points};

pub(crate) fn has_scene(world: &World) -> bool {
    world.contains_resource::<Board>() || Painters::are_in(world) || !is_all_cells(world)
}

/// Whether a world's scene has no dots.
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
            let layers = dots(world, points.agents(), &locate, &|_| false)?;
            Scene { canvas: Some(canvas), layers, labels: Vec::new() }
        }
        (false, None, Some(links)) => scene_of_network(world, links)?,
        _ => Scene { canvas: None, layers: layers_of_cells(world)?, labels: Vec::new() },
    };
    scene.layers.sort_by_key(|layer| layer.role);
    // A shaded layer has every cell, and would hide the walls.
    let is_shaded_ground = |layer: &SceneLayer| layer.role == Role::Ground && layer.range.is_some();
    if scene.layers.first().is_some_and(|layer| layer.role == Role::Obstacles)
        && let Some(last) = scene.layers.iter().rposition(is_shaded_ground)
    {
        scene.layers[..=last].rotate_left(1);
    }
    Painters::colour(world, &mut scene.layers);
    if Legend::of(&scene).repeats_an_ink() {
        world
            .resource::<Notes>()
            .add("warning: a picture has more layers than colours, so some look alike");
    }
    Ok(scene)
}
