//! Digests of a run's early rounds, by which `resume` notices an edit inside a system.
//!
//! They are taken as the run passes rounds 0, 1, 2, 4 and so on, so they cost it no extra round.

use serde::{Deserialize, Serialize};

use super::{Checkpoint, interrupted};
use crate::base::Error;
use crate::drive::{Control, same_rules};
use crate::engine::{MOST_ROUNDS, Needs, Simulation, Snapshot, is_within_budget};
use crate::scenario::Scenario;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Digest {
    round: u64,
    bytes: u64,
    #[serde(rename = "hash_in_order")]
    hash: u64,
}

impl Digest {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            round: snapshot.round,
            bytes: snapshot.bytes() as u64,
            hash: snapshot.hash_of_state(),
        }
    }

    /// Whether another digest is due after `round`, if this is the latest.
    #[inline]
    pub fn is_followed_at(self, round: u64) -> bool {
        round > self.round && round.is_power_of_two() && is_within_budget(round, self.bytes)
    }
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
        let Some(latest) = self.about.digests.last() else { return Ok(()) };
        let mut simulation = scenario.spec.build(needs)?;
        same_rules::compare("the checkpoint", &self.about.rules, &simulation.describe_rules())?;
        let run_to = |simulation: &mut Simulation, round: u64| {
            while simulation.round() < round.min(MOST_ROUNDS) && !simulation.is_finished() {
                if control.should_stop() {
                    return Err(interrupted());
                }
                simulation.step()?;
            }
            simulation.snapshot()
        };
        let edited = |round| {
            let reason = format!("they now give another state at round {round}");
            Err(same_rules::edited("the checkpoint", &reason))
        };
        for digest in &self.about.digests {
            let now = run_to(&mut simulation, digest.round)?;
            let is_same = now.round == digest.round && now.hash_of_state() == digest.hash;
            if !is_same && !simulation.has_no_fixed_order(&now) {
                return edited(digest.round);
            }
        }
        if is_within_budget(self.snapshot.round, latest.bytes) {
            let now = run_to(&mut simulation, self.snapshot.round)?;
            if !simulation.are_alike(&now, &self.snapshot) {
                return edited(self.snapshot.round);
            }
        }
        Ok(())
    }
}
