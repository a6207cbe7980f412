//! A share of a sweep's runs, for one of several processes.

use std::fmt;
use std::str::FromStr;

use super::Run;
use super::manifest::Manifest;

const MOST_SHARDS: u64 = 1_000_000;

/// Runs are dealt out by their point and replicate alone, so more samples move none of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    /// From 1.
    pub number: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    pub fn new(number: u64, count: u64) -> Result<Self, String> {
        match count <= MOST_SHARDS && (1..=count).contains(&number) {
            true => Ok(Self { number, count }),
            false => Err(format!("in K/N, K counts from 1 to N, and N is at most {MOST_SHARDS}")),
        }
    }

    /// Which of `count` shards has a run.
    pub(super) fn of(run: Run, count: u64) -> Self {
        Self { number: (run.point + run.replicate) % count + 1, count }
    }

    pub(super) fn has(self, run: Run) -> bool {
        Self::of(run, self.count) == self
    }

    fn first_replicate(self, point: u64) -> u64 {
        (self.number - 1 + self.count - point % self.count) % self.count
    }

    /// Its runs in order.
    pub(super) fn runs(self, manifest: &Manifest) -> impl Iterator<Item = Run> {
        (0..manifest.design.points()).flat_map(move |point| {
            let replicates =
                (self.first_replicate(point)..manifest.samples).step_by(self.count as usize);
            replicates.map(move |replicate| Run { point, replicate })
        })
    }

    pub(super) fn count_runs(self, manifest: &Manifest) -> u64 {
        let at = |point| {
            manifest.samples.saturating_sub(self.first_replicate(point)).div_ceil(self.count)
        };
        (0..manifest.design.points()).map(at).sum()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        let parts = parts.and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let (number, count) = parts.ok_or("write K/N, as in 2/8, or `auto`")?;
        Self::new(number, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}
