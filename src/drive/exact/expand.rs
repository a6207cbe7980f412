//! Adds to a chain where its states lead, on all threads.

use std::time::Instant;

use rayon::prelude::*;

use super::chain::{Chain, Kind};
use super::expansion::{Expansion, Reward};
use super::starts;
use super::world::{KeyedWorld, Keys};
use crate::base::{DoubleDouble, Error};
use crate::drive::Control;
use crate::drive::worlds::Worlds;
use crate::engine::{Limits, RunSpec, Simulation};

/// A thread expands `SHARE` states at a time, and `WAVE` such shares are held before they are
/// merged.
const SHARE: usize = 64;
const WAVE: usize = 32;

/// The worlds that rounds are run in.
pub(super) struct Expander<'a> {
    pub spec: &'a RunSpec,
    pub limits: Limits<'a>,
    worlds: Worlds<KeyedWorld>,
    pub keys: Keys,
}

impl<'a> Expander<'a> {
    /// Also returns a chain of the states that set-up leads to.
    pub fn new(
        spec: &'a RunSpec,
        (mut first, keys): (KeyedWorld, Keys),
        limits: Limits<'a>,
    ) -> Result<(Self, Chain), Error> {
        let chain = starts::of(spec, &mut first, keys, limits, |_| ())?;
        Ok((Self { spec, limits, worlds: Worlds::of(first), keys }, chain))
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

    /// Adds to the chain where those of `states` lead that are not expanded yet, and says whether
    /// there were any. They are reached after `round`.
    pub fn expand_all(
        &self,
        chain: &mut Chain,
        states: &[(u32, DoubleDouble)],
        round: u64,
        control: &Control,
    ) -> Result<bool, Error> {
        let states = states.iter().map(|&(state, _)| state);
        let fresh: Vec<u32> =
            states.filter(|&state| chain.kinds[state as usize] == Kind::Unexpanded).collect();
        for wave in fresh.chunks(SHARE * WAVE).take_while(|_| !self.limits.is_interrupted()) {
            let shares = wave.len().div_ceil(SHARE) as u64;
            let started = Instant::now();
            let found: Vec<_> = wave
                .par_chunks(SHARE)
                .map(|states| self.expand(chain, states, round, shares))
                .collect();
            for (states, found) in wave.chunks(SHARE).zip(found) {
                chain.absorb(states, &found?);
            }
            chain.exploring += started.elapsed();
            if chain.edge_count() > i32::MAX as usize {
                return Err(Error::run(
                    "the game's rounds have more than two billion outcomes in all",
                ));
            }
            self.limits.admit(chain.len() as u64, chain.bytes())?;
            control.set_done(chain.len() as u64);
        }
        Ok(!fresh.is_empty())
    }

    /// Expands states that are reached after `round`. The answer is cut short by an interrupt.
    pub fn expand(
        &self,
        chain: &Chain,
        states: &[u32],
        round: u64,
        share: u64,
    ) -> Result<Expansion, Error> {
        self.with_world(|world| {
            let mut found = Expansion::default();
            let Expansion { successors, likelihoods, rewards, ends } = &mut found;
            world.simulation.drain_tallies(|_, _, _| ());
            world.simulation.enumerate_chance(Some(self.limits.max_states));
            for &state in states {
                let follow = |simulation: &mut Simulation| {
                    let enumerator = simulation.enumerator()?;
                    let earlier = rewards.len();
                    let likelihood = enumerator.likelihood();
                    let has_more = enumerator.advance();
                    likelihoods.push(likelihood);
                    simulation.drain_tallies(|tally, bin, count| {
                        let amount = likelihood.probability * DoubleDouble::from(count as f64);
                        rewards.push(Reward { tally: tally as u32, bin: bin as u32, amount });
                    });
                    Ok((has_more, size_of_val(&rewards[earlier..])))
                };
                let from = (&chain.states, state, round);
                if !successors.of_a_round(world, from, (self.limits, share), follow)? {
                    break;
                }
                ends.push((successors.len(), rewards.len()));
            }
            successors.look_up(&chain.states);
            Ok(found)
        })
    }
}
