//! Permutation importance (Breiman): how much worse a model does when a column is shuffled.

use ml_core::rand::seq::SliceRandom;
use ml_core::{Context, Moments, Result, error, seed, settings};

use super::{Probe, at_most};
use crate::parallel::in_parallel;
use crate::{Metric, Truth};

/// How permutation importance is measured. Use rows that the model did not learn from.
#[derive(Clone, Debug)]
#[must_use]
pub struct Permutation {
    n_repeats: usize,
    max_rows: usize,
    metric: Option<Metric>,
    positive: Option<String>,
    seed: u64,
    context: Context,
}

/// The importance of each column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importances {
    /// What was measured.
    pub metric: Metric,
    /// The score with nothing shuffled.
    pub score: f64,
    /// The columns, most important first.
    pub columns: Vec<Importance>,
}

/// How much worse the score gets when one column is shuffled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The column's place.
    pub column: usize,
    /// Its name; in a matrix, its place as text.
    pub name: String,
    /// The mean over the shuffles. Near 0, or below, the model does as well without it.
    pub mean: f64,
    /// The standard deviation over the shuffles.
    pub std: f64,
}

impl Default for Permutation {
    fn default() -> Self {
        let context = Context::new();
        Self { n_repeats: 5, max_rows: 10_000, metric: None, positive: None, seed: 0, context }
    }
}

impl Permutation {
    /// Five shuffles of each column, on at most 10,000 rows, scored by accuracy or R².
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of shuffles of each column, up to 1,000.
    pub fn n_repeats(self, n_repeats: usize) -> Self {
        Self { n_repeats, ..self }
    }

    /// Sets the number of rows past which a random sample is used.
    pub fn max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// Sets the metric.
    pub fn metric(self, metric: impl Into<Option<Metric>>) -> Self {
        Self { metric: metric.into(), ..self }
    }

    /// Names the class that a metric of one class is about.
    pub fn positive(self, label: impl ToString) -> Self {
        Self { positive: Some(label.to_string()), ..self }
    }

    /// Chooses other shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Reports progress to `context`, and stops if it is cancelled.
    pub fn context(self, context: &Context) -> Self {
        Self { context: context.clone(), ..self }
    }

    /// Measures the columns `names` of a probe. For a matrix, see [`run`](Self::run).
    pub fn run_probe(
        &self,
        probe: &Probe<'_>,
        truth: &Truth,
        names: Vec<String>,
    ) -> Result<Importances> {
        let n_repeats = self.n_repeats;
        settings::between("n_repeats", n_repeats, 1, 1_000)?;
        settings::at_least("max_rows", self.max_rows, 2)?;
        let metric = Metric::for_truth(self.metric, truth)?;
        let counted = truth.counted_rows();
        let rows = at_most(self.max_rows, &counted, &truth.strata(&counted), self.seed);
        let truth = truth.select(&rows).with_positive(self.positive.as_deref())?;
        let score_with = |column: usize, donors: &[usize]| {
            let score = metric.score(&truth, &probe(&rows, column, donors)?)?;
            score.ok_or_else(|| error!(Data, "the {metric} of these rows is undefined"))
        };
        let score = score_with(0, &rows)?;
        let losses = in_parallel(&self.context, "shuffles", names.len() * n_repeats, &|at| {
            // Columns share their shuffles, so chance plays less part in their order.
            let mut donors = rows.clone();
            donors.shuffle(&mut seed::stream(self.seed, (at % n_repeats) as u64));
            Ok(metric.merit(score) - metric.merit(score_with(at / n_repeats, &donors)?))
        })?;
        let describe = |(column, (name, losses))| {
            let moments = Moments::of(losses, None);
            Importance { column, name, mean: moments.mean, std: moments.variance().sqrt() }
        };
        let named = names.into_iter().zip(losses.chunks(n_repeats));
        let mut columns: Vec<Importance> = named.enumerate().map(describe).collect();
        columns.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        Ok(Importances { metric, score, columns })
    }
}
