//! A model that sums 1, 2, 3 and so on, and keeps its count where a checkpoint has trouble with it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

/// Hoards a count.
#[derive(Deserialize, JsonSchema)]
struct Hoard {
    /// Where.
    place: String,
}

#[derive(Resource, Default, Serialize, Deserialize)]
struct Terms(HashMap<u64, u64>);

#[derive(Resource)]
struct Unregistered(u64);

#[derive(Component, Default)]
struct Unsaved;

impl Terms {
    fn add(&mut self, term: u64) {
        self.0.insert(term, term);
    }
}

fn in_a_local(mut terms: ResMut<Terms>, mut count: Local<u64>) {
    *count += 1;
    terms.add(*count);
}

fn in_the_world(world: &mut World) {
    world.resource_mut::<Unregistered>().0 += 1;
    let count = world.resource::<Unregistered>().0;
    world.resource_mut::<Terms>().add(count);
}

fn in_components(mut terms: ResMut<Terms>, marked: Query<&Unsaved>, mut agents: Agents) {
    terms.add(marked.count() as u64 + 1);
    agents.spawn(Unsaved);
}

fn in_the_map(mut terms: ResMut<Terms>) {
    let count = terms.0.len() as u64;
    terms.add(count + 1);
}

#[derive(Resource)]
struct Rebuilds(u64);

fn scaled_by_rebuilds(mut terms: ResMut<Terms>, rebuilds: Res<Rebuilds>) {
    let count = terms.0.len() as u64;
    terms.add((count + 1) * rebuilds.0);
}

#[derive(Resource, Serialize, Deserialize)]
struct Pair([u8; 2]);

fn readings(mut count: Local<u64>) -> u64 {
    *count += 1;
    *count
}

impl Model for Hoard {
    const NAME: &'static str = "hoard";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(Terms::default()).state::<Terms>().insert(Unregistered(0));
        match self.place.as_str() {
            "local" => plan.add(Stage::Move, in_a_local),
            "world" => plan.add(Stage::Move, in_the_world),
            "component" => plan.scratch::<Unsaved>().add(Stage::Move, in_components),
            "metric" => plan.add(Stage::Move, in_the_map).metric("readings", readings),
            "derived" => plan
                .insert(Rebuilds(0))
                .derived::<Rebuilds, _>(|mut rebuilds: ResMut<Rebuilds>| rebuilds.0 += 1)
                .add(Stage::Move, scaled_by_rebuilds),
            // The variable stands for an edit that leaves the same bytes in another order.
            "pair" => plan.insert(Pair([0; 2])).state::<Pair>().add(
                Stage::Move,
                |mut pair: ResMut<Pair>| {
                    pair.0[usize::from(std::env::var_os("EDITED").is_some())] += 1;
                },
            ),
            _ => plan.add(Stage::Move, in_the_map),
        };
        plan.result("total", |terms: Res<Terms>| terms.0.values().sum::<u64>());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(Registry::default().with::<Hoard>())
}
