//! The statistics of one field, gathered a value at a time.
//!
//! No crate does it, since the order and the precision of these sums are part of a seed's bytes.

mod bands;

use std::collections::BTreeMap;

use serde::Serialize;

pub(super) use self::bands::{Bands, Series};
use crate::base::DoubleDouble;

/// Quantiles are exact up to this many distinct values. Past it, values lose their last bits.
const MOST_VALUES: usize = 8192;

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// The count, sums and extremes of some values, which give their mean and its interval.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    count: u64,
    /// How many of the values stand for true or false.
    flags: u64,
    sum: DoubleDouble,
    sum_of_squares: DoubleDouble,
    extremes: Option<(f64, f64)>,
}

/// Moments, and quantiles that are exact up to `MOST` distinct values.
#[derive(Clone, Default)]
pub(super) struct Statistics<const MOST: usize = MOST_VALUES> {
    moments: Moments,
    /// How often each value occurs, by its bits in an order that sorts like the values.
    counts: BTreeMap<i64, u64>,
    dropped_bits: u32,
}

/// A field's statistics as the JSON has them. What too few values leave undefined is null.
#[derive(Serialize)]
pub(super) struct Described {
    pub n: u64,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    pub ci95: Option<[f64; 2]>,
    pub min: Option<f64>,
    pub median: Option<f64>,
    pub p95: Option<f64>,
    pub max: Option<f64>,
}

/// A value's bits, signed so that they sort as it does, with the last few cleared.
fn key(value: f64, dropped_bits: u32) -> i64 {
    let size = (value.abs().to_bits() >> dropped_bits << dropped_bits) as i64;
    if value < 0.0 { -size } else { size }
}

fn value(key: i64) -> f64 {
    f64::from_bits(key.unsigned_abs()).copysign(key as f64)
}

impl Moments {
    #[inline]
    pub fn add(&mut self, value: f64) {
        let sum = DoubleDouble::from(value);
        let extremes = Some((value, value));
        self.merge(&Self { count: 1, flags: 0, sum, sum_of_squares: sum * sum, extremes });
    }

    /// Adds true as 1 and false as 0.
    #[inline]
    pub fn add_flag(&mut self, flag: bool) {
        self.add(flag.into());
        self.flags += 1;
    }

    /// Whether the mean is the share of values that were true.
    pub fn is_rate(&self) -> bool {
        self.count > 0 && self.flags == self.count
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.flags += other.flags;
        self.sum += other.sum;
        self.sum_of_squares += other.sum_of_squares;
        let both = self.extremes.into_iter().chain(other.extremes);
        self.extremes = both.reduce(|(min, max), (low, high)| (min.min(low), max.max(high)));
    }

    /// Describes the values, leaving the quantiles as `None`.
    pub fn describe(&self) -> Described {
        let n = self.count as f64;
        let mean = (self.count > 0).then(|| self.sum / n.into());
        let is_constant = self.extremes.is_some_and(|(min, max)| min == max);
        let spread = |mean| {
            if is_constant { 0.0 } else { (self.sum_of_squares - self.sum * mean).get().max(0.0) }
        };
        let sd = mean.filter(|_| self.count > 1).map(|mean| (spread(mean) / (n - 1.0)).sqrt());
        let mean = mean.map(DoubleDouble::get);
        let ci95 = mean.zip(sd).map(|(mean, sd)| {
            if self.is_rate() {
                // Rounding must not leave a rate of 0 or 1 outside its interval.
                let [low, high] = wilson_interval(self.sum.get() as u64, self.count);
                return [low.min(mean), high.max(mean)];
            }
            let half_width = student_t(self.count - 1) * sd / n.sqrt();
            [mean - half_width, mean + half_width]
        });
        Described {
            n: self.count,
            mean,
            sd,
            ci95,
            min: self.extremes.map(|(min, _)| min),
            median: None,
            p95: None,
            max: self.extremes.map(|(_, max)| max),
        }
    }
}

