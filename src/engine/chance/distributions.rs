//! Draws from ranges and from the usual distributions, with `libm` so that platforms agree.

use std::f64::consts::TAU;
use std::ops::{Bound, RangeBounds};

use super::draws::refuse_weights;
use crate::base::Error;
use crate::engine::{Draws, fail};

/// The most trials whose every count exact mode follows.
const MOST_ENUMERATED_TRIALS: u32 = 1 << 16;

#[cold]
fn refuse(request: std::fmt::Arguments) -> ! {
    fail(Error::run(format!("it drew {request}")))
}

/// A distribution over counts, by its likeliest one and the ratio of each probability to the last.
struct CountDistribution<F> {
    mode: u64,
    at_mode: f64,
    /// The probability of `count + 1` over that of `count`.
    ratio: F,
}

impl<F: Fn(f64) -> f64> CountDistribution<F> {
    /// Each count with its probability, outwards from the mode, until those are nothing.
    fn outwards(&self) -> impl Iterator<Item = (u64, f64)> {
        let (mut up, mut down) = ((self.mode, self.at_mode), (self.mode, self.at_mode));
        let next = move || {
            let above = up.1 * (self.ratio)(up.0 as f64);
            let below = if down.0 == 0 { 0.0 } else { down.1 / (self.ratio)(down.0 as f64 - 1.0) };
            let (side, next) = match above >= below {
                true => (&mut up, (1, above)),
                false => (&mut down, (-1, below)),
            };
            *side = (side.0.wrapping_add_signed(next.0), next.1);
            (side.1 >= f64::MIN_POSITIVE).then_some(*side)
        };
        [(self.mode, self.at_mode)].into_iter().chain(std::iter::from_fn(next))
    }

    /// Rounding can leave the probabilities a hair short of 1. A draw past them is made again.
    fn draw(&self, draws: &mut Draws) -> u64 {
        loop {
            let mut rest = draws.uniform();
            let mut counts = self.outwards().skip_while(|&(_, probability)| {
                rest -= probability;
                rest >= 0.0
            });
            if let Some((count, _)) = counts.next() {
                return count;
            }
        }
    }
}

/// Whether a shape is finite, and large enough to divide by.
fn is_positive(shape: f64) -> bool {
    (1e-300..f64::INFINITY).contains(&shape)
}

fn log_factorial(count: f64) -> f64 {
    libm::lgamma(count + 1.0)
}

