//! Plays replicates from remembered transitions, and runs systems only for a round that is new.
//!
//! It gives up as soon as a round is seen to depend on more than its state and its draws, or when
//! too few rounds recur to repay the learning.

use std::sync::Arc;

use foldhash::HashMap;

use super::transitions::{Counts, Cursor, Transitions};
use crate::base::{Error, has_room_to_double};
use crate::drive::keying::Keying;
use crate::engine::{Fields, Recording, RunKey, Simulation, Tier, flatten};

/// States that start out larger than this hardly ever recur.
const MOST_STATE_BYTES: usize = 1024;

/// The share of all rounds that may be learnt in vain, for a round that is run once to be learnt.
/// Learning a small round costs about four times as much as running it.
const MOST_WASTED: f64 = 0.01;

/// About what a field of a result takes.
const FIELD_BYTES: usize = 256;

/// How much to remember.
#[derive(Clone, Copy)]
pub(in crate::drive) struct Budget {
    /// About how many replicates will be played.
    pub runs: u64,
    pub bytes: usize,
}

/// One round as a world ran it.
#[derive(Default)]
struct RecordedRound {
    recording: Recording,
    counts: Counts,
    key: Vec<u8>,
}

pub(super) struct Memory {
    pub transitions: Transitions,
    keying: Keying,
    set_up_counts: Counts,
    /// By state, and by round if a result reads that.
    results: HashMap<(u32, u64), Arc<Fields>>,
    results_read_the_round: bool,
    bytes_of_results: usize,
    budget: Budget,
    scratch: RecordedRound,
    runs: u64,
    /// How many rounds have been learnt, and how many played in the runs before this one.
    learnt: u64,
    played: u64,
}

impl Memory {
    /// Starts a memory from a used world, which is left as it is after set-up. The inner error says
    /// why there can be no memory.
    pub fn new(
        world: &mut Simulation,
        seed: u64,
        replicate: u64,
        budget: Budget,
    ) -> Result<Result<Self, String>, Error> {
        if let Some(objection) = world.objection_to_remembering() {
            return Ok(Err(objection));
        }
        let mut set_up = Recording::default();
        let mut start = Vec::new();
        let is_reused = world.tier() == Tier::Entities
            && world.record_draws(&mut set_up, |world| world.start_again(seed, replicate))?;
        let objection = if !is_reused {
            "its world cannot be restored"
        } else if set_up.has_gap || !set_up.draws.is_empty() {
            "set-up draws, so runs start from different states"
        } else if world.save_state(&mut start).is_err() || start.len() > MOST_STATE_BYTES {
            "its state is too large"
        } else if !has_room_to_double(budget.bytes as u64) {
            "memory is short"
        } else {
            let keying = Keying { by_round: world.rules_read_the_round() };
            keying.end(world, &mut start);
            let mut set_up_counts = Counts::new();
            world.drain_tallies(|tally, bin, count| set_up_counts.push((tally, bin, count)));
            return Ok(Ok(Self {
                transitions: Transitions::new(&start, *world.world().resource()),
                keying,
                set_up_counts,
                results: HashMap::default(),
                results_read_the_round: world.results_read_the_round(),
                bytes_of_results: 0,
                budget,
                scratch: RecordedRound::default(),
                runs: 0,
                learnt: 0,
                played: 0,
            }));
        };
        Ok(Err(objection.to_owned()))
    }

    fn is_full(&self) -> bool {
        self.transitions.bytes() + self.bytes_of_results > self.budget.bytes
    }

    /// Puts the world in the state that a run has at `cursor`.
    pub fn load(&self, world: &mut Simulation, cursor: Cursor) -> Result<(), Error> {
        let key = self.transitions.states.key(self.transitions.state(cursor));
        world.load_state(self.keying.state(key), cursor.round)
    }

    /// Has the world run the round after `cursor`, and remembers it. Returns false if there is no
    /// room for it. The inner error says why the memory is of no more use.
    pub fn learn(
        &mut self,
        world: &mut Simulation,
        seed: u64,
        replicate: u64,
        cursor: Cursor,
    ) -> Result<bool, String> {
        let played = self.played + cursor.round;
        let runs = self.runs + 1;
        let recalled = played.saturating_sub(self.learnt);
        let wasted = self.learnt.saturating_sub(recalled) as f64;
        if wasted > MOST_WASTED * (played + 1) as f64 / runs as f64 * self.budget.runs as f64 {
            return Err("too few of its states recur".to_owned());
        } else if self.is_full() {
            return Ok(false);
        }
        let loaded = self.load(world, cursor);
        let RecordedRound { recording, counts, key } = &mut self.scratch;
        world.reseed(seed, replicate);
        key.clear();
        counts.clear();
        let ran = loaded.and_then(|()| world.record_draws(recording, Simulation::step));
        world.drain_tallies(|tally, bin, count| counts.push((tally, bin, count)));
        ran.and_then(|()| world.save_state(key)).map_err(|_| "a round fails")?;
        self.keying.end(world, key);
        if let Some(peek) = world.first_peek() {
            return Err(peek);
        } else if recording.has_gap {
            return Err("a round's draws are too many, too fine or made through `me`".to_owned());
        }
        self.learnt += 1;
        let run = RunKey::new(seed, replicate);
        let fits = !world.has_another_board()
            && self.transitions.add(cursor, run, &recording.draws, counts, key).is_some();
        fits.then_some(true)
            .ok_or_else(|| "a round depends on more than its state and its draws".to_owned())
    }

    pub fn add_set_up_counts(&self, tallies: &mut [Vec<u64>]) {
        self.set_up_counts.iter().for_each(|&(tally, bin, count)| tallies[tally][bin] += count);
    }

    /// Counts a run that has ended, of which the last `unlearnt` rounds found no room.
    pub fn end_run(&mut self, rounds: u64, unlearnt: u64) {
        self.runs += 1;
        self.played = self.played.saturating_add(rounds - unlearnt);
        // A run that found no room cost one restore, which counts as one round learnt.
        self.learnt += u64::from(unlearnt > 0);
    }

    /// The result of a run that is at `cursor`.
    pub fn result(&mut self, world: &mut Simulation, cursor: Cursor) -> Result<Arc<Fields>, Error> {
        let round = if self.results_read_the_round { cursor.round } else { 0 };
        let key = (self.transitions.state(cursor), round);
        if let Some(known) = self.results.get(&key) {
            return Ok(known.clone());
        }
        self.load(world, cursor)?;
        let result = Arc::new(world.result()?);
        if !self.is_full() {
            flatten(&result, &mut |_, value| {
                self.bytes_of_results += FIELD_BYTES + value.as_str().map_or(0, str::len);
            });
            self.bytes_of_results += FIELD_BYTES;
            self.results.insert(key, result.clone());
        }
        Ok(result)
    }
}
