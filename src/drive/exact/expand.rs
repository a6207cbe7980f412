//! Runs a round from a state, once for each outcome of its draws.

use rayon::prelude::*;

use super::expansion::{Expansion, Reward, Step, Successor};
use super::graph::{Graph, Kind};
use super::starts;
use super::world::{KeyedWorld, Keys};
use crate::base::{DoubleDouble, Error, Fingerprint};
use crate::drive::Control;
use crate::drive::worlds::Worlds;
use crate::engine::{Kept, Limits, RunSpec};

/// Bytes of one state's outcomes between looks at the limits.
const CHECK_EVERY: u64 = 1 << 20;

/// States to a thread's share of an expansion, and shares that are held before they are merged.
pub(super) const SHARE: usize = 64;
pub(super) const WAVE: usize = 32;

/// The worlds that rounds are run in.
pub(super) struct Expander<'a> {
    pub spec: &'a RunSpec,
    pub limits: Limits<'a>,
    worlds: Worlds<KeyedWorld>,
    keys: Keys,
}

impl<'a> Expander<'a> {
    /// With a graph of the states that set-up leads to. `tries_options` is for best play.
    pub fn new(
        spec: &'a RunSpec,
        (mut first, keys): (KeyedWorld, Keys),
        limits: Limits<'a>,
        tries_options: Option<Kept>,
    ) -> Result<(Self, Graph), Error> {
        let graph = match first.simulation.start.has_drawn {
            true => starts::every(spec, keys, limits, tries_options)?,
            false => starts::only(&mut first)?,
        };
        Ok((Self { spec, limits, worlds: Worlds::of(first), keys }, graph))
    }

    pub fn with_world<T>(
        &self,
        work: impl FnOnce(&mut KeyedWorld) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut world =
            self.worlds.take().map_or_else(|| KeyedWorld::build(self.spec, self.keys), Ok)?;
        let output = work(&mut world);
        let output = world.check_keys().and(output)?;
        world.simulation.refuse_hidden_state()?;
        self.worlds.give_back(world);
        Ok(output)
    }

    /// Adds to the graph where those of `states` lead that are not expanded yet, and says whether
    /// there were any. They are reached after `round`.
    pub fn expand_all(
        &self,
        graph: &mut Graph,
        states: &[(u32, DoubleDouble)],
        round: u64,
        control: &Control,
    ) -> Result<bool, Error> {
        let states = states.iter().map(|&(state, _)| state);
        let fresh: Vec<u32> =
            states.filter(|&state| graph.kinds[state as usize] == Kind::Unexpanded).collect();
        for wave in fresh.chunks(SHARE * WAVE).take_while(|_| !self.limits.is_interrupted()) {
            let shares = wave.len().div_ceil(SHARE) as u64;
            let found: Vec<_> = wave
                .par_chunks(SHARE)
                .map(|states| self.expand(graph, states, round, shares))
                .collect();
            for (states, found) in wave.chunks(SHARE).zip(found) {
                graph.absorb(states, &found?);
            }
            self.limits.admit(graph.len() as u64, graph.bytes())?;
            control.set_done(graph.len() as u64);
        }
        Ok(!fresh.is_empty())
    }

    /// Expands states that are reached after `round`. The answer is cut short by an interrupt.
    pub fn expand(
        &self,
        graph: &Graph,
        states: &[u32],
        round: u64,
        share: u64,
    ) -> Result<Expansion, Error> {
        self.with_world(|world| {
            let mut found = Expansion::default();
            found.steps.reserve(8 * states.len());
            world.simulation.drain_tallies(|_, _, _| ());
            world.simulation.enumerate_chance(Some(self.limits.max_states));
            for &state in states {
                let (first, mut checked) = (found.steps.len(), found.bytes());
                loop {
                    world.load(graph.states.key(state), round)?;
                    let (likelihood, has_more) = world.simulation.step_next_outcome()?;
                    let start = found.keys.len();
                    world.write_key(&mut found.keys)?;
                    let (key, hash) =
                        (start..found.keys.len(), Fingerprint::of(&found.keys[start..]));
                    found.steps.push(Step { to: Successor::New { key, hash }, likelihood });
                    world.simulation.drain_tallies(|tally, bin, count| {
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
                        // The world's next share must not go on from this state's draws.
                        world.simulation.enumerate_chance(None);
                        return Ok(found);
                    }
                }
                found.ends.push((found.steps.len(), found.rewards.len()));
            }
            // In a loop of their own, the look-ups wait for memory together.
            for Step { to, .. } in &mut found.steps {
                if let Successor::New { key, hash } = to
                    && let Some(state) = graph.states.find(&found.keys[key.clone()], *hash)
                {
                    *to = Successor::Known(state);
                }
            }
            Ok(found)
        })
    }
}
