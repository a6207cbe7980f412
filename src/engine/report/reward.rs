//! A sum that the rules add to, for best play to seek.

use bevy_ecs::prelude::*;

use super::tally::{Counts, TallyEntry, TallyShape};
use crate::engine::footprints::plan::Footprints;
use crate::engine::run::systems::Systems;
use crate::engine::{Mode, Plan};

/// What the rounds have earned or cost. Take it as `ResMut<Reward>`, and name it with
/// [`Plan::maximise`] or [`Plan::minimise`].
///
/// Like a [`Tally`](crate::Tally), it is outside the state, so equal positions stay one state. A run
/// reports its sum under that name, and a sample or exact mode its mean.
#[derive(Resource)]
pub struct Reward(Counts);

impl Reward {
    /// Adds to the sum.
    #[inline]
    pub fn add(&mut self, amount: i32) {
        self.0.add(usize::from(amount < 0), amount.unsigned_abs().into());
    }
}

impl Plan {
    /// Adds the reward as the last tally, with a bin for gains and one for losses, if there is an aim.
    pub(in crate::engine) fn offer_a_reward(&mut self) {
        let Some(name) = self.game.aim.as_ref().map(|aim| aim.name.clone()) else { return };
        let shape = TallyShape { name, width: None, first_label: 0, is_a_reward: true };
        self.insert(Reward(Counts { bins: vec![0; 2], touched: Vec::new() }));
        self.bookkeeping(Self::unsaved::<Reward>).tallies.push(TallyEntry {
            shape: shape.clone(),
            counts: |world| &mut world.resource_mut::<Reward>().into_inner().0,
        });
        if self.mode() == Mode::Run {
            let name = shape.name.clone();
            let sum = move |reward: Res<Reward>| shape.field(reward.0.bins.iter().copied());
            self.result(&name, sum).stateless();
        }
    }
}

/// Takes that back unless a system adds to it, since the aim then names something else.
pub(in crate::engine) fn withdraw_an_idle_reward(
    world: &mut World,
    (systems, footprints): (&mut Systems, &mut Footprints),
    tallies: &mut Vec<TallyEntry>,
) {
    let reward = world.component_id::<Reward>();
    let is_written = footprints
        .all()
        .any(|system| reward.is_some_and(|id| system.written_types().contains(&id)));
    if !is_written && tallies.pop_if(|last| last.shape.is_a_reward).is_some() {
        world.remove_resource::<Reward>();
        if footprints.results.pop_if(|last| reward.is_some_and(|id| last.names(id))).is_some() {
            systems.results.pop();
        }
    }
}
