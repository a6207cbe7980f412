//! Probabilities with twice the digits of an `f64`.
//!
//! A shortcut and the general explorer add the same terms in different orders. In `f64` their last
//! digits would differ. With 106 bits both round to the same `f64`, so they print the same bytes.
//!
//! No crate does it, since the last bits of these operations are part of a seed's bytes.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use dashu_int::UBig;
use dashu_int::ops::BitTest;

/// A number as the unevaluated sum of two `f64`s (Dekker, 1971).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DoubleDouble {
    high: f64,
    low: f64,
}

impl DoubleDouble {
    pub const ZERO: Self = Self { high: 0.0, low: 0.0 };
    pub const ONE: Self = Self { high: 1.0, low: 0.0 };

    /// A probability under this is about to underflow, and may be dropped.
    pub const NEGLIGIBLE: f64 = 1e-305;

    /// The nearest `f64`, or 0 so close to underflow that its digits depend on the order of sums.
    pub fn reported(self) -> f64 {
        if self.high < 1e-280 { 0.0 } else { self.high }
    }

    /// The nearest `f64`.
    #[inline]
    pub fn get(self) -> f64 {
        self.high
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.high == 0.0
    }

    /// The two `f64`s that it is the sum of, the larger first.
    #[inline]
    pub fn parts(self) -> (f64, f64) {
        (self.high, self.low)
    }

    #[inline]
    pub fn from_parts(high: f64, low: f64) -> Self {
        Self { high, low }
    }

    pub fn to_bits(self) -> [u64; 2] {
        [self.high.to_bits(), self.low.to_bits()]
    }

    /// The quotient of two integers of any size.
    pub fn ratio(numerator: &UBig, denominator: &UBig) -> Self {
        let scaled = |integer: &UBig| {
            let shift = integer.bit_len().saturating_sub(126);
            let top = i128::try_from(integer >> shift).unwrap_or_default();
            (Self::normal(top as f64, (top - top as f64 as i128) as f64), shift as i64)
        };
        let ((above, up), (below, down)) = (scaled(numerator), scaled(denominator));
        let (quotient, exponent) = (above / below, (up - down).clamp(-4000, 4000) as i32);
        Self {
            high: libm::scalbn(quotient.high, exponent),
            low: libm::scalbn(quotient.low, exponent),
        }
    }

    /// The sum of two floats, of which `large` is the larger.
    #[inline]
    fn normal(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }
}

impl From<f64> for DoubleDouble {
    #[inline]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Add for DoubleDouble {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let sum = self.high + other.high;
        let part = sum - self.high;
        let lost = (self.high - (sum - part)) + (other.high - part);
        Self::normal(sum, lost + (self.low + other.low))
    }
}

impl Sub for DoubleDouble {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + Self { high: -other.high, low: -other.low }
    }
}

impl AddAssign for DoubleDouble {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for DoubleDouble {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

/// A product and what rounding took from it, with no fused multiply-add, which some CPUs lack.
#[inline]
fn exact_product(one: f64, other: f64) -> (f64, f64) {
    let halves = |value: f64| {
        let spread = value * 134_217_729.0;
        let upper = spread - (spread - value);
        (upper, value - upper)
    };
    let (product, (a, b), (c, d)) = (one * other, halves(one), halves(other));
    (product, ((a * c - product) + a * d + b * c) + b * d)
}

impl Mul for DoubleDouble {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let (product, lost) = exact_product(self.high, other.high);
        Self::normal(product, lost + (self.high * other.low + self.low * other.high))
    }
}

impl Div for DoubleDouble {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let quotient = self.high / other.high;
        let (product, lost) = exact_product(quotient, other.high);
        let rest = (self.high - product) - lost + self.low - quotient * other.low;
        Self::normal(quotient, rest / other.high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_product_rounds_like_the_exact_ratio() {
        let step = DoubleDouble::from(7.0) / DoubleDouble::from(27.0);
        let mut product = DoubleDouble::ONE;
        for power in 1..300 {
            product = product * step;
            let exact =
                DoubleDouble::ratio(&UBig::from(7u8).pow(power), &UBig::from(27u8).pow(power));
            assert_eq!(product.get(), exact.get(), "{power}");
        }
    }

    #[test]
    fn a_long_sum_loses_nothing() {
        let parts = std::iter::repeat_n(DoubleDouble::ONE / DoubleDouble::from(100_003.0), 100_003);
        assert_eq!(parts.sum::<DoubleDouble>().get(), 1.0);
    }
}
