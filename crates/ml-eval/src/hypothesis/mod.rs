//! Hypothesis tests. A [`Test`] holds the level and the alternative; each of its methods runs one
//! test and gives an [`Outcome`].
//!
//! ```
//! use ml_eval::hypothesis::Test;
//!
//! let outcome = Test::new().alpha(0.01).welch_t(&[5.1, 4.9, 5.6, 5.3], &[4.0, 4.2, 3.7, 4.1])?;
//! assert!(outcome.rejects && outcome.p < 0.001);
//! # Ok::<(), ml_core::Error>(())
//! ```

mod counts;
mod means;
mod outcome;
mod permutation;
mod ranks;

use ml_core::{Result, bail, ensure, settings};
pub use outcome::{Estimate, Outcome};
use serde::{Deserialize, Serialize};

/// Which departures from the null hypothesis count as evidence against it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alternative {
    /// Either direction.
    #[default]
    TwoSided,
    /// The first sample, or the estimate, is lower.
    Less,
    /// The first sample, or the estimate, is higher.
    Greater,
}

settings! {
    /// How to test.
    pub struct Test {
        /// The significance level. Intervals have a confidence of one minus it.
        alpha: f64 = 0.05,
        /// The direction that counts as evidence. Chi-squared and ANOVA have none.
        alternative: Alternative = Alternative::TwoSided,
        /// Whether chi-squared on a 2 by 2 table uses Yates's continuity correction.
        correction: bool = true,
        /// How many shuffles a permutation test draws. If there are no more, it tries them all.
        n_resamples: usize = 9999,
        /// The seed of the shuffles.
        seed: u64 = 0,
    }
}

impl Test {
    fn check(&self) -> Result<()> {
        settings::proper_share("alpha", self.alpha)?;
        settings::between("n_resamples", self.n_resamples, 1, 100_000_000)
    }

    fn check_undirected(&self, test: &str) -> Result<()> {
        let is_two_sided = self.alternative == Alternative::TwoSided;
        ensure!(is_two_sided, Setting, "{test} has no direction, so it cannot be one-sided");
        self.check()
    }

    /// The p-value, given the chances of a statistic as low and as high.
    fn p(&self, below: f64, above: f64) -> f64 {
        match self.alternative {
            Alternative::TwoSided => (2.0 * below.min(above)).min(1.0),
            Alternative::Less => below.min(1.0),
            Alternative::Greater => above.min(1.0),
        }
    }

    /// The chance left beyond each finite end of an interval.
    fn tail(&self) -> f64 {
        if self.alternative == Alternative::TwoSided { self.alpha / 2.0 } else { self.alpha }
    }

    /// An estimate whose interval is open towards the alternative, down to `least`.
    fn estimate(
        &self,
        name: &'static str,
        value: f64,
        [low, high]: [f64; 2],
        least: f64,
    ) -> Estimate {
        let interval = match self.alternative {
            Alternative::TwoSided => [low, high],
            Alternative::Less => [least, high],
            Alternative::Greater => [low, f64::INFINITY],
        };
        Estimate { name, value, interval: Some(interval) }
    }
}

/// Refuses a sample that is too short or holds something that is not a number.
fn check_sample(name: &str, values: &[f64], least: usize) -> Result<()> {
    let (len, noun) = (values.len(), if least == 1 { "value" } else { "values" });
    ensure!(len >= least, Shape, "expected at least {least} {noun} in {name}, got {len}");
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        bail!(Data, "value {at} of {name} is {}; correct or remove it", values[at]);
    }
    Ok(())
}

fn check_samples(first: &[f64], second: &[f64], least: usize) -> Result<()> {
    check_sample("the first sample", first, least)?;
    check_sample("the second sample", second, least)
}

fn check_paired<T>(first: &[T], second: &[T]) -> Result<()> {
    let (expected, got) = (first.len(), second.len());
    ensure!(got == expected, Shape, "expected {expected} second values, one a pair, got {got}");
    Ok(())
}

/// The least double from `low` to `high` for which a rising `holds` does, or else `high`.
fn least_where(low: f64, high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    // Doubles in the order of these integers; the mapping is its own inverse.
    let ordered = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let value = |place: i64| f64::from_bits(ordered(place) as u64);
    let [mut low, mut high] = [low, high].map(|end| ordered(end.to_bits() as i64));
    while low < high {
        let middle = low + (high.abs_diff(low) / 2) as i64;
        (low, high) = if holds(value(middle)) { (low, middle) } else { (middle + 1, high) };
    }
    value(high) + 0.0
}