impl Draws<'_> {
    /// A whole number from a range such as `1..=6` or `-3..3`, each as likely.
    #[inline]
    pub fn range<T: Copy + TryInto<i128> + TryFrom<i128>>(
        &mut self,
        range: impl RangeBounds<T>,
    ) -> T {
        let bound = |bound: Bound<&T>, [included, excluded]: [i128; 2]| match bound {
            Bound::Included(&number) => number.try_into().ok()?.checked_add(included),
            Bound::Excluded(&number) => number.try_into().ok()?.checked_add(excluded),
            Bound::Unbounded => None,
        };
        let ends = bound(range.start_bound(), [0, 1]).zip(bound(range.end_bound(), [1, 0]));
        let drawn = ends.and_then(|(first, end)| {
            let count = usize::try_from(end.checked_sub(first)?).ok().filter(|&count| count > 0)?;
            T::try_from(first + self.below(count) as i128).ok()
        });
        drawn.unwrap_or_else(|| {
            refuse(format_args!("from a range that is empty, endless or too long"))
        })
    }

    /// A number from `low` up to `high`. Exact mode refuses this and the others up to `poisson`.
    #[inline]
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        if !(0.0..f64::INFINITY).contains(&(high - low)) {
            refuse(format_args!("between {low} and {high}"));
        }
        low + (high - low) * self.uniform()
    }

    /// A number from the normal distribution with this mean and standard deviation.
    pub fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        if !(mean.is_finite() && (0.0..f64::INFINITY).contains(&deviation)) {
            refuse(format_args!("with the mean {mean} and the standard deviation {deviation}"));
        }
        // The Box–Muller transform.
        mean + deviation * self.exponential(2.0).sqrt() * libm::cos(TAU * self.fraction())
    }

    /// A number from the exponential distribution with this mean, which is 1 over its rate.
    pub fn exponential(&mut self, mean: f64) -> f64 {
        if !(0.0..f64::INFINITY).contains(&mean) {
            refuse(format_args!("a waiting time with the mean {mean}"));
        }
        mean * libm::log(1.0 - self.uniform()).abs()
    }

    /// A number whose natural logarithm is [`normal`](Self::normal), with this mean and standard
    /// deviation. Those are not the mean and the deviation of the number itself.
    pub fn lognormal(&mut self, mean_of_log: f64, deviation_of_log: f64) -> f64 {
        libm::exp(self.normal(mean_of_log, deviation_of_log))
    }

    /// A number from the gamma distribution, whose mean is its shape times its scale. The scale is 1 over
    /// the rate.
    pub fn gamma(&mut self, shape: f64, scale: f64) -> f64 {
        if !(is_positive(shape) && (0.0..f64::INFINITY).contains(&scale)) {
            refuse(format_args!("from the gamma distribution of shape {shape} and scale {scale}"));
        }
        let (factor, log_of_rest) = self.gamma_in_two_parts(shape);
        scale * factor * libm::exp(log_of_rest)
    }

    /// A number from 0 to 1 from the beta distribution, whose mean is `alpha / (alpha + beta)`.
    pub fn beta(&mut self, alpha: f64, beta: f64) -> f64 {
        if !(is_positive(alpha) && is_positive(beta)) {
            refuse(format_args!("from the beta distribution of {alpha} and {beta}"));
        }
        let (one, log_of_one) = self.gamma_in_two_parts(alpha);
        let (other, log_of_other) = self.gamma_in_two_parts(beta);
        1.0 / (1.0 + other / one * libm::exp(log_of_other - log_of_one))
    }

    /// A gamma of scale 1, by the method of Marsaglia and Tsang (2000). It is a factor and the logarithm
    /// of another, which for a small shape would underflow.
    fn gamma_in_two_parts(&mut self, shape: f64) -> (f64, f64) {
        let (raised, log_of_rest) = match shape < 1.0 {
            true => (shape + 1.0, -self.exponential(1.0) / shape),
            false => (shape, 0.0),
        };
        let middle = raised - 1.0 / 3.0;
        loop {
            let normal = self.normal(0.0, 1.0);
            let root = 1.0 + normal / (3.0 * middle.sqrt());
            let cube = root * root * root;
            let log_of_odds = normal * normal / 2.0 + middle * (1.0 - cube + libm::log(cube));
            if cube > 0.0 && -self.exponential(1.0) <= log_of_odds {
                return (middle * cube, log_of_rest);
            }
        }
    }

    /// A count from the Poisson distribution with this mean, which may be up to 10⁹.
    pub fn poisson(&mut self, mean: f64) -> u64 {
        if !(0.0..=1e9).contains(&mean) {
            refuse(format_args!("a count with the mean {mean}"));
        }
        let mode = mean.floor();
        let power = if mode == 0.0 { 0.0 } else { mode * libm::log(mean) - log_factorial(mode) };
        let ratio = |count| mean / (count + 1.0);
        CountDistribution { mode: mode as u64, at_mode: libm::exp(power - mean), ratio }.draw(self)
    }

    /// How many of `trials` succeed, each with this probability. Exact mode follows each count.
    pub fn binomial(&mut self, trials: u32, probability: f64) -> u32 {
        if !(0.0..=1.0).contains(&probability) {
            refuse(format_args!("successes with the probability {probability}"));
        } else if probability == 0.0 || probability == 1.0 {
            return trials * probability as u32;
        }
        let all = f64::from(trials);
        let odds = probability / (1.0 - probability);
        let mode = ((all + 1.0) * probability).floor().min(all);
        let ways = log_factorial(all) - log_factorial(mode) - log_factorial(all - mode);
        let power = mode * libm::log(probability) + (all - mode) * libm::log1p(-probability);
        let ratio = |count| odds * (all - count) / (count + 1.0);
        let counts =
            CountDistribution { mode: mode as u64, at_mode: libm::exp(ways + power), ratio };
        if !self.is_enumerated() {
            return counts.draw(self) as u32;
        } else if trials > MOST_ENUMERATED_TRIALS {
            refuse(format_args!("successes in {trials} trials, too many for exact mode to follow"));
        }
        let mut weights = vec![0.0; trials as usize + 1];
        counts.outwards().for_each(|(count, probability)| weights[count as usize] = probability);
        self.weighted(&weights) as u32
    }

    /// How many of `trials` go to each of some outcomes, which are as likely as their weights say. Exact
    /// mode follows each set of counts.
    pub fn multinomial(&mut self, trials: u32, weights: &[f64]) -> Vec<u32> {
        // Summed from the end, the last weight that is not 0 is exactly all that is left.
        let mut totals = weights.to_vec();
        (1..totals.len()).rev().for_each(|nth| totals[nth - 1] += totals[nth]);
        let is_usable = totals.first().is_some_and(|&total| total > 0.0 && total.is_finite());
        if !is_usable || weights.iter().any(|&weight| weight < 0.0) {
            refuse_weights(weights);
        }
        let mut left = trials;
        let counts = weights.iter().zip(totals).map(|(weight, total)| {
            let count = if left == 0 { 0 } else { self.binomial(left, weight / total) };
            left -= count;
            count
        });
        counts.collect()
    }
}
