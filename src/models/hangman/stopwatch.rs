//! Tells a profile which system and round each part of the shared games' work stands for.

use std::time::Instant;

use crate::engine::WorkAhead;

/// Of the histories with fewer words than this, one in so many is timed, and counts for them all.
const SAMPLED: u32 = 32;

#[derive(Clone, Copy)]
pub(super) enum Task {
    Choose,
    Check,
    Prune,
}

#[derive(Default)]
pub(super) struct Stopwatch {
    /// By the number of guesses made, and then by task.
    seconds: Vec<[f64; 3]>,
    histories: u32,
    /// The last lap's end, the number of guesses, and how many histories this one counts for.
    running: Option<(Instant, usize, u32)>,
}

impl Stopwatch {
    pub fn start(&mut self, guesses: usize, words: usize) {
        let weight = if words < SAMPLED as usize { SAMPLED } else { 1 };
        self.histories = self.histories.wrapping_add(1);
        self.seconds.resize(self.seconds.len().max(guesses + 1), [0.0; 3]);
        self.running =
            self.histories.is_multiple_of(weight).then(|| (Instant::now(), guesses, weight));
    }

    #[inline]
    pub fn lap(&mut self, task: Task) {
        if let Some((last, guesses, weight)) = &mut self.running {
            let before = std::mem::replace(last, Instant::now());
            self.seconds[*guesses][task as usize] +=
                (*last - before).as_secs_f64() * f64::from(*weight);
        }
    }

    pub fn total<'a>(all: impl Iterator<Item = &'a Self>) -> WorkAhead {
        let mut weights: Vec<Vec<f64>> = Vec::new();
        for Self { seconds, .. } in all {
            weights.resize(weights.len().max(seconds.len()), vec![0.0; 3]);
            let pairs = weights.iter_mut().flatten().zip(seconds.as_flattened());
            pairs.for_each(|(total, seconds)| *total += seconds);
        }
        WorkAhead { systems: vec!["choose_letter", "check_guess", "prune"], weights }
    }
}
