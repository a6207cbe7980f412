//! The states that set-up leads to, which are the first of a chain.

use super::NEEDS;
use super::chain::Chain;
use super::world::{KeyedWorld, Keys};
use crate::base::{DoubleDouble, Error, Fingerprint};
use crate::engine::{Enumerator, Likelihood, Limits, Needs, RunSpec, Simulation};

/// A set-up with an outcome as unlikely as this has too many to be worth counting up to the limit.
const RAREST: f64 = 1e-40;

/// The chain of the states that a world's set-up can lead to. `prepare` says what is to become of choices.
pub(super) fn of(
    spec: &RunSpec,
    world: &mut KeyedWorld,
    keys: Keys,
    limits: Limits,
    prepare: impl FnOnce(&mut Enumerator),
) -> Result<Chain, Error> {
    if world.simulation.start.has_drawn {
        let mut enumerator = Enumerator::default();
        enumerator.most_outcomes = limits.max_states;
        prepare(&mut enumerator);
        return every(spec, keys, limits, enumerator);
    }
    let mut chain = Chain::default();
    add(&mut chain, world, Likelihood { probability: DoubleDouble::ONE, ways: 1 })?;
    Ok(chain)
}

/// Sets a world up once for each outcome of set-up's draws.
fn every(
    spec: &RunSpec,
    keys: Keys,
    limits: Limits,
    enumerator: Enumerator,
) -> Result<Chain, Error> {
    let mut world = set_up_anew(spec, keys, enumerator)?;
    world.simulation.unsaved_in_set_up().map_err(cannot_follow)?;
    let shape = world.simulation.unsaved_shape();
    let mut chain = Chain::default();
    for outcomes in 1.. {
        let enumerator = world.simulation.enumerator()?;
        if enumerator.has_choices() {
            return Err(Error::run("best play cannot follow a choice during set-up")
                .help("ask for it in round 1"));
        }
        let likelihood = enumerator.likelihood();
        let has_more = enumerator.advance();
        if world.simulation.unsaved_shape() != shape {
            let problem = "they decide the board, which resources there are, or which agents have \
                           a component that is not saved";
            let help = "keep what is drawn in the values of registered state";
            return Err(cannot_follow(Error::run(problem).help(help)));
        }
        add(&mut chain, &mut world, likelihood)?;
        let is_hopeless = likelihood.probability.get() < RAREST && outcomes == 1;
        let outcomes = if is_hopeless { u64::MAX } else { outcomes };
        limits.admit(outcomes, chain.bytes()).map_err(cannot_follow)?;
        if !has_more {
            break;
        } else if limits.is_interrupted() {
            return Err(Error::run("interrupted among the draws of set-up").interruption());
        } else if !world.simulation.start_again(spec.seed, spec.replicate)? {
            world = set_up_anew(spec, keys, std::mem::take(world.simulation.enumerator()?))?;
        }
    }
    Ok(chain)
}

fn cannot_follow(error: Error) -> Error {
    error.within("the draws of set-up cannot all be followed")
}

fn set_up_anew(spec: &RunSpec, keys: Keys, enumerator: Enumerator) -> Result<KeyedWorld, Error> {
    let set_up = |simulation: &mut Simulation| {
        simulation.enumerate_with(enumerator);
        simulation.set_up(false)
    };
    KeyedWorld::new(spec.build_then(Needs { reuse: true, ..NEEDS }, set_up)?, keys)
}

/// Adds the state of a world that has just been set up, and what that has put in its tallies.
fn add(chain: &mut Chain, world: &mut KeyedWorld, likelihood: Likelihood) -> Result<(), Error> {
    if chain.starts.is_empty() {
        chain.set_up_tallies = world.simulation.blank_tallies();
    }
    world.simulation.drain_tallies(|tally, bin, count| {
        chain.set_up_tallies[tally][bin] += likelihood.probability * (count as f64).into();
    });
    let mut key = Vec::new();
    world.check_keys()?;
    world.write_key(&mut key)?;
    let state = chain.intern(&key, Fingerprint::of(&key));
    match chain.starts.get_mut(state as usize) {
        None => chain.starts.push(likelihood),
        Some(known) => *known = known.or(likelihood),
    }
    Ok(())
}
