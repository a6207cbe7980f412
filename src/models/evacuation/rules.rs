//! One step of everyone. Clashes and moves are the grid's own systems.

use serde::{Deserialize, Serialize};

use super::{Floor, Person};
use crate::prelude::*;

/// How many people have left.
#[derive(Resource, Serialize, Deserialize)]
pub(super) struct Escaped(pub u64);

/// The tag of the tally of people through each exit.
pub(super) struct Exits;

/// The weight of a choice that is 0, 1 or 2 steps further out than the best one.
///
/// Only ratios of weights matter, and exp(−sensitivity × distance) itself would underflow.
#[derive(Resource)]
pub(super) struct Preference([f64; 3]);

impl Preference {
    pub fn new(sensitivity: f64) -> Self {
        Self([0.0, 1.0, 2.0].map(|steps| libm::exp(-sensitivity * steps)))
    }
}

/// Everyone on the way out chooses among staying and the free cells beside them.
pub(super) fn choose_step(
    mut people: Query<(&AgentId, &Position, &mut Proposal), With<Person>>,
    (board, floor): (Res<Board>, Res<Floor>),
    (preference, chance): (Res<Preference>, Res<Chance>),
) {
    for (&id, position, mut proposal) in &mut people {
        let (here, is_free) = (position.cell(), board.free_beside(position.cell()));
        let Some(own @ 1..) = floor.distance(here).filter(|_| is_free != [false; 4]) else {
            continue;
        };
        let cells = Direction::ALL.map(|way| here + way.step());
        let distances = [0, 1, 2, 3].map(|way| floor.distance(cells[way]).filter(|_| is_free[way]));
        let Some(best) = distances.into_iter().flatten().min() else { continue };
        let weight = |steps: u32| preference.0[(steps - best.min(own)) as usize];
        let [north, south, west, east] = distances.map(|steps| steps.map_or(0.0, weight));
        let choice = chance.of(id, "step").weighted(&[north, south, west, east, weight(own)]);
        *proposal = cells.get(choice).map_or(Proposal::NONE, |&cell| Proposal::to(cell));
    }
}

/// Those who stepped on an exit in the last round go. They have blocked it in this one.
pub(super) fn leave(
    people: Query<(Entity, &Position), With<Person>>,
    floor: Res<Floor>,
    (mut escaped, mut exits): (ResMut<Escaped>, ResMut<Tally<Exits>>),
    mut commands: Commands,
) {
    for (person, position) in &people {
        if let Some(exit) = floor.exit(position.cell()) {
            commands.entity(person).despawn();
            exits.add(exit);
            escaped.0 += 1;
        }
    }
}

/// The run is over once only the trapped are left.
pub(super) fn all_out(people: Query<&Position, With<Person>>, floor: Res<Floor>) -> bool {
    people.iter().all(|position| floor.distance(position.cell()).is_none())
}
