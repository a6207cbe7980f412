//! Runs a round from a state, once for each outcome of its draws and choices, and finds where each ends.

use std::ops::Range;

use super::world::KeyedWorld;
use crate::base::{Error, Fingerprint, KeyTable};
use crate::engine::{Limits, Simulation};

/// How many bytes of one state's outcomes are kept between checks of the limits.
const CHECK_EVERY: u64 = 1 << 20;

/// About what is kept of an outcome, beside its key.
const OUTCOME_BYTES: usize = 56;

struct Successor {
    key: Range<usize>,
    hash: Fingerprint,
    /// The state's number, if `look_up` found it.
    state: Option<u32>,
}

/// The state that each of some outcomes ends in.
#[derive(Default)]
pub(super) struct Successors {
    keys: Vec<u8>,
    all: Vec<Successor>,
    /// The bytes that the caller has kept of the outcomes.
    more_bytes: usize,
}

impl Successors {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    #[inline]
    pub fn bytes(&self) -> u64 {
        (self.keys.len() + OUTCOME_BYTES * self.all.len() + self.more_bytes) as u64
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.all.clear();
    }

    /// Hashes the last key, and prefetches its slot in `states`.
    #[inline(always)]
    fn hash_the_last(&mut self, states: &KeyTable) {
        if let Some(Successor { key, hash, .. }) = self.all.last_mut() {
            *hash = Fingerprint::of(&self.keys[key.clone()]);
            states.prefetch(*hash);
        }
    }

    /// Runs each outcome of the round after a state. `follow` takes what it needs of one, moves chance on,
    /// and says whether more follow and how many more bytes it has kept. `shares` is how many lists like
    /// this are being filled. Returns false on an interrupt.
    #[inline]
    pub fn of_a_round(
        &mut self,
        world: &mut KeyedWorld,
        (states, state, round): (&KeyTable, u32, u64),
        (limits, shares): (Limits, u64),
        mut follow: impl FnMut(&mut Simulation) -> Result<(bool, usize), Error>,
    ) -> Result<bool, Error> {
        let (mut checked, mut outcomes, from) = (self.bytes(), 0, states.key(state));
        world.vet(from, round)?;
        loop {
            world.load(from, round)?;
            world.simulation.step()?;
            let start = self.keys.len();
            world.write_key(&mut self.keys)?;
            self.all.push(Successor {
                key: start..self.keys.len(),
                hash: Fingerprint::default(),
                state: None,
            });
            let (has_more, bytes) = follow(&mut world.simulation)?;
            // Bytes that have only just been written are slow to read as words, so this comes late.
            self.hash_the_last(states);
            self.more_bytes += bytes;
            outcomes += 1;
            if outcomes > limits.max_states || self.bytes() >= checked + CHECK_EVERY {
                checked = self.bytes();
                limits.admit(outcomes, checked * shares)?;
            }
            if !has_more || limits.is_interrupted() {
                if has_more {
                    // The world's next round must not go on from this one's draws.
                    world.simulation.enumerate_chance(None);
                }
                return Ok(!has_more);
            }
        }
    }

    /// Looks up the successors that `states` has already, for a thread that cannot add to it.
    #[inline]
    pub fn look_up(&mut self, states: &KeyTable) {
        for Successor { key, hash, state } in &mut self.all {
            *state = states.find(&self.keys[key.clone()], *hash);
        }
    }

    /// The number of a successor's state, which is added to `states` if it is new.
    #[inline(always)]
    pub fn number(&self, place: usize, states: &mut KeyTable) -> u32 {
        let Successor { ref key, hash, state } = self.all[place];
        match state {
            Some(known) => known,
            None => states.number(&self.keys[key.clone()], hash),
        }
    }
}
