//! Split-conformal prediction (Papadopoulos et al.; for label sets, Sadinle, Lei and Wasserman).
//!
//! A new row is as likely to rank anywhere among the calibration rows' errors, so a quantile of
//! those bounds its own, whatever the model.

use ml_core::{Result, bail, ensure, settings};
use serde::{Deserialize, Serialize};

use crate::{Predicted, Truth};

/// Turns a model's predictions into intervals or sets of labels that hold the truth with a chosen
/// probability: on average over rows like those that it was calibrated on, not for each kind of row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conformal {
    /// The least probability of holding the truth.
    pub coverage: f64,
    /// For a regressor, half the width of an interval. For a classifier, the least score of a label
    /// in a set.
    #[serde(with = "ml_core::file::exact")]
    pub bound: f64,
    /// The number of rows that it was calibrated on.
    pub n_rows: usize,
}

/// How intervals or label sets did on some rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The share of them that hold the truth.
    pub share: f64,
    /// The width of an interval, or the mean number of labels in a set.
    pub size: f64,
}

impl Conformal {
    /// Calibrates on predictions for rows that the model did not learn from.
    /// For a matrix, see [`calibrate`](Self::calibrate).
    pub fn new(truth: &Truth, predicted: &Predicted, coverage: f64) -> Result<Self> {
        let least = Self::fewest_rows(coverage)?;
        truth.check(predicted)?;
        let weighted = |row: usize| (error(truth, predicted, row), truth.weight(row));
        let mut errors: Vec<(f64, f64)> = truth.counted_rows().into_iter().map(weighted).collect();
        ensure!(errors.iter().all(|row| !row.0.is_nan()), Data, "a prediction is NaN");
        errors.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        // The new row counts too, and as the heaviest, since its weight is not known.
        let heaviest = errors.iter().fold(0.0, |top: f64, row| top.max(row.1));
        let total = errors.iter().map(|row| row.1 / heaviest).sum::<f64>() + 1.0;
        let (mut below, n_rows) = (0.0, errors.len());
        let quantile = errors.iter().find(|row| {
            below += row.1 / heaviest;
            below >= coverage * total * ROUNDING
        });
        let Some(&(error, _)) = quantile else {
            bail!(
                Data,
                "a coverage of {coverage} needs at least {least} calibration rows{}, got {n_rows}",
                if truth.weights().is_some() { " of equal weight, or more of unequal" } else { "" }
            );
        };
        let bound = if truth.classes().is_some() { 0.0 - error } else { error };
        Ok(Self { coverage, bound, n_rows })
    }

    /// The fewest calibration rows that can give `coverage`.
    pub fn fewest_rows(coverage: f64) -> Result<usize> {
        settings::proper_share("the coverage", coverage)?;
        Ok((coverage / (1.0 - coverage) * ROUNDING).ceil() as usize)
    }

    /// The interval around a regressor's prediction.
    pub fn interval(&self, prediction: f64) -> (f64, f64) {
        (prediction - self.bound, prediction + self.bound)
    }

    /// The classes that a classifier's scores for one row leave possible, likeliest first.
    /// The likeliest is always among them.
    pub fn label_set(&self, scores: &[f64]) -> Vec<usize> {
        let least = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max).min(self.bound);
        let mut classes: Vec<usize> = (0..scores.len()).filter(|&c| scores[c] >= least).collect();
        classes.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        classes
    }

    /// How the intervals or the sets do on rows whose truth is known.
    pub fn check(&self, truth: &Truth, predicted: &Predicted) -> Result<Coverage> {
        truth.check(predicted)?;
        let mean = |value: &dyn Fn(usize) -> f64| {
            ml_core::scores::weighted_mean(truth.n_rows(), truth.weights(), value)
        };
        let Some(classes) = truth.classes() else {
            let holds = |row| f64::from(error(truth, predicted, row) <= self.bound);
            return Ok(Coverage { share: mean(&holds), size: 2.0 * self.bound });
        };
        let set = |row| self.label_set(predicted.row(row));
        let holds = |row| f64::from(set(row).contains(&(classes.codes()[row] as usize)));
        Ok(Coverage { share: mean(&holds), size: mean(&|row| set(row).len() as f64) })
    }
}

/// 0.9 of 10 rows must not come out a hair above 9.
const ROUNDING: f64 = 1.0 - 1e-12;

/// How far a prediction is from the truth: the gap, or minus the true class's score.
fn error(truth: &Truth, predicted: &Predicted, row: usize) -> f64 {
    let outputs = predicted.row(row);
    match truth.classes() {
        Some(y) => outputs.get(y.codes()[row] as usize).map_or(f64::INFINITY, |score| -score),
        None => (truth.values().unwrap_or_default()[row] - outputs[0]).abs(),
    }
}
