//! An experiment with the way to score it: what validation, search and learning curves run on.

use ml_core::split::Partition;
use ml_core::{Error, ErrorKind, Result};

use super::{Changes, CrossValidation, Experiment, folds};
use crate::parallel::{Task, in_parallel};
use crate::{Metric, Predicted, Scores, Truth};

pub(super) struct Bench<'a> {
    pub(super) how: &'a CrossValidation,
    experiment: &'a dyn Experiment,
    pub(super) truth: Truth,
    pub(super) metric: Metric,
}

impl<'a> Bench<'a> {
    pub(super) fn new(how: &'a CrossValidation, experiment: &'a dyn Experiment) -> Result<Self> {
        experiment.check(&Changes::default())?;
        let truth = experiment.truth().clone().with_positive(how.positive.as_deref())?;
        Ok(Self { how, experiment, metric: Metric::for_truth(how.metric, &truth)?, truth })
    }

    pub(super) fn predict(&self, changes: &Changes, rows: &Partition) -> Result<Predicted> {
        self.experiment.trial(changes, rows, &self.how.context.quiet())
    }

    pub(super) fn score(&self, rows: &[usize], predicted: &Predicted) -> Result<Option<f64>> {
        self.metric.score(&self.truth.select(rows), predicted)
    }

    pub(super) fn trial(
        &self,
        changes: &Changes,
        rows: &Partition,
    ) -> Result<(Option<f64>, Predicted)> {
        let predicted = self.predict(changes, rows)?;
        Ok((self.score(&rows.test, &predicted)?, predicted))
    }

    pub(super) fn scores(&self, folds: Vec<Option<f64>>) -> Scores {
        Scores { metric: self.metric, folds }
    }

    /// The fold with a share of its training rows.
    pub(super) fn shrunk(&self, fold: &Partition, share: f64) -> Partition {
        let strata = self.truth.strata(&fold.train);
        let train = folds::sample(&strata, &fold.train, share, self.how.seed);
        Partition { train, test: fold.test.clone() }
    }

    pub(super) fn all<T: Send>(&self, n_fits: usize, fit: &Task<'_, T>) -> Result<Vec<T>> {
        in_parallel(&self.how.context, "fits", n_fits, fit)
    }
}

/// Says which fold failed, if its rows can be the cause.
pub(super) fn in_fold(error: Error, fold: usize) -> Error {
    match error.kind() {
        ErrorKind::Cancelled | ErrorKind::Unsupported => error,
        _ => error.at(format_args!("fold {}", fold + 1)),
    }
}
