//! Gives a plan its [`Reward`], if it has an aim and a system adds to the reward.

use bevy_ecs::prelude::*;

use crate::base::Error;
use crate::engine::footprints::plan::Footprints;
use crate::engine::report::tally::{Counts, TallyEntry};
use crate::engine::systems::lists::Systems;
use crate::engine::{Mode, Plan, Reward, TallyShape};

/// The fields that a sample, exact mode or a sweep's row has beside the reward.
const RESERVED_FIELDS: [&str; 14] = [
    "distribution",
    "finished",
    "long_run",
    "mean",
    "mean_rounds",
    "never_finishes",
    "rounds",
    "samples",
    "stats",
    "unfinished",
    "unresolved",
    "win_ci95",
    "win_probability",
    "wins",
];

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
            let sum = move |reward: Res<Reward>| shape.net(&reward.0.bins);
            self.result(&name, sum).stateless();
        }
    }
}

pub(in crate::engine) fn name_is_taken(name: &str) -> Error {
    Error::run(format!("a system takes the `Reward`, and its name `{name}` is taken"))
        .help("give `plan.maximise` or `plan.minimise` a new name, which is then the reward's")
}

/// Removes the reward again if no system adds to it, since the aim then names something else.
pub(in crate::engine) fn keep_or_drop_the_reward(
    world: &mut World,
    systems: &mut Systems,
    footprints: &mut Footprints,
    tallies: &mut Vec<TallyEntry>,
) -> Result<(), Error> {
    let reward = world.component_id::<Reward>();
    let is_written = footprints
        .all()
        .any(|system| reward.is_some_and(|id| system.written_types().contains(&id)));
    if is_written {
        let Some((last, others)) = tallies.split_last().filter(|(last, _)| last.shape.is_a_reward)
        else {
            return Err(Error::run("a system takes the `Reward`, which has no name")
                .help("name it with `plan.maximise` or `plan.minimise`"));
        };
        let name = last.shape.name.as_str();
        if RESERVED_FIELDS.contains(&name) || others.iter().any(|other| other.shape.name == name) {
            return Err(name_is_taken(name));
        }
    } else if tallies.pop_if(|last| last.shape.is_a_reward).is_some() {
        world.remove_resource::<Reward>();
        if footprints.results.pop_if(|last| reward.is_some_and(|id| last.names(id))).is_some() {
            systems.results.pop();
        }
    }
    Ok(())
}
