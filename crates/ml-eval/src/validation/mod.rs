//! Cross-validation, and what is built on it: search and learning curves.
//!
//! All of it runs on an [`Experiment`], so matrices and tables share one implementation.

mod bench;
pub(crate) mod folds;
mod learning;
mod search;
mod space;

use bench::{Bench, in_fold};
pub use folds::Folds;
pub use learning::LearningPoint;
use ml_core::split::Partition;
use ml_core::{Context, Result, settings};
pub use search::{Candidate, Found, Search};
pub use space::{Changes, Choices};

use crate::{Metric, Predicted, Scores, Truth};

/// Every fold holds a number for each row, so their memory grows with the product.
const MAX_FOLDS: usize = 1_000;

/// Some rows and a way to learn from them.
pub trait Experiment: Sync {
    /// The truth of every row.
    fn truth(&self) -> &Truth;

    /// Refuses changes to the settings that no data could make right.
    fn check(&self, changes: &Changes) -> Result<()>;

    /// Learns everything, preprocessing included, from `rows.train` alone, and predicts `rows.test`.
    fn trial(&self, changes: &Changes, rows: &Partition, context: &Context) -> Result<Predicted>;
}

/// How a model is scored on rows that it has not seen. Folds run in parallel.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct CrossValidation {
    /// The number of folds.
    pub n_folds: usize,
    /// How rows are dealt into them.
    pub folds: Folds,
    /// The metric, if it is not accuracy or R².
    pub metric: Option<Metric>,
    /// The label that metrics of one class are about, if it is not the later of two.
    pub positive: Option<String>,
    /// The seed of the folds, and of a search's draws.
    pub seed: u64,
    /// Hears of each fit, and can cancel them.
    pub context: Context,
}

/// The scores of the folds, and each row's prediction by the model that did not see it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Validated {
    /// The score of each fold.
    pub scores: Scores,
    /// The rows that were tested, in rising order. Those without weight are not among them, nor
    /// the earliest under time-ordered folds.
    pub rows: Vec<usize>,
    /// Their truth.
    pub truth: Truth,
    /// Their predictions.
    pub predicted: Predicted,
}

impl Validated {
    /// Every metric that the predictions allow, on all the tested rows together.
    pub fn metrics(&self) -> Result<Vec<(Metric, Option<f64>)>> {
        let applies = |metric: &Metric| {
            metric.judges_classes() == self.truth.classes().is_some()
                && (*metric != Metric::LogLoss || self.predicted.are_probabilities)
        };
        let score = |metric: Metric| Ok((metric, metric.score(&self.truth, &self.predicted)?));
        Metric::all().filter(applies).map(score).collect()
    }
}

impl Default for CrossValidation {
    fn default() -> Self {
        let (folds, context) = (Folds::Stratified, Context::new());
        Self { n_folds: 5, folds, metric: None, positive: None, seed: 0, context }
    }
}

impl CrossValidation {
    /// Five stratified folds, scored by accuracy or R².
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of folds, from 2 to 1,000.
    pub fn n_folds(self, n_folds: usize) -> Self {
        Self { n_folds, ..self }
    }

    /// Sets how rows are dealt into folds.
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }

    /// Sets the metric.
    pub fn metric(self, metric: impl Into<Option<Metric>>) -> Self {
        Self { metric: metric.into(), ..self }
    }

    /// Names the class that precision, recall, F1, ROC AUC and average precision are about.
    pub fn positive(self, label: impl ToString) -> Self {
        Self { positive: Some(label.to_string()), ..self }
    }

    /// Chooses other folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Reports progress to `context`, and stops if it is cancelled.
    pub fn context(self, context: &Context) -> Self {
        Self { context: context.clone(), ..self }
    }

    /// The training and test rows of each fold. Rows without weight are in neither.
    pub fn partitions(&self, truth: &Truth) -> Result<Vec<Partition>> {
        settings::between("the number of folds", self.n_folds, 2, MAX_FOLDS)?;
        self.folds.deal(truth, &truth.counted_rows(), self.n_folds, self.seed)
    }

    /// The folds in words, as `5 stratified folds`.
    pub fn describe(&self, truth: &Truth) -> String {
        let k = self.n_folds;
        match &self.folds {
            Folds::Stratified if truth.classes().is_some() => format!("{k} stratified folds"),
            Folds::Stratified | Folds::Shuffled => format!("{k} folds"),
            Folds::Grouped(_) => format!("{k} grouped folds"),
            Folds::Ordered | Folds::Timed(_) => format!("{k} time-ordered folds"),
            Folds::GroupedBy(column) => format!("{k} folds grouped by {column}"),
            Folds::TimedBy(column) => format!("{k} folds ordered by {column}"),
        }
    }

    /// Cross-validates an experiment. For a matrix, see [`run`](Self::run).
    pub fn run_experiment(&self, experiment: &dyn Experiment) -> Result<Validated> {
        let bench = Bench::new(self, experiment)?;
        let folds = self.partitions(&bench.truth)?;
        let trials = bench.all(folds.len(), &|fold| {
            bench.trial(&Changes::default(), &folds[fold]).map_err(|error| in_fold(error, fold))
        })?;
        let (scores, parts): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
        let tested: Vec<usize> = folds.into_iter().flat_map(|fold| fold.test).collect();
        let mut order: Vec<usize> = (0..tested.len()).collect();
        order.sort_by_key(|&place| tested[place]);
        let rows: Vec<usize> = order.iter().map(|&place| tested[place]).collect();
        let predicted = parts.into_iter().reduce(Predicted::stack).expect("there are folds");
        let (truth, predicted) = (bench.truth.select(&rows), predicted.select(&order));
        Ok(Validated { scores: bench.scores(scores), rows, truth, predicted })
    }
}
