//! Counts that the rules add to but never read.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use serde_json::Value;

use crate::base::Error;
use crate::engine::fail;

/// Counts of how often things happen, such as landings on each square. `Tag` tells tallies apart.
///
/// A counter in the state would keep exact mode from merging equal positions. A tally is outside
/// the state, which is why systems cannot read it. A run reports its counts, sampling their means
/// and exact mode their expected values. Declare it with [`Plan::tally`](crate::Plan::tally).
///
/// ```
/// use spinney::prelude::*;
///
/// struct Sums;
///
/// fn count(throw: Res<models::dice::Throw>, mut sums: ResMut<Tally<Sums>>) {
///     sums.add(throw.sum as usize);
/// }
///
/// let registry = models::builtin().extend("dice", |plan| {
///     plan.tally::<Sums>("sums", 301).add(Stage::Observe, count);
/// });
/// let outcome = spinney::run(&Scenario::open(&registry, "dice", &["rounds=1"])?)?;
/// assert_eq!(outcome.result["sums"][1 + 2 + 3], 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Resource)]
pub struct Tally<Tag: 'static> {
    pub(in crate::engine) counts: Counts,
    pub(in crate::engine) tag: PhantomData<fn() -> Tag>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub bins: Vec<u64>,
    /// The bins that are not zero.
    pub touched: Vec<usize>,
}

impl Counts {
    #[inline]
    pub(super) fn add(&mut self, bin: usize, more: u64) {
        let size = self.bins.len();
        let Some(count) = self.bins.get_mut(bin) else {
            fail(Error::run(format!("it added to bin {bin} of a tally with {size} bins")));
        };
        if *count == 0 && more > 0 {
            self.touched.push(bin);
        }
        *count += more;
    }
}

impl<Tag> Tally<Tag> {
    /// Adds one to a bin, counted from 0. A bin that the tally does not have fails the run.
    #[inline]
    pub fn add(&mut self, bin: usize) {
        self.counts.add(bin, 1);
    }
}

/// How a tally is reported.
#[derive(Clone)]
pub(crate) struct TallyShape {
    pub name: String,
    /// The bins in a row, if they are the cells of a board.
    pub width: Option<usize>,
    /// What the text calls bin 0.
    pub first_label: usize,
    /// Whether its bins are gains and losses, and it is reported as their difference.
    pub is_a_reward: bool,
}

impl TallyShape {
    /// What one count in a bin is worth to best play.
    pub fn worth(&self, bin: usize) -> f64 {
        if self.is_a_reward { [1.0, -1.0][bin] } else { (self.first_label + bin) as f64 }
    }

    /// The gains less the losses, if it is a reward.
    pub fn net(&self, bins: &[u64]) -> Option<i64> {
        self.is_a_reward.then(|| bins[0].wrapping_sub(bins[1]) as i64)
    }

    /// A value for each bin, as a list or a list of rows.
    pub fn field(&self, bins: impl Iterator<Item = impl Into<Value>>) -> Value {
        let bins: Vec<Value> = bins.map(Into::into).collect();
        match self.width {
            Some(width) => bins.chunks(width.max(1)).collect(),
            None => bins.into(),
        }
    }
}

/// A declared tally, whatever its tag.
pub(crate) struct TallyEntry {
    pub shape: TallyShape,
    pub counts: fn(&mut World) -> &mut Counts,
}
