//! Runs a round from a state, once for each outcome of its draws.

use super::NEEDS;
use super::expansion::{Expansion, Keying, Reward, Step};
use super::graph::Graph;
use crate::base::{DoubleDouble, Error};
use crate::drive::worlds::Worlds;
use crate::engine::{Limits, RunSpec, Simulation};

/// Bytes of one state's outcomes between looks at the limits.
const CHECK_EVERY: u64 = 1 << 20;

/// The worlds that rounds are run in.
pub(super) struct Expander<'a> {
    pub spec: &'a RunSpec,
    pub worlds: Worlds,
    pub keying: Keying,
    pub limits: Limits<'a>,
}

impl Expander<'_> {
    pub fn with_world<T>(
        &self,
        work: impl FnOnce(&mut Simulation) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut simulation = self.worlds.take().map_or_else(|| self.spec.build(NEEDS), Ok)?;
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
            simulation.enumerate_chance(true);
            if self.keying.by_round {
                simulation.assume_rules_read_the_round();
            }
            for &state in states {
                let (first, mut checked) = (found.steps.len(), found.bytes());
                loop {
                    simulation.load_state(self.keying.state(graph.key(state)), round)?;
                    let (likelihood, has_more) = simulation.step_next_outcome()?;
                    let start = found.keys.len();
                    self.keying.write(simulation, &mut found.keys)?;
                    let hash = Graph::hash(&found.keys[start..]);
                    found.steps.push(Step { key: start..found.keys.len(), hash, likelihood });
                    simulation.drain_tallies(|tally, bin, count| {
                        let amount = likelihood.probability * DoubleDouble::from(count as f64);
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
