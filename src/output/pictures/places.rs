//! Where agents are in a picture, as shares of its width and its height.

use bevy_ecs::prelude::*;
use glam::DVec2;

use super::hexagons;
use super::raster::Viewport;
use crate::engine::AgentId;
use crate::grid::Position;
use crate::scene::{Marks, Scene};

/// A click counts for an agent within this share of the picture, or on the agent's cell.
const REACH: f64 = 0.03;

/// Visits each agent that is on the board or drawn.
pub(crate) fn each_place(
    world: &World,
    scene: &Scene,
    viewport: Viewport,
    mut visit: impl FnMut(AgentId, DVec2),
) {
    if let Some(canvas) = scene.canvas {
        for layer in &scene.layers {
            let Marks::Dots(dots) = &layer.marks else { continue };
            let known = dots.iter().filter_map(|dot| Some((*world.get(dot.agent)?, dot.place)));
            for (id, place) in known {
                visit(id, place / canvas.size);
            }
        }
    } else if let Some(mut all) = world.try_query::<(&AgentId, &Position)>() {
        let Viewport { pixels, shift, is_of_hexagons } = viewport;
        for (&id, position) in all.iter(world) {
            let pixel = ((position.cell() >> shift) - pixels.min).as_dvec2();
            match is_of_hexagons {
                true => visit(id, hexagons::share_of_the_picture(pixel, pixels)),
                false => visit(id, (pixel + 0.5) / pixels.size.as_dvec2()),
            }
        }
    }
}

/// The agent nearest to a click. Where several are as near, it is the one that follows `last` by id.
pub(crate) fn agent_at(
    world: &World,
    scene: &Scene,
    viewport: Viewport,
    click: DVec2,
    last: Option<AgentId>,
) -> Option<AgentId> {
    let size = viewport.pixels.size.as_dvec2();
    let reach = (REACH * size.max_element()).max(0.5);
    let mut nearest: Option<(f64, bool, AgentId)> = None;
    each_place(world, scene, viewport, |id, place| {
        let way = (place - click) * size;
        let rank = (way.length(), Some(id) <= last, id);
        if way.abs().max_element() <= reach && nearest.is_none_or(|best| rank < best) {
            nearest = Some(rank);
        }
    });
    nearest.map(|(.., id)| id)
}
