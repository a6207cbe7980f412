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
    mut people: Each<(), With<Person>>,
    floor: Res<Floor>,
    preference: Res<Preference>,
    chance: Res<Chance>,
) {
    people.at_once(|me, ()| {
        let here = me.cell();
        let is_free = me.board().free_beside(me.cell());
        let Some(from_here @ 1..) = floor.distance(here) else { return };
        // Which cells are free is as good as random, so there is no branch on any one of them.
        let mut distances = [u32::MAX; 4];
        let mut best = u32::MAX;
        for (way, steps) in distances.iter_mut().enumerate() {
            let known = floor.distance(here + Direction::ALL[way].step()).unwrap_or(u32::MAX);
            *steps = select_unpredictable(is_free[way], known, u32::MAX);
            best = best.min(*steps);
        }
        if best == u32::MAX {
            return;
        }
        let weight = |steps: u32| preference.0[(steps - best.min(from_here)).min(3) as usize];
        let [north, south, west, east] = distances;
        let weights = [weight(north), weight(south), weight(west), weight(east), weight(from_here)];
        // Stored runs go on with the draws of this stream.
        if let Some(way) = Direction::ALL.get(chance.of(me.id(), "step").weighted(&weights)) {
            me.propose(here + way.step());
        }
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
    mut people: Each<Entity, With<Person>>,
    floor: Res<Floor>,
    round: Res<Round>,
    mut commands: Commands,
) {
    people.by_id(|me, person| {
        if let Some(exit) = floor.exit(me.cell()) {
            commands.entity(person).insert(Left { round: round.get(), exit: exit + 1 });
        }
    });
}

/// Those who stepped on an exit in the last round go. They have blocked it in this one.
pub(super) fn leave(
    mut people: Each<(), With<Person>>,
    floor: Res<Floor>,
    mut escaped: ResMut<Escaped>,
    mut exits: ResMut<Tally<Exits>>,
) {
    people.by_id(|me, ()| {
        if let Some(exit) = floor.exit(me.cell()) {
            me.die();
            exits.add(exit);
            escaped.0 += 1;
        }
    });
}

/// Stands in for `leave` where those who have been marked only go off the board.
pub(super) fn leave_but_stay_an_agent(
    people: Query<(Entity, &Left), With<Person>>,
    mut escaped: ResMut<Escaped>,
    mut exits: ResMut<Tally<Exits>>,
    mut commands: Commands,
) {
    for (person, left) in &people {
        commands.entity(person).remove::<(Position, Proposal, Person)>();
        exits.add(left.exit - 1);
        escaped.0 += 1;
    }
}

/// The run is over once only the trapped are left.
pub(super) fn all_out(people: Query<&Position, With<Person>>, floor: Res<Floor>) -> bool {
    people.iter().all(|position| floor.distance(position.cell()).is_none())
}
