//! Numbers of 106 bits, each the unevaluated sum of two doubles (Dekker, 1971).

use std::ops::{Add, Div, Mul, Neg, Sub};

use ml_core::simd;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Wide {
    /// The nearest double.
    pub(super) high: f64,
    pub(super) low: f64,
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Wide {
    #[inline(always)]
    fn normalised(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    pub(super) fn sqrt(self) -> Self {
        let root = Self::from(self.high.sqrt());
        root + Self::from((self - root * root).high / (2.0 * root.high))
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let sum = self.high + other.high;
        let part = sum - self.high;
        let error = (self.high - (sum - part)) + (other.high - part);
        Self::normalised(sum, error + (self.low + other.low))
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        let error = self.high.mul_add(other.high, -high);
        Self::normalised(high, self.high.mul_add(other.low, self.low.mul_add(other.high, error)))
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let first = Self::from(self.high / other.high);
        first + Self::from((self - first * other).high / other.high)
    }
}

/// Wide numbers with their halves apart, so that loops over them run in vector lanes.
#[derive(Clone)]
pub(super) struct WideVec {
    high: Vec<f64>,
    low: Vec<f64>,
}

impl WideVec {
    pub(super) fn zeros(len: usize) -> Self {
        Self { high: vec![0.0; len], low: vec![0.0; len] }
    }

    pub(super) fn rounded(&self) -> &[f64] {
        &self.high
    }

    #[inline(always)]
    pub(super) fn get(&self, at: usize) -> Wide {
        Wide { high: self.high[at], low: self.low[at] }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, at: usize, value: Wide) {
        (self.high[at], self.low[at]) = (value.high, value.low);
    }

    /// For each factor and place that `terms` gives, adds the factor times the `len` numbers of
    /// `values` from that place to those of `self` from `start`.
    pub(super) fn add_runs(
        &mut self,
        start: usize,
        len: usize,
        values: &Self,
        terms: &[(Wide, usize)],
    ) {
        let (high, low) = (&mut self.high[start..][..len], &mut self.low[start..][..len]);
        simd::dispatch!(simd::level(), _ => {
            for &(factor, place) in terms {
                add_run(high, low, factor, &values.high[place..][..len], &values.low[place..][..len]);
            }
        });
    }
}

#[inline(always)]
fn add_run(high: &mut [f64], low: &mut [f64], factor: Wide, highs: &[f64], lows: &[f64]) {
    for ((high, low), (&other_high, &other_low)) in
        high.iter_mut().zip(low).zip(highs.iter().zip(lows))
    {
        let sum =
            Wide { high: *high, low: *low } + factor * Wide { high: other_high, low: other_low };
        (*high, *low) = (sum.high, sum.low);
    }
}
