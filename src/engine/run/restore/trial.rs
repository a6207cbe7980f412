//! Tries a restore out in worlds of its own, for state that no footprint shows, such as an atomic.

use crate::base::Error;
use crate::engine::{Needs, RunSpec, Simulation, Snapshot};

/// A trial runs at most this many rounds, and fewer if the state is large.
pub(crate) const MOST_ROUNDS: u64 = 256;
const MOST_ROUNDS_TIMES_BYTES: u64 = 1 << 24;

pub(crate) fn is_within_budget(round: u64, bytes: u64) -> bool {
    round <= 1 || (round <= MOST_ROUNDS && round * bytes <= MOST_ROUNDS_TIMES_BYTES)
}

impl RunSpec {
    /// A reason to think that a snapshot, whose result had some hash, is not enough to go on from.
    pub fn doubt(
        &self,
        needs: Needs,
        (snapshot, hash_of_result): (&Snapshot, Option<u64>),
        most_rounds: u64,
    ) -> Result<Option<String>, Error> {
        let mut trial = self.build_for(needs, true)?;
        if trial.restore(snapshot).is_err() {
            return Ok(None);
        }
        if !trial.is_at(snapshot)? {
            return Ok(Some("a restore does not give back the state that was saved".to_owned()));
        }
        let result = trial.hash_of_result();
        if hash_of_result.is_some_and(|stored| Some(stored) != result) {
            return Ok(Some("the result depends on more than the registered state".to_owned()));
        }
        // After a restore everything counts as changed, until each system has run once.
        _ = trial.step_with_metrics();
        if let Some(peek) = trial.first_peek() {
            return Ok(Some(peek));
        }
        drop(trial);
        Ok(self.doubt_early_rounds(needs, snapshot.round.min(most_rounds), snapshot))
    }

    /// Says so if a few early rounds go another way after a restore. Their states are the size of `like`.
    pub(in crate::engine) fn doubt_early_rounds(
        &self,
        needs: Needs,
        most_rounds: u64,
        like: &Snapshot,
    ) -> Option<String> {
        let fits = |&rounds: &u64| is_within_budget(2 * rounds, like.bytes() as u64);
        let rounds = (1..=most_rounds).rev().find(fits).unwrap_or(1);
        let run_on = |simulation: &mut Simulation| {
            (0..rounds).try_for_each(|_| simulation.step())?;
            Ok::<_, Error>((simulation.snapshot()?, simulation.hash_of_result()))
        };
        let is_same = || {
            let mut simulation = self.build(needs)?;
            let (middle, _) = run_on(&mut simulation)?;
            let (end, result) = run_on(&mut simulation)?;
            simulation.clear();
            simulation = self.build_for(needs, true)?;
            simulation.restore(&middle)?;
            let (again, result_again) = run_on(&mut simulation)?;
            Ok::<_, Error>(simulation.are_alike(&again, &end) && result_again == result)
        };
        let is_other = is_same().is_ok_and(|is_same| !is_same);
        is_other.then(|| "a round depends on more than the registered state".to_owned())
    }
}
