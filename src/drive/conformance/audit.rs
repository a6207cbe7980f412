//! Tests whether a round depends on nothing but the registered state and chance.
//!
//! Some runs are played and recorded. Their rounds are then restored and run again in another
//! world, from the last to the first, where anything that a system remembers will be out of step.

use crate::base::Error;
use crate::drive::Control;
use crate::engine::{Fields, Needs, Simulation, Snapshot};
use crate::scenario::Scenario;

/// The memory allowed for the recorded rounds.
const MOST_BYTES: usize = 1 << 26;

const HELP: &str = "keep what a system remembers in registered state, not in a `Local`, a captured \
                    variable or a change filter, and do not let the order of a query or a `HashMap` matter";

/// How much to test.
#[derive(Clone, Copy)]
pub(crate) struct Audit {
    pub runs: u64,
    /// In all the runs together.
    pub rounds: usize,
    /// Whether to restore each round into a new world too, go on for a few rounds from it, read
    /// the result in every round, and demand the same bytes even of a `HashMap`.
    pub is_thorough: bool,
}

/// What came of one round.
pub(crate) struct Observed {
    /// Of the state after each system.
    digests: Vec<u64>,
    after: Snapshot,
    result: Fields,
}

struct Recorded {
    replicate: u64,
    before: Snapshot,
    round: Observed,
}

impl Observed {
    pub fn next_round(simulation: &mut Simulation, reads_result: bool) -> Result<Self, Error> {
        let (digests, after) = (simulation.step_with_digests()?, simulation.snapshot()?);
        let is_due = reads_result || simulation.is_finished();
        Ok(Self {
            digests,
            after,
            result: if is_due { simulation.result()? } else { Fields::new() },
        })
    }

    /// Says where two runs of a round first differ, if they do.
    pub fn difference(&self, other: &Self, simulation: &Simulation) -> Option<String> {
        let mut pairs = self.digests.iter().zip(&other.digests);
        // The digests leave out tallies, and whether the run has finished.
        let system = match pairs.position(|(one, other)| one != other) {
            Some(place) => simulation.system_title(place)?,
            None if self.after != other.after => "a tally or the finishing condition".to_owned(),
            None => return self.other_result(other),
        };
        Some(format!("{system} does otherwise in round {}", self.after.round))
    }

    fn other_result(&self, other: &Self) -> Option<String> {
        let mut fields = self.result.iter();
        let (name, _) = fields.find(|&(name, value)| other.result.get(name) != Some(value))?;
        Some(format!("the result `{name}` is another after round {}", self.after.round))
    }
}

impl Audit {
    /// Returns an error that names the system at fault, if one is, and whether any system has a
    /// place to keep state in.
    pub fn run(
        self,
        scenario: &Scenario,
        control: &Control,
    ) -> Result<Option<(Error, bool)>, Error> {
        let build = || scenario.spec.build(Needs { identities: Some("the audit"), reuse: false });
        let (recorded, mut suspects) = self.record(scenario, control, &build)?;
        let mut used = build()?;
        for first in (0..recorded.len()).rev().take_while(|_| !control.should_stop()) {
            let is_same_run = |later: &&Recorded| later.replicate == recorded[first].replicate;
            let ahead = recorded[first..].iter().take(if self.is_thorough { 3 } else { 1 });
            let mut fresh = self.is_thorough.then(build).transpose()?;
            for simulation in fresh.iter_mut().chain([&mut used]) {
                simulation.reseed(scenario.spec.seed, recorded[first].replicate);
                simulation.restore(&recorded[first].before)?;
                let mut rounds = ahead.clone().take_while(is_same_run);
                let Some(fault) = rounds.find_map(|then| self.repeat(simulation, &then.round))
                else {
                    continue;
                };
                let has_suspects = !suspects.is_empty();
                suspects.insert(0, format!("the run changes if it is saved and restored: {fault}"));
                return Ok(Some((Error::run(suspects.join("; ")).help(HELP), has_suspects)));
            }
        }
        Ok(None)
    }

    /// The rounds, and each place where the runs may have kept state.
    fn record(
        self,
        scenario: &Scenario,
        control: &Control,
        build: &dyn Fn() -> Result<Simulation, Error>,
    ) -> Result<(Vec<Recorded>, Vec<String>), Error> {
        let (mut recorded, mut suspects, mut bytes) = (Vec::new(), Vec::new(), 0);
        for replicate in (scenario.spec.replicate..).take(self.runs as usize) {
            // Every world has the same set-up, as in exact mode.
            let mut simulation = build()?;
            simulation.reseed(scenario.spec.seed, replicate);
            let mut is_done = false;
            while !is_done
                && !simulation.is_finished()
                && simulation.round() < scenario.settings.rounds
            {
                let before = simulation.snapshot()?;
                bytes += 2 * before.bytes();
                let round = Observed::next_round(&mut simulation, self.is_thorough)?;
                recorded.push(Recorded { replicate, before, round });
                is_done =
                    recorded.len() >= self.rounds || bytes > MOST_BYTES || control.should_stop();
            }
            let found = simulation.possible_hidden_state();
            suspects = if found.len() > suspects.len() { found } else { suspects };
            if is_done {
                break;
            }
        }
        Ok((recorded, suspects))
    }

    /// Runs a recorded round again, and says how it went otherwise.
    fn repeat(self, simulation: &mut Simulation, then: &Observed) -> Option<String> {
        match Observed::next_round(simulation, self.is_thorough) {
            Err(error) => Some(error.message().to_owned()),
            Ok(now) if !self.is_thorough && now.after.is_like(&then.after) => {
                then.other_result(&now)
            }
            Ok(now) => then.difference(&now, simulation),
        }
    }
}
