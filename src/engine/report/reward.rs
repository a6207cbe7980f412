//! A sum that the rules add to, for best play to seek.

use bevy_ecs::prelude::*;

use super::readout::read_fields;
use super::tally::{Counts, TallyEntry, TallyShape};
use crate::base::Error;
use crate::engine::footprints::plan::Footprints;
use crate::engine::run::systems::Systems;
use crate::engine::{Fields, Mode, Plan, Simulation};

/// The fields that a sample, exact mode or a sweep's row has beside the reward.
const OWN_FIELDS: [&str; 14] = [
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

/// What the rounds have earned or cost. Take it as `ResMut<Reward>`, and name it with
/// [`Plan::maximise`] or [`Plan::minimise`].
///
/// Like a [`Tally`](crate::Tally), it is outside the state, so equal positions stay one state. A run
/// reports its sum under that name, and a sample or exact mode its mean. No result or tally may have the
/// same name.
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
            let sum = move |reward: Res<Reward>| shape.net(&reward.0.bins);
            self.result(&name, sum).stateless();
        }
    }
}

fn name_is_taken(name: &str) -> Error {
    Error::run(format!("a system takes the `Reward`, and its name `{name}` is taken"))
        .help("give `plan.maximise` or `plan.minimise` a new name, which is then the reward's")
}

/// Takes that back unless a system adds to it, since the aim then names something else.
pub(in crate::engine) fn settle_the_reward(
    world: &mut World,
    (systems, footprints): (&mut Systems, &mut Footprints),
    tallies: &mut Vec<TallyEntry>,
) -> Result<(), Error> {
    let reward = world.component_id::<Reward>();
    let is_written = footprints
        .all()
        .any(|system| reward.is_some_and(|id| system.written_types().contains(&id)));
    if is_written {
        let Some((last, others)) = tallies.split_last().filter(|(own, _)| own.shape.is_a_reward)
        else {
            return Err(Error::run("a system takes the `Reward`, which has no name")
                .help("name it with `plan.maximise` or `plan.minimise`"));
        };
        let name = last.shape.name.as_str();
        if OWN_FIELDS.contains(&name) || others.iter().any(|other| other.shape.name == name) {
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

impl Simulation {
    /// Runs the results, of which the reward is the last in run mode.
    pub(in crate::engine) fn read_results(&mut self) -> Result<Fields, Error> {
        let (world, readouts, round) =
            (&mut self.world, &mut self.systems.results, self.progress.round);
        let Some(reward) = self.reports.tallies.last().filter(|last| last.shape.is_a_reward) else {
            return read_fields(readouts, world, round);
        };
        let count = readouts.len() - usize::from(self.recipe.spec.mode == Mode::Run);
        let (others, own) = readouts.split_at_mut(count);
        let mut result = read_fields(others, world, round)?;
        if result.contains_key(&reward.shape.name) {
            return Err(name_is_taken(&reward.shape.name));
        }
        result.extend(read_fields(own, world, round)?);
        Ok(result)
    }
}
