//! Tests of means: Student's and Welch's t, and one-way analysis of variance.

use ml_core::distributions::{f_above, t_above, t_critical};
use ml_core::{Moments, Result, ensure};

use super::{Estimate, Outcome, Test, check_paired, check_sample, check_samples};

/// The squared standard error of a mean.
fn uncertainty(sample: Moments) -> f64 {
    sample.variance() / (sample.weight - 1.0)
}

/// What a t test judges: a mean, or a difference of two.
struct Mean {
    name: &'static str,
    value: f64,
    /// Its squared standard error.
    variance: f64,
    df: f64,
}

impl Mean {
    fn of(name: &'static str, sample: Moments) -> Self {
        Self { name, value: sample.mean, variance: uncertainty(sample), df: sample.weight - 1.0 }
    }
}

fn check_spread(spread: f64, floor: f64, what: &str) -> Result<()> {
    ensure!(spread.is_finite(), Numerical, "the variance of the values overflows; rescale them");
    ensure!(spread > floor, Data, "{what} do not vary, so the test is undefined");
    Ok(())
}

impl Test {
    /// Whether the mean of `values` is `mean`.
    pub fn one_sample_t(&self, values: &[f64], mean: f64) -> Result<Outcome> {
        check_sample("the sample", values, 2)?;
        ensure!(mean.is_finite(), Setting, "the mean to test must be finite, got {mean}");
        let sample = Moments::of(values, None);
        check_spread(sample.squares, 0.0, "the values")?;
        self.t("one-sample t test", &format!("the mean is {mean}"), Mean::of("mean", sample), mean)
    }

    /// Whether the mean difference within pairs, `first` less `second`, is 0.
    pub fn paired_t(&self, first: &[f64], second: &[f64]) -> Result<Outcome> {
        check_paired(first, second)?;
        check_samples(first, second, 2)?;
        let differences: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let sample = Moments::of(&differences, None);
        // Equal differences come out unequal by the rounding of the values.
        let rounding = first.iter().chain(second).map(|value| (value * f64::EPSILON).powi(2)).sum();
        check_spread(sample.squares, rounding, "the differences")?;
        let mean = Mean::of("mean difference", sample);
        self.t("paired t test", "the mean difference is 0", mean, 0.0)
    }

    /// Whether two independent samples have equal means. Their variances may differ.
    pub fn welch_t(&self, first: &[f64], second: &[f64]) -> Result<Outcome> {
        check_samples(first, second, 2)?;
        let samples = [first, second].map(|values| Moments::of(values, None));
        let total: f64 = samples.map(uncertainty).iter().sum();
        check_spread(total, 0.0, "the values within each sample")?;
        let shares =
            samples.map(|sample| (uncertainty(sample) / total).powi(2) / (sample.weight - 1.0));
        let (value, df) = (samples[0].mean - samples[1].mean, 1.0 / (shares[0] + shares[1]));
        let gap = Mean { name: "difference of means", value, variance: total, df };
        self.t("Welch's t test", "the means are equal", gap, 0.0)
    }

    fn t(&self, test: &'static str, null: &str, mean: Mean, expected: f64) -> Result<Outcome> {
        self.check()?;
        let Mean { name, value, variance, df } = mean;
        let t = (value - expected) / variance.sqrt();
        let reach = t_critical(self.tail(), df) * variance.sqrt();
        let estimate =
            self.estimate(name, value, [value - reach, value + reach], f64::NEG_INFINITY);
        let outcome = self.outcome(test, null, t, self.p(t_above(-t, df), t_above(t, df)));
        Ok(Outcome { df: vec![df], estimate: Some(estimate), ..outcome })
    }

    /// Whether all the groups have one mean, given that they have one variance.
    pub fn anova(&self, groups: &[impl AsRef<[f64]>]) -> Result<Outcome> {
        self.check_undirected("ANOVA")?;
        ensure!(groups.len() > 1, Shape, "expected at least 2 groups, got {}", groups.len());
        let mut samples = Vec::new();
        for (at, group) in groups.iter().enumerate() {
            check_sample(&format!("group {at}"), group.as_ref(), 1)?;
            samples.push(Moments::of(group.as_ref(), None));
        }
        let all = samples.iter().copied().fold(Moments::default(), Moments::merge);
        let within: f64 = samples.iter().map(|sample| sample.squares).sum();
        let between: f64 = samples.iter().map(|s| s.weight * (s.mean - all.mean).powi(2)).sum();
        // Zero times `between` carries its overflow into the check.
        check_spread(within + 0.0 * between, 0.0, "the values within each group")?;
        let df = vec![samples.len() as f64 - 1.0, all.weight - samples.len() as f64];
        let f = between / df[0] / (within / df[1]);
        let spreads = || samples.iter().filter(|s| s.weight >= 10.0).map(|s| s.variance().sqrt());
        let uneven = spreads().fold(0.0, f64::max) > 2.0 * spreads().fold(f64::INFINITY, f64::min);
        let caution = "one group's spread is over twice another's, and the test assumes equal ones";
        let estimate =
            Estimate { name: "eta squared", value: between / (between + within), interval: None };
        let outcome =
            self.outcome("one-way ANOVA", "the means are all equal", f, f_above(f, df[0], df[1]));
        Ok(Outcome {
            df,
            estimate: Some(estimate),
            caution: uneven.then(|| caution.into()),
            ..outcome
        })
    }
}
