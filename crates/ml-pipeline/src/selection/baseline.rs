//! The model that looks at no column.

use ml_core::split::Partition;
use ml_core::{Context, Moments, Result, math};
use ml_eval::{Changes, Experiment, Metric, Predicted, Truth};

/// Gives every row the shares of the classes, or the constant that the metric likes best.
pub(crate) struct Baseline<'a> {
    pub(crate) truth: &'a Truth,
    pub(crate) metric: Metric,
}

impl Baseline<'_> {
    /// What it always answers, in words.
    pub(crate) fn guess(&self) -> &'static str {
        match (self.truth.classes(), self.metric) {
            (Some(_), _) => "the commonest class",
            (_, Metric::Mae) => "the median",
            _ => "the mean",
        }
    }
}

impl Experiment for Baseline<'_> {
    fn truth(&self) -> &Truth {
        self.truth
    }

    fn check(&self, _: &Changes) -> Result<()> {
        Ok(())
    }

    fn trial(&self, _: &Changes, rows: &Partition, _: &Context) -> Result<Predicted> {
        let (seen, n_test) = (self.truth.select(&rows.train), rows.test.len());
        if let Some(classes) = seen.classes() {
            let totals = classes.totals(seen.weights());
            let sum: f64 = totals.iter().sum();
            let shares: Vec<f64> = totals.iter().map(|total| total / sum).collect();
            let commonest = math::argmax(&totals) as u32;
            return Ok(Predicted::labels(vec![commonest; n_test], shares.repeat(n_test), true));
        }
        let (values, weights) = (seen.values().unwrap_or_default(), seen.weights());
        let median = || {
            let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
            let mut sorted: Vec<_> =
                (0..values.len()).map(|row| (values[row], weight(row))).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            math::weighted_quantile(&sorted, 0.5)
        };
        let constant = (self.metric == Metric::Mae).then(median).flatten();
        let constant = constant.unwrap_or_else(|| Moments::of(values, weights).mean);
        Ok(Predicted::numbers(vec![constant; n_test]))
    }
}
