//! A model that sums 1, 2, 3 and so on, and keeps its count where a checkpoint has trouble with it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

/// The variable stands for an edit that leaves the same bytes in another order.
fn count_in_a_pair(mut pair: ResMut<Pair>) {
    pair.0[usize::from(std::env::var_os("EDITED").is_some())] += 1;
}

/// Nothing is new in round 5, unless the run has just been restored.
fn unless_changed(mut terms: ResMut<Terms>, fixed: Res<Unregistered>, round: Res<Round>) {
    if round.get() != 5 || !fixed.is_changed() {
        terms.add(round.get());
    }
}

#[derive(Resource, Default)]
struct Atomic(AtomicU64);

fn in_an_atomic(mut terms: ResMut<Terms>, count: Res<Atomic>) {
    terms.add(count.0.fetch_add(1, Relaxed) + 1);
}

fn sum_in_an_atomic(sum: Res<Atomic>, round: Res<Round>) {
    sum.0.fetch_add(round.get(), Relaxed);
}

#[derive(Resource, Default, Serialize, Deserialize)]
struct Seen(HashSet<u64>);

fn in_a_set(mut terms: ResMut<Terms>, mut seen: ResMut<Seen>, round: Res<Round>) {
    seen.0.insert(round.get());
    terms.add(seen.0.len() as u64);
}

/// Removes the first agent in round 2, and looks at Bevy's own order from round 7.
fn pair_up_late(all: Query<(Entity, &AgentId)>, round: Res<Round>, mut commands: Commands) {
    if let Some((first, _)) = all.iter().next().filter(|_| round.get() == 2) {
        commands.entity(first).despawn();
    } else if round.get() >= 7 {
        _ = all.iter_combinations::<2>().next();
    }
}

fn readings(mut count: Local<u64>) -> u64 {
    *count += 1;
    *count
}

impl Model for Hoard {
    const NAME: &'static str = "hoard";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(Terms::default()).state::<Terms>().insert(Unregistered(0));
        plan.insert(Atomic::default());
        match self.place.as_str() {
            "local" => plan.add(Stage::Move, in_a_local),
            "world" => plan.add(Stage::Move, in_the_world),
            "component" => plan.scratch::<Unsaved>().add(Stage::Move, in_components),
            "metric" => plan.add(Stage::Move, in_the_map).metric("readings", readings),
            "derived" => plan
                .insert(Rebuilds(0))
                .derived::<Rebuilds, _>(|mut rebuilds: ResMut<Rebuilds>| rebuilds.0 += 1)
                .add(Stage::Move, scaled_by_rebuilds),
            "pair" => plan.insert(Pair([0; 2])).state::<Pair>().add(Stage::Move, count_in_a_pair),
            "pair_and_map" => plan
                .insert(Pair([0; 2]))
                .state::<Pair>()
                .add(Stage::Move, count_in_a_pair)
                .add(Stage::Move, in_the_map),
            "order" => plan
                .setup(|mut agents: Agents| (0..4).for_each(|_| agents.spawn(())))
                .add(Stage::Move, pair_up_late),
            "changed" => plan.add(Stage::Move, unless_changed),
            "atomic" => plan.add(Stage::Move, in_an_atomic),
            "atomic_result" => plan.add(Stage::Move, sum_in_an_atomic),
            "set" => plan.insert(Seen::default()).state::<Seen>().add(Stage::Move, in_a_set),
            _ => plan.add(Stage::Move, in_the_map),
        };
        if self.place == "atomic_result" {
            plan.result("total", |sum: Res<Atomic>| sum.0.load(Relaxed));
        } else {
            plan.result("total", |terms: Res<Terms>| terms.0.values().sum::<u64>());
        }
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(Registry::default().with::<Hoard>())
}
