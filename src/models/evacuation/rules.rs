//! One step of everyone. Clashes and moves are the grid's own systems.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::{Floor, Person};
use crate::prelude::*;

/// How many people have left.
#[derive(Resource, Serialize, Deserialize)]
pub(super) struct Escaped(pub u64);

/// The tag of the tally of people through each exit.
pub(super) struct Exits;

/// The weight of a choice that is 0, 1 or 2 steps further out than the best one, and of a
/// cell that is not free.
///
/// Only ratios of weights matter, and exp(−sensitivity × distance) itself would underflow.
#[derive(Resource)]
pub(super) struct Preference([f64; 4]);

impl Preference {
    pub fn new(sensitivity: f64) -> Self {
        let weight = |steps: f64| libm::exp(-sensitivity * steps);
        Self([weight(0.0), weight(1.0), weight(2.0), 0.0])
    }
}

/// Everyone on the way out chooses among staying and the free cells beside them.
pub(super) fn choose_step(
    mut people: InParallel<(&AgentId, &Position, &mut Proposal), With<Person>>,
    (board, floor): (Res<Board>, Res<Floor>),
    (preference, chance): (Res<Preference>, Res<Chance>),
) {
    people.for_each(|(&id, position, mut proposal)| {
        let (here, is_free) = (position.cell(), board.free_beside(position.cell()));
        let Some(own @ 1..) = floor.distance(here) else { return };
        // Which cells are free is as good as random, so there is no branch on any one of them.
        let (mut distances, mut best) = ([u32::MAX; 4], u32::MAX);
        for (way, steps) in distances.iter_mut().enumerate() {
            let known = floor.distance(here + Direction::ALL[way].step()).unwrap_or(u32::MAX);
            *steps = select_unpredictable(is_free[way], known, u32::MAX);
            best = best.min(*steps);
        }
        if best == u32::MAX {
            return;
        }
        let weight = |steps: u32| preference.0[(steps - best.min(own)).min(3) as usize];
        let [north, south, west, east] = distances;
        let weights = [weight(north), weight(south), weight(west), weight(east), weight(own)];
        let choice = chance.of(id, "step").weighted(&weights);
        let step = Proposal::to(here + Direction::ALL[choice % 4].step());
        *proposal = select_unpredictable(choice < 4, step, Proposal::NONE);
    });
}

/// When someone left, and by which exit, counted from 1.
#[derive(Component, Serialize, Deserialize)]
pub(super) struct Left {
    pub round: u64,
    pub exit: usize,
}

/// Marks those who are about to leave, so that they stay agents.
pub(super) fn record_leavers(
    people: Query<(Entity, &Position), With<Person>>,
    (floor, round): (Res<Floor>, Res<Round>),
    mut commands: Commands,
) {
    for (person, position) in &people {
        if let Some(exit) = floor.exit(position.cell()) {
            commands.entity(person).insert(Left { round: round.get(), exit: exit + 1 });
        }
    }
}

/// Those who stepped on an exit in the last round go. They have blocked it in this one.
pub(super) fn leave(
    people: Query<(Entity, &Position, Has<Left>), With<Person>>,
    floor: Res<Floor>,
    (mut escaped, mut exits): (ResMut<Escaped>, ResMut<Tally<Exits>>),
    mut commands: Commands,
) {
    for (person, position, is_kept) in &people {
        if let Some(exit) = floor.exit(position.cell()) {
            match is_kept {
                true => _ = commands.entity(person).remove::<(Position, Proposal, Person)>(),
                false => commands.entity(person).despawn(),
            }
            exits.add(exit);
            escaped.0 += 1;
        }
    }
}

/// The run is over once only the trapped are left.
pub(super) fn all_out(people: Query<&Position, With<Person>>, floor: Res<Floor>) -> bool {
    people.iter().all(|position| floor.distance(position.cell()).is_none())
}
