//! Cross-validation, and what is built on it: search and learning curves.
//!
//! All of it runs on an [`Experiment`], so matrices and tables share one implementation.

pub(crate) mod folds;
mod learning;
mod search;
mod space;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

pub use folds::Folds;
pub use learning::LearningPoint;
use ml_core::split::Partition;
use ml_core::{Context, Result, settings};
use rayon::prelude::*;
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

/// Says which fold failed, if its rows can be the cause.
fn in_fold(error: ml_core::Error, fold: usize) -> ml_core::Error {
    match error.kind() {
        ml_core::ErrorKind::Cancelled | ml_core::ErrorKind::Unsupported => error,
        _ => error.at(format_args!("fold {}", fold + 1)),
    }
}

/// An experiment with the way to score it.
struct Bench<'a> {
    how: &'a CrossValidation,
    experiment: &'a dyn Experiment,
    truth: Truth,
    metric: Metric,
}

impl<'a> Bench<'a> {
    fn new(how: &'a CrossValidation, experiment: &'a dyn Experiment) -> Result<Self> {
        experiment.check(&Changes::default())?;
        let truth = experiment.truth().clone().with_positive(how.positive.as_deref())?;
        Ok(Self { how, experiment, metric: Metric::for_truth(how.metric, &truth)?, truth })
    }

    fn predict(&self, changes: &Changes, rows: &Partition) -> Result<Predicted> {
        self.experiment.trial(changes, rows, &self.how.context.quiet())
    }

    fn score(&self, rows: &[usize], predicted: &Predicted) -> Result<Option<f64>> {
        self.metric.score(&self.truth.select(rows), predicted)
    }

    fn trial(&self, changes: &Changes, rows: &Partition) -> Result<(Option<f64>, Predicted)> {
        let predicted = self.predict(changes, rows)?;
        Ok((self.score(&rows.test, &predicted)?, predicted))
    }

    fn scores(&self, folds: Vec<Option<f64>>) -> Scores {
        Scores { metric: self.metric, folds }
    }

    /// The fold with a share of its training rows.
    fn shrunk(&self, fold: &Partition, share: f64) -> Partition {
        let strata = self.truth.strata(&fold.train);
        let train = folds::sample(&strata, &fold.train, share, self.how.seed);
        Partition { train, test: fold.test.clone() }
    }

    fn all<T: Send>(&self, n_fits: usize, fit: &Task<'_, T>) -> Result<Vec<T>> {
        in_parallel(&self.how.context, "fits", n_fits, fit)
    }
}

type Task<'a, T> = dyn Fn(usize) -> Result<T> + Sync + 'a;

/// Runs numbered tasks, and gives their results or the error of the first that failed.
///
/// Each thread takes the next in turn. Left to itself, rayon would start another whenever one
/// waits for its own parallel parts, and so hold the memory of them all.
pub(crate) fn in_parallel<T: Send>(
    context: &Context,
    noun: &'static str,
    n_tasks: usize,
    task: &Task<'_, T>,
) -> Result<Vec<T>> {
    let stage = context.stage(noun, n_tasks);
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let take = || {
        let at = (!failed.load(Relaxed)).then(|| next.fetch_add(1, Relaxed));
        let at = at.filter(|&at| at < n_tasks)?;
        let result = task(at).and_then(|done| stage.advance(1).map(|()| done));
        failed.fetch_or(result.is_err(), Relaxed);
        Some((at, result))
    };
    let workers = (0..rayon::current_num_threads().min(n_tasks)).into_par_iter();
    let mut results: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(take)).collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
