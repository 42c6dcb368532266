//! Learning curves: whether more rows would help.

use ml_core::split::Partition;
use ml_core::{Result, settings};

use super::{Bench, Changes, CrossValidation, Experiment, in_fold};
use crate::Scores;

/// The scores of models that learnt from a part of each fold's training rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LearningPoint {
    /// The rows that a model learnt from, on average.
    pub n_rows: usize,
    /// The scores on those rows.
    pub train: Scores,
    /// The scores on the folds' test rows.
    pub test: Scores,
}

impl CrossValidation {
    /// The learning curve of an experiment. For a matrix, see [`learning_curve`](Self::learning_curve).
    pub fn learning_curve_of(
        &self,
        experiment: &dyn Experiment,
        shares: &[f64],
    ) -> Result<Vec<LearningPoint>> {
        shares.iter().try_for_each(|&share| settings::share("a share of the rows", share))?;
        let bench = Bench::new(self, experiment)?;
        let folds = self.partitions(&bench.truth)?;
        let k = folds.len();
        let trials = bench.all(shares.len() * k, &|at| {
            let Partition { train, test } = bench.shrunk(&folds[at % k], shares[at / k]);
            let both = Partition { test: [&train[..], &test].concat(), train };
            let (n_train, n_both) = (both.train.len(), both.test.len());
            let predicted = bench.predict(&Changes::default(), &both).map_err(|error| {
                in_fold(error, at % k).at(format_args!("with {n_train} training rows"))
            })?;
            let part = |rows: std::ops::Range<usize>| predicted.select(&Vec::from_iter(rows));
            let seen = bench.score(&both.train, &part(0..n_train))?;
            Ok((n_train, seen, bench.score(&test, &part(n_train..n_both))?))
        })?;
        let point = |trials: &[(usize, Option<f64>, Option<f64>)]| LearningPoint {
            n_rows: (trials.iter().map(|trial| trial.0).sum::<usize>() + k / 2) / k,
            train: bench.scores(trials.iter().map(|trial| trial.1).collect()),
            test: bench.scores(trials.iter().map(|trial| trial.2).collect()),
        };
        Ok(trials.chunks(k).map(point).collect())
    }
}
