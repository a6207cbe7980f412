//! Checks that reusing a world and remembering rounds do not change a replicate's result.
//!
//! The systems' declared access cannot show an atomic in a resource, a static, chance from
//! elsewhere or a wrong `stateless`. So some replicates are also played the plain way: the first few
//! of each world, those that are picked by their numbers, and the last before results are kept.

use std::time::{Duration, Instant};

use super::memory::{Budget, Memory};
use super::transitions::Counts;
use super::{Played, Replicates};
use crate::base::Error;
use crate::drive::Control;
use crate::drive::rounds::play;
use crate::engine::{Fields, Simulation};

/// The first replicates, all of which are played both from memory and in a world.
const ALL_UP_TO: u64 = 128;

/// A run that takes as long as building so many worlds is not worth reusing one for.
const LONG_RUN: u32 = 20;

/// A look for changes outside the world that takes no longer than this can be made often.
const QUICK_LOOK: Duration = Duration::from_millis(1);

/// A few slow looks may be the machine's fault.
const MOST_SLOW_LOOKS: u8 = 16;

/// Whether a remembered replicate is played in a world too. That is about 2√n of the first n, so a
/// fault that is rare enough to pass is within the sample's own error.
#[inline]
pub(super) fn checks_memory(replicate: u64) -> bool {
    replicate < ALL_UP_TO || replicate.trailing_zeros() >= replicate.ilog2().div_ceil(2)
}

/// How far a thread may count on one of the shortcuts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// Each replicate so far has been checked, so the shortcut can be given up with no harm done.
    OnTrial {
        left: u8,
    },
    Relied,
}

impl Trust {
    pub const IN_MEMORY: Self = Self::OnTrial { left: 8 };
    pub const IN_REUSE: Self = Self::OnTrial { left: 2 };

    /// Whether to check a replicate, which `is_picked` by its number or not.
    #[inline]
    pub fn checks(&mut self, is_picked: bool) -> bool {
        match self {
            Self::OnTrial { left: left @ 1.. } => *left -= 1,
            _ if is_picked => {}
            _ => *self = Self::Relied,
        }
        *self != Self::Relied || is_picked
    }
}

fn varies(how: &str) -> Error {
    Error::run(format!("a run depends on more than its seed, since it goes otherwise {how}")).help(
        "draw only from `Chance`, and keep nothing in a static, an atomic or a `Mutex`, nor in a \
         system that `stateless` vouches for. `spinney conform` looks for the system at fault",
    ).spoiling_others()
}

/// All that a run has to show: how it ended, its last metrics and its tallies.
#[derive(PartialEq)]
struct Ending {
    rounds: u64,
    result: Fields,
    metrics: Option<Fields>,
    counts: Counts,
}

impl Replicates {
    /// Plays a replicate in the world and from memory, and compares the two.
    #[cold]
    pub(super) fn play_both_ways(
        &mut self,
        replicate: u64,
        budget: Budget,
        control: &Control,
    ) -> Result<Option<Played>, Error> {
        let earlier = self.take_tallies();
        let played = self.play_in_world(replicate, control, Simulation::step);
        let mut tallies = self.take_tallies();
        if let Ok(Some(played)) = &played
            && self.start_memory(replicate, budget)
        {
            let recalled = self.play_from_memory(replicate, played.rounds, control);
            let is_same = recalled.is_ok_and(|recalled| recalled.as_ref() == Some(played))
                && self.take_tallies() == tallies;
            if !is_same && self.memory.is_some() && !control.should_stop() {
                if self.trust_in_memory == Trust::Relied {
                    return Err(varies("when its rounds are run again"));
                }
                self.forget("a run depends on more than its states and its draws");
            }
            self.take_tallies();
        }
        let counts = tallies.iter_mut().flatten().zip(earlier.iter().flatten());
        counts.for_each(|(count, earlier)| *count += earlier);
        self.tallies = tallies;
        self.has_part_of_a_run = false;
        played
    }

    /// Starts remembering if it can, and says whether there is a memory now.
    fn start_memory(&mut self, replicate: u64, budget: Budget) -> bool {
        if self.memory.is_none() {
            match Memory::new(&mut self.world, self.spec.seed, replicate, budget) {
                Ok(Ok(memory)) => self.memory = Some(memory.into()),
                Ok(Err(objection)) => self.forget(&objection),
                Err(error) => self.forget(error.message()),
            }
        }
        self.memory.is_some()
    }

