//! Metrics of a matrix with a row for each sample and a column for each class.

use std::collections::BTreeMap;

use ml_core::scores::{check_pairs, weighted_mean};
use ml_core::{Features, Label, Result, ensure};
use rayon::prelude::*;

use super::ranking::Ranking;
use super::{Average, mean_of_classes};

/// Leaves room for probabilities that were rounded on their way through a file.
const SUM_TOLERANCE: f64 = 0.02;

/// The mean of minus the logarithm of the true label's probability; `labels` names the columns.
///
/// A probability counts as at least `f64::EPSILON`, as does that of a label without a column.
pub fn log_loss<'a, L: Label>(
    truth: &[L],
    probabilities: impl Into<Features<'a>>,
    labels: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let probabilities = probabilities.into();
    let columns = true_columns(truth, probabilities, labels, weights)?;
    for row in 0..truth.len() {
        let (mut sum, mut in_range) = (0.0, true);
        probabilities.for_each_in_row(row, |_, value| {
            (sum, in_range) = (sum + value, in_range && (0.0..=1.0).contains(&value));
        });
        ensure!(in_range, Data, "row {row} holds a probability that is not from 0 to 1");
        let fine = (sum - 1.0).abs() <= SUM_TOLERANCE;
        ensure!(fine, Data, "the probabilities of row {row} sum to {sum}, not 1");
    }
    Ok(weighted_mean(truth.len(), weights, |row| {
        -columns[row].map_or(0.0, |col| probabilities.get(row, col as usize)).max(f64::EPSILON).ln()
    }))
}

/// The ROC AUC of each class against the rest, averaged; `labels` names the columns of `scores`.
///
/// Classes without true rows are left out. `None` if the truth holds a single class.
pub fn roc_auc_multiclass<'a, L: Label>(
    truth: &[L],
    scores: impl Into<Features<'a>>,
    labels: &[L],
    average: Average<L>,
    weights: Option<&[f64]>,
) -> Result<Option<f64>> {
    let scores = scores.into().with_optional_weights(weights);
    let columns = true_columns(truth, scores, labels, weights)?;
    let all: Vec<usize> = (0..labels.len()).collect();
    match average {
        Average::Micro => pooled_auc(&columns, scores, &all),
        Average::Binary(label) => match labels.iter().position(|other| *other == label) {
            Some(col) => pooled_auc(&columns, scores, &[col]),
            None => Ok(None),
        },
        Average::Macro => mean_auc(&columns, scores, |support| f64::from(support > 0.0)),
        Average::Weighted => mean_auc(&columns, scores, |support| support),
    }
}

fn mean_auc(
    truth: &[Option<u32>],
    scores: Features<'_>,
    weight_of_support: fn(f64) -> f64,
) -> Result<Option<f64>> {
    let mut supports = vec![0.0; scores.n_cols()];
    for (row, col) in truth.iter().enumerate() {
        col.iter().for_each(|&col| supports[col as usize] += scores.weight(row));
    }
    let of_class = |col| pooled_auc(truth, scores, &[col]);
    let areas: Vec<_> = (0..scores.n_cols()).into_par_iter().map(of_class).collect();
    let areas = areas.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(mean_of_classes(areas.into_iter().zip(supports.into_iter().map(weight_of_support))))
}

/// The AUC of the cells of some columns, of which those of a row's true class are positive.
fn pooled_auc(truth: &[Option<u32>], scores: Features<'_>, cols: &[usize]) -> Result<Option<f64>> {
    let cells = || cols.iter().flat_map(|&col| (0..truth.len()).map(move |row| (row, col)));
    let (mut is_positive, mut values) = (Vec::new(), Vec::new());
    for (row, col) in cells() {
        let score = scores.get(row, col);
        ensure!(!score.is_nan(), Data, "the score of row {row}, column {col} is NaN");
        is_positive.push(truth[row] == Some(col as u32));
        values.push(score);
    }
    let weights = scores.weights().map(|weights| weights.repeat(cols.len()));
    Ok(Ranking::new(&is_positive, &values, weights.as_deref())?.roc_auc())
}

/// Checks the shapes, and finds the column of each row's true label.
fn true_columns<L: Label>(
    truth: &[L],
    matrix: Features<'_>,
    labels: &[L],
    weights: Option<&[f64]>,
) -> Result<Vec<Option<u32>>> {
    check_pairs(truth.len(), matrix.n_rows(), weights)?;
    let (n_labels, n_cols) = (labels.len(), matrix.n_cols());
    ensure!(n_cols == n_labels, Shape, "expected {n_labels} columns, one a label, got {n_cols}");
    let mut columns = BTreeMap::new();
    for (col, label) in labels.iter().enumerate() {
        let is_new = columns.insert(label, col as u32).is_none();
        ensure!(is_new, Data, "the label {label} names two columns");
    }
    Ok(truth.iter().map(|label| columns.get(label).copied()).collect())
}