impl<const MOST: usize> Statistics<MOST> {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.moments.add(value);
        *self.counts.entry(key(value, self.dropped_bits)).or_default() += 1;
        self.coarsen(self.dropped_bits);
    }

    /// Adds true as 1 and false as 0.
    pub fn add_flag(&mut self, flag: bool) {
        self.add(flag.into());
        self.moments.flags += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        self.moments.merge(&other.moments);
        self.coarsen(other.dropped_bits);
        other.counts.iter().for_each(|(&bits, count)| {
            *self.counts.entry(key(value(bits), self.dropped_bits)).or_default() += count
        });
        self.coarsen(self.dropped_bits);
    }

    /// Drops at least so many bits, and more until few enough values are left.
    #[inline]
    fn coarsen(&mut self, at_least: u32) {
        while self.dropped_bits < at_least || self.counts.len() > MOST {
            self.dropped_bits = (self.dropped_bits + 1).max(at_least);
            for (bits, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(key(value(bits), self.dropped_bits)).or_default() += count;
            }
        }
    }

    pub fn count(&self) -> u64 {
        self.moments.count
    }

    /// Each value with how often it occurs, in rising order.
    pub fn histogram(&self) -> impl Iterator<Item = (f64, u64)> {
        self.counts.iter().map(|(&key, &count)| (value(key), count))
    }

    /// Interpolates between the two nearest ranks, as NumPy and R do by default.
    fn quantile(&self, share: f64) -> Option<f64> {
        let at = |rank: f64| {
            let mut seen = 0;
            let reached = self.histogram().find(|&(_, count)| {
                seen += count;
                seen as f64 > rank
            });
            reached.zip(self.moments.extremes).map(|((value, _), (min, max))| value.clamp(min, max))
        };
        let rank = self.count().checked_sub(1)? as f64 * share;
        let below = at(rank.floor())?;
        let above = at(rank.ceil())?;
        Some(below + (above - below) * rank.fract())
    }

    /// A quantile for which values that have lost bits are spread evenly over what they may have
    /// been.
    fn smooth_quantile(&self, share: f64) -> Option<f64> {
        let Some((min, max)) = self.moments.extremes.filter(|_| self.dropped_bits > 0) else {
            return self.quantile(share);
        };
        let mut left = (self.count() - 1) as f64 * share + 0.5;
        let (&bits, &count) = self.counts.iter().find(|&(_, &count)| {
            let is_here = left <= count as f64;
            left -= if is_here { 0.0 } else { count as f64 };
            is_here
        })?;
        let near = value(bits);
        let far = value(bits.abs().saturating_add(1 << self.dropped_bits));
        let (low, high) =
            if bits < 0 { (-far, near) } else { (near, if bits == 0 { near } else { far }) };
        let low = low.max(min);
        let high = high.min(max);
        Some(low + (high - low) * left / count as f64)
    }

    pub fn describe(&self) -> Described {
        Described {
            median: self.quantile(0.5),
            p95: self.quantile(0.95),
            ..self.moments.describe()
        }
    }
}

/// The 97.5th percentile of Student's t: from a table, then Fisher's series in 1 / `freedom`.
fn student_t(freedom: u64) -> f64 {
    const FIRST: [f64; 9] = [
        12.706_205, 4.302_653, 3.182_446, 2.776_445, 2.570_582, 2.446_912, 2.364_624, 2.306_004,
        2.262_157,
    ];
    const SERIES: [f64; 5] = [Z, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let series = || SERIES.iter().rev().fold(0.0, |sum, term| sum / freedom as f64 + term);
    FIRST.get(freedom as usize - 1).copied().unwrap_or_else(series)
}

/// Wilson's 95% interval for a rate, which stays sensible near 0 and 1.
pub(super) fn wilson_interval(hits: u64, tries: u64) -> [f64; 2] {
    let hits = hits as f64;
    let tries = tries.max(1) as f64;
    let zz = Z * Z;
    let centre = hits + zz / 2.0;
    let half = Z * (hits * (tries - hits) / tries + zz / 4.0).sqrt();
    [centre - half, centre + half].map(|end| (end / (tries + zz)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = f64>) -> Statistics {
        let mut statistics = Statistics::default();
        values.into_iter().for_each(|value| statistics.add(value));
        statistics
    }

    #[test]
    fn a_small_sample_matches_the_textbook() {
        let described = of([-2.0, 4.0, 4.0, 5.0, 7.0, 9.0]).describe();
        assert_eq!(
            (described.mean, described.median, described.p95),
            (Some(4.5), Some(4.5), Some(8.5))
        );
        assert!((described.sd.unwrap() - 13.9f64.sqrt()).abs() < 1e-12);
        assert!(
            (described.ci95.unwrap()[1] - 4.5 - 2.570_582 * (13.9f64 / 6.0).sqrt()).abs() < 1e-9
        );
        assert_eq!((of([3.0]).describe().sd, of([]).describe().mean), (None, None));
        assert!(
            (student_t(10) - 2.228_139).abs() < 2e-5 && (student_t(30) - 2.042_272).abs() < 2e-6
        );
        assert!((wilson_interval(0, 10)[1] - 0.277_533).abs() < 1e-6);
    }

    #[test]
    fn many_distinct_values_take_bounded_memory_in_any_order() {
        let values = || (0..100_000).map(|step| 1e9 + f64::from(step) / 7.0);
        let whole = of(values());
        let mut parts = of(values().skip(99_000));
        parts.merge(&of(values().take(99_000)));
        assert!(whole.counts.len() <= MOST_VALUES);
        assert_eq!(whole.counts, parts.counts);
        assert!((whole.describe().median.unwrap() - (1e9 + 49_999.5 / 7.0)).abs() < 4.0);
        assert!((whole.describe().sd.unwrap() - 100_000.0 / 7.0 / 12f64.sqrt()).abs() < 0.1);
    }
}
