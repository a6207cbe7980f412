//! Tests whether a round depends on nothing but the registered state and chance.
//!
//! Some runs are played and recorded. Their rounds are then restored and run again in another
//! world, from the last to the first, where anything that a system remembers will be out of step.

use crate::base::Error;
use crate::drive::Control;
use crate::engine::{Fields, Needs, RunSpec, Simulation, Snapshot};
use crate::scenario::Scenario;

/// The memory allowed for the recorded rounds.
const MOST_BYTES: usize = 1 << 26;

const NEEDS: Needs = Needs { identities: Some("the audit"), reuse: false };

const HELP: &str = "keep what a system remembers in registered state, not in a `Local`, a captured \
                    variable or an atomic, even with `stateless`; draw only from `Chance`; have \
                    `derived` rebuild from nothing; and let no order of a `HashMap` or of \
                    `World::query` matter";

/// How much to test.
#[derive(Clone, Copy)]
pub(crate) struct Audit {
    pub runs: u64,
    /// The rounds in all the runs together. If they have fewer, a quick audit goes over those
    /// several times.
    pub rounds: usize,
    /// Whether to restore each round into a new world too, go on for a few rounds from it, read
    /// the result in every round, and demand the same bytes even of a `HashMap`.
    pub is_thorough: bool,
}

/// What came of one round.
pub(crate) struct Observed {
    /// A digest of the state after each system.
    digests: Vec<u64>,
    after: Snapshot,
    result: Fields,
    metrics: Fields,
}

struct Recorded {
    replicate: u64,
    before: Snapshot,
    round: Observed,
}

/// The name of the first of `fields` that `other` lacks, or has with another value.
fn first_other_field<'a>(fields: &'a Fields, other: &Fields) -> Option<&'a String> {
    fields.iter().find(|&(name, value)| other.get(name) != Some(value)).map(|(name, _)| name)
}

impl Observed {
    pub fn next_round(simulation: &mut Simulation, reads_result: bool) -> Result<Self, Error> {
        let (digests, metrics) = simulation.step_with_digests(reads_result)?;
        let after = simulation.snapshot()?;
        let is_due = reads_result || simulation.is_finished();
        Ok(Self {
            digests,
            after,
            metrics,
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

    /// Says so if this round finished the run, and its restored state has not, or has another result.
    /// Exact mode and best play ask both of a state that no round has just left.
    fn other_end(&self, simulation: &mut Simulation) -> Result<Option<String>, Error> {
        if !self.after.finished {
            return Ok(None);
        }
        simulation.restore(&self.after)?;
        if simulation.finishes_by_state_alone() && !simulation.judge()? {
            return Ok(Some("the finishing condition holds no longer".to_owned()));
        }
        let other = first_other_field(&self.result, &simulation.result()?);
        Ok(other.map(|name| format!("the result `{name}` is another")))
    }

    fn other_result(&self, other: &Self) -> Option<String> {
        let kinds =
            [("result", &self.result, &other.result), ("metric", &self.metrics, &other.metrics)];
        kinds.into_iter().find_map(|(kind, fields, other)| {
            let name = first_other_field(fields, other)?;
            Some(format!("the {kind} `{name}` is another after round {}", self.after.round))
        })
    }
}

impl Audit {
    /// Returns the system at fault, if one is.
    pub fn run(self, scenario: &Scenario, control: &Control) -> Result<Option<Error>, Error> {
        let build = || scenario.spec.build(NEEDS);
        let mut used = build()?;
        let (recorded, suspect) = self.record(scenario, control, used.unsaved_shape())?;
        let restore = |simulation: &mut Simulation, then: &Recorded| {
            simulation.reseed(scenario.spec.seed, then.replicate);
            simulation.restore(&then.before)
        };
        let repeats = if self.is_thorough { recorded.len() } else { self.rounds };
        for first in
            (0..recorded.len()).rev().cycle().take(repeats).take_while(|_| !control.should_stop())
        {
            let is_same_run = |later: &&Recorded| later.replicate == recorded[first].replicate;
            let ahead = recorded[first..].iter().take(if self.is_thorough { 3 } else { 1 });
            let mut fresh = self.is_thorough.then(build).transpose()?;
            for simulation in fresh.iter_mut().chain([&mut used]) {
                restore(simulation, &recorded[first])?;
                let mut rounds = ahead.clone().take_while(is_same_run);
                let Some(fault) = rounds.find_map(|then| self.repeat(simulation, &then.round))
                else {
                    continue;
                };
                let suspect = suspect.map_or(String::new(), |suspect| format!("; {suspect}"));
                let problem =
                    format!("the run changes if it is saved and restored: {fault}{suspect}");
                return Ok(Some(Error::run(problem).help(HELP)));
            }
        }
        Ok(None)
    }

    /// The rounds, and a place where the runs may have kept state. Only runs whose set-up has this `shape` count.
    fn record(
        self,
        scenario: &Scenario,
        control: &Control,
        shape: u64,
    ) -> Result<(Vec<Recorded>, Option<String>), Error> {
        let mut recorded = Vec::new();
        let mut suspect = None;
        let mut bytes = 0;
        for replicate in (scenario.spec.replicate..).take(self.runs as usize) {
            let mut simulation = RunSpec { replicate, ..scenario.spec.clone() }.build(NEEDS)?;
            if simulation.unsaved_shape() != shape {
                continue;
            }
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
            suspect = suspect.or(simulation.hidden_state()?);
            if is_done {
                break;
            }
        }
        Ok((recorded, suspect))
    }

    /// Runs a recorded round again, and says how it went otherwise.
    fn repeat(self, simulation: &mut Simulation, then: &Observed) -> Option<String> {
        let difference = match Observed::next_round(simulation, self.is_thorough) {
            Err(error) => Some(error.message().to_owned()),
            Ok(now) if !self.is_thorough && simulation.are_alike(&now.after, &then.after) => {
                then.other_result(&now)
            }
            Ok(now) => then.difference(&now, simulation),
        };
        difference.or_else(|| {
            then.other_end(simulation).unwrap_or_else(|error| Some(error.message().to_owned()))
        })
    }
}
