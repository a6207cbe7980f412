//! Runs a round from a state, once for each outcome of its draws.

use std::ops::Range;

use super::NEEDS;
use super::graph::Graph;
use crate::drive::worlds::Worlds;
use crate::engine::{Likelihood, Limits, Recipe, Simulation, Weight};
use crate::input::Error;

/// Bytes of one state's outcomes between looks at the limits.
const CHECK_EVERY: u64 = 1 << 20;

/// A state as the graph keys it: its bytes, then the round if the rules read that, then whether
/// the run has finished.
#[derive(Clone, Copy)]
pub(super) struct Keying {
    pub by_round: bool,
}

impl Keying {
    #[inline]
    pub fn write(self, simulation: &mut Simulation, key: &mut Vec<u8>) -> Result<(), Error> {
        simulation.save_state(key)?;
        if self.by_round {
            key.extend(simulation.round().to_le_bytes());
        }
        key.push(simulation.is_finished().into());
        Ok(())
    }

    /// The part of a key that a simulation saved.
    #[inline]
    pub fn state(self, key: &[u8]) -> &[u8] {
        &key[..key.len() - 1 - usize::from(self.by_round) * size_of::<u64>()]
    }

    #[inline]
    pub fn is_finished(key: &[u8]) -> bool {
        key.last() == Some(&1)
    }
}

/// Where some states lead, before the graph has merged it.
#[derive(Default)]
pub(super) struct Expansion {
    pub keys: Vec<u8>,
    pub steps: Vec<Step>,
    pub rewards: Vec<Reward>,
    /// For each state, where its steps and its rewards end.
    pub ends: Vec<(usize, usize)>,
}

impl Expansion {
    #[inline]
    pub fn bytes(&self) -> u64 {
        (self.keys.len() + size_of_val(&self.steps[..]) + size_of_val(&self.rewards[..])) as u64
    }
}

pub(super) struct Step {
    pub key: Range<usize>,
    pub hash: u64,
    pub likelihood: Likelihood,
}

/// What one round from a state is expected to add to one bin of a tally.
#[derive(Clone, Copy)]
pub(super) struct Reward {
    pub tally: u32,
    pub bin: u32,
    pub amount: Weight,
}

/// The worlds that rounds are run in.
pub(super) struct Expander<'a> {
    pub recipe: &'a Recipe,
    pub worlds: Worlds,
    pub keying: Keying,
    pub limits: Limits<'a>,
}

impl Expander<'_> {
    pub fn with_world<T>(
        &self,
        work: impl FnOnce(&mut Simulation) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut simulation = self.worlds.take().map_or_else(|| self.recipe.build(NEEDS), Ok)?;
        let output = work(&mut simulation)?;
        // Whatever a system might keep must not build up over more rounds than the audit has seen.
        if simulation.possible_hidden_state().is_empty() {
            self.worlds.give_back(simulation);
        }
        Ok(output)
    }

    /// Expands states that are reached after `round`. The answer is cut short by an interrupt.
    pub fn expand(
        &self,
        graph: &Graph,
        states: &[u32],
        round: u64,
        share: u64,
    ) -> Result<Expansion, Error> {
        self.with_world(|simulation| {
            let mut found = Expansion::default();
            simulation.follow_scripts(true);
            if self.keying.by_round {
                simulation.assume_rules_read_the_round();
            }
            for &state in states {
                let (first, mut checked) = (found.steps.len(), found.bytes());
                loop {
                    simulation.load_state(self.keying.state(graph.key(state)), round)?;
                    let (likelihood, has_more) = simulation.step_by_script()?;
                    let start = found.keys.len();
                    self.keying.write(simulation, &mut found.keys)?;
                    let hash = Graph::hash(&found.keys[start..]);
                    found.steps.push(Step { key: start..found.keys.len(), hash, likelihood });
                    simulation.drain_tallies(|tally, bin, count| {
                        let amount = likelihood.probability * Weight::from(count as f64);
                        found.rewards.push(Reward { tally: tally as u32, bin: bin as u32, amount });
                    });
                    let outcomes = found.steps.len() - first;
                    if found.bytes() >= checked + CHECK_EVERY || !has_more {
                        checked = found.bytes();
                        self.limits.admit(outcomes as u64, checked * share)?;
                    }
                    if !has_more {
                        break;
                    }
                    if self.limits.is_interrupted() {
                        return Ok(found);
                    }
                }
                found.ends.push((found.steps.len(), found.rewards.len()));
            }
            Ok(found)
        })
    }
}
