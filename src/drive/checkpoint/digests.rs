//! Digests of a run's early rounds, by which `resume` notices an edit inside a system.
//!
//! They are taken as the run passes rounds 0, 1, 2, 4 and so on, so they cost it no extra round.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Checkpoint, interrupted};
use crate::base::Error;
use crate::drive::{Control, same_rules};
use crate::engine::{Needs, Snapshot};
use crate::scenario::Scenario;

/// `resume` runs at most this many rounds again, and fewer if the state is large.
const MOST_ROUNDS: u64 = 256;
const MOST_ROUNDS_TIMES_BYTES: u64 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Digest {
    round: u64,
    bytes: u64,
    /// Of how often each byte occurs, which the order of a hash map's entries does not change.
    hash: u64,
    hash_in_order: u64,
}

fn is_within_budget(round: u64, bytes: u64) -> bool {
    round <= 1 || (round <= MOST_ROUNDS && round * bytes <= MOST_ROUNDS_TIMES_BYTES)
}

impl Digest {
    pub fn of(snapshot: &Snapshot) -> Self {
        let counts = snapshot.byte_counts();
        let hash = xxh3_64(bytemuck::cast_slice(&counts));
        Self {
            round: snapshot.round,
            bytes: counts.iter().sum(),
            hash,
            hash_in_order: snapshot.hash_of_state(),
        }
    }

    /// Whether one is due after `round`, if this is the latest.
    #[inline]
    pub fn is_followed_at(self, round: u64) -> bool {
        round > self.round && round.is_power_of_two() && is_within_budget(round, self.bytes)
    }
}

/// Whether the state holds a hash map or the like, whose entries come in another order each time
/// that it is made. Two entries pass unnoticed once in 2²⁴ times.
fn has_no_fixed_order(
    snapshot: &Snapshot,
    scenario: &Scenario,
    needs: Needs,
) -> Result<bool, Error> {
    let mut simulation = scenario.spec.build(needs)?;
    for _ in 0..24 {
        simulation.restore(snapshot)?;
        if simulation.snapshot()? != *snapshot {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Checkpoint {
    /// Refuses rules that do not lead from set-up to the states that the run went through. They
    /// run in a world of their own, so they leave nothing behind in the one that goes on.
    pub(super) fn replay_start(
        &self,
        scenario: &Scenario,
        needs: Needs,
        control: &Control,
    ) -> Result<(), Error> {
        let mut digests = self.about.digests.clone();
        let Some(latest) = digests.last() else { return Ok(()) };
        if is_within_budget(self.snapshot.round, latest.bytes) {
            digests.push(Digest::of(&self.snapshot));
        }
        let mut simulation = scenario.spec.build(needs)?;
        same_rules::compare("the checkpoint", &self.about.rules, &simulation.describe_rules())?;
        for digest in digests {
            while simulation.round() < digest.round.min(MOST_ROUNDS) && !simulation.is_finished() {
                if control.should_stop() {
                    return Err(interrupted());
                }
                simulation.step()?;
            }
            let snapshot = simulation.snapshot()?;
            let now = Digest::of(&snapshot);
            let is_reordered = Digest { hash_in_order: digest.hash_in_order, ..now } == digest;
            if now != digest && !(is_reordered && has_no_fixed_order(&snapshot, scenario, needs)?) {
                let reason = format!("they now give another state at round {}", digest.round);
                return Err(same_rules::edited("the checkpoint", &reason));
            }
        }
        Ok(())
    }
}
