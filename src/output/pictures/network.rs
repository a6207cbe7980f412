//! The scene of a network. Travellers lie around their nodes as the seeds of a sunflower do, so the area
//! of each crowd goes with its number.

use std::collections::BTreeMap;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use glam::{DVec2, dvec2};

use super::dots::dots;
use super::shapes::dot_radius;
use crate::base::Error;
use crate::engine::AgentId;
use crate::network::{Links, Node, Places, Traveller};
use crate::scene::{Canvas, Dot, Marks, Role, Scene, SceneLayer};

/// The part of each side that the nodes take up, if crowds need room around them.
const SPREAD: f64 = 0.72;

/// With more nodes than this, their counts are not written.
const MOST_LABELS: usize = 100;

const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

pub(super) fn scene_of_network(world: &World, links: &Links) -> Result<Scene, Error> {
    let has_places = world.contains_resource::<Places>();
    let place = |node| match has_places {
        true => 0.5 + SPREAD * (links.laid_out(node) - 0.5),
        false => links.laid_out(node),
    };
    let travellers = travellers_by_id(world);
    let canvas =
        Canvas { size: DVec2::ONE, is_framed: false, agents: links.count() + travellers.len() };
    let spacing = 1.25 * dot_radius(DVec2::ONE, canvas.agents);
    let from_its_node = |nth: usize| spacing * (nth as f64 + 2.0).sqrt();

    let nodes = || links.agents().map(|agent| (agent, links.id(agent)));
    let mut places: EntityHashMap<DVec2> = nodes().map(|(agent, id)| (agent, place(id))).collect();
    let mut counts: BTreeMap<AgentId, usize> = nodes().map(|(_, id)| (id, 0)).collect();
    for &(agent, node) in &travellers {
        let count = counts.entry(node).or_default();
        let (sine, cosine) = libm::sincos(GOLDEN_ANGLE * *count as f64);
        places.insert(agent, place(node) + from_its_node(*count) * dvec2(cosine, sine));
        *count += 1;
    }

    let locate = |agent| Some((*places.get(&agent)?, DVec2::ZERO));
    let is_scenery = |agent| has_places && world.get::<Node>(agent).is_some();
    let agents = places.keys().copied().filter(|&agent| !is_scenery(agent)).collect();
    let mut layers = dots(world, agents, &locate, &is_scenery)?;
    let ends = links.pairs().map(|ends| ends.map(place)).collect();
    let lines = Marks::Lines { ends, are_arrows: links.is_directed() };
    layers.push(SceneLayer::new(Role::Links, "links", '-', lines));
    let mut labels = Vec::new();
    if has_places {
        let dot = |(agent, id)| Dot { agent, place: place(id), heading: DVec2::ZERO, level: 0 };
        layers.push(SceneLayer::new(
            Role::Links,
            "places",
            '+',
            Marks::Dots(nodes().map(dot).collect()),
        ));
        let label = |(&node, &count): (&AgentId, &usize)| {
            (place(node) - dvec2(0.0, from_its_node(count) + spacing), count.to_string())
        };
        labels.extend(counts.iter().filter(|_| counts.len() <= MOST_LABELS).map(label));
    }
    Ok(Scene { canvas: Some(canvas), layers, labels })
}

/// Each traveller with its node.
fn travellers_by_id(world: &World) -> Vec<(Entity, AgentId)> {
    let Some(mut all) = world.try_query::<(&AgentId, Entity, &Traveller)>() else {
        return Vec::new();
    };
    let mut all: Vec<_> = all.iter(world).collect();
    all.sort_unstable_by_key(|&(&id, ..)| id);
    all.into_iter().map(|(_, agent, traveller)| (agent, traveller.node())).collect()
}