    /// Refuses the replicates so far if they have left something behind that shows. Call it before
    /// their results are kept, even after an interrupt. It takes about two runs that have ended.
    pub fn refuse_leftovers(&mut self) -> Result<(), Error> {
        self.take_back_the_used_world()?;
        if let Some(replicate) = self.untried.filter(|_| self.trust_in_reuse == Some(Trust::Relied))
        {
            self.fresh = None;
            self.passes_a_trial(replicate, &Control::default())?;
        }
        self.world.refuse_changes_outside()
    }

    /// A later run may undo a change outside the world. So if it costs little, this looks for one as
    /// often as the memory is checked. A world that is not reused gets its look as it is replaced.
    pub(super) fn look_outside(&mut self, replicate: u64) -> Result<(), Error> {
        let is_reused = self.trust_in_reuse.is_some();
        if is_reused && checks_memory(replicate) && self.slow_looks < MOST_SLOW_LOOKS {
            let started = Instant::now();
            self.world.refuse_changes_outside()?;
            let allowed = self.first_run_time.unwrap_or_default().max(QUICK_LOOK);
            self.slow_looks += u8::from(started.elapsed() > allowed);
        }
        Ok(())
    }

    /// Whether the used world must be tried before it is set up as a replicate. For long runs, this
    /// gives up reusing it instead.
    pub(super) fn is_due_a_trial(&mut self, replicate: u64) -> bool {
        // Spinney's tests do this for the built-in models, over random parameters.
        let Some(trust) =
            self.trust_in_reuse.as_mut().filter(|_| !self.spec.model.code.is_built_in())
        else {
            return false;
        };
        let is_due = trust.checks(replicate.is_power_of_two());
        let are_runs_long =
            self.first_run_time.is_some_and(|time| time > LONG_RUN * self.build_time);
        if are_runs_long && *trust != Trust::Relied {
            self.trust_in_reuse = None;
            return false;
        }
        is_due
    }

    /// Plays a replicate in the used world and in a new one, and says whether the used one may be kept.
    pub(super) fn passes_a_trial(
        &mut self,
        replicate: u64,
        control: &Control,
    ) -> Result<bool, Error> {
        let is_relied_on = self.trust_in_reuse == Some(Trust::Relied);
        self.untried = None;
        self.world.refuse_changes_outside()?;
        self.start_anew(replicate)?;
        let in_used = self.ending(control);
        let in_new = self.ending_in_a_new_world(replicate, control)?;
        if in_used == in_new || control.should_stop() {
            return Ok(true);
        } else if in_new != self.ending_in_a_new_world(replicate, control)? {
            return if control.should_stop() { Ok(true) } else { Err(varies("each time")) };
        } else if is_relied_on || self.trust_in_memory == Trust::Relied {
            return Err(varies("in a world that has been used"));
        }
        self.trust_in_reuse = None;
        self.forget("a run leaves something behind in its world");
        Ok(false)
    }

    fn ending_in_a_new_world(
        &mut self,
        replicate: u64,
        control: &Control,
    ) -> Result<Option<Ending>, Error> {
        // The used world is kept, so that whatever builds up in it can still be found.
        let used = self.swap_for_a_new_world(replicate)?;
        let ending = self.ending(control);
        self.world = used;
        Ok(ending)
    }

    /// Plays the world's run, and counts none of it. `None` if that fails.
    fn ending(&mut self, control: &Control) -> Option<Ending> {
        let world = &mut self.world;
        play(world, self.last_round, control, &Default::default(), &mut Vec::new(), |world, _| {
            world.step()
        })
        .ok()?;
        // This also clears the counts behind those notes, which the next run must not inherit.
        world.remark(true);
        let mut counts = Vec::new();
        world.drain_tallies(|tally, bin, count| counts.push((tally, bin, count)));
        let metrics = self.has_read_metrics.then(|| world.read_metrics().ok()).flatten();
        Some(Ending { rounds: world.round(), result: world.result().ok()?, metrics, counts })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn checks_thin_out_but_never_stop() {
        let count =
            |numbers: std::ops::Range<u64>| numbers.filter(|&n| super::checks_memory(n)).count();
        assert_eq!(count(0..128), 128);
        assert!((1500..2500).contains(&count(0..1_000_000)));
        assert!(count(998_000..1_000_000) > 0);
    }
}
