//! The two scores that algorithms report about themselves. `ml-eval` has them with all the others.

use crate::{Moments, Result, Target, check_weights, ensure};

/// Refuses truths, predictions and weights that are empty or differ in number.
pub fn check_pairs(n_truths: usize, n_predictions: usize, weights: Option<&[f64]>) -> Result<()> {
    ensure!(
        n_truths == n_predictions,
        Shape,
        "expected {n_truths} predictions, one for each true value, got {n_predictions}"
    );
    ensure!(n_truths > 0, Shape, "expected at least 1 row to score, got 0");
    weights.map_or(Ok(()), |weights| check_weights(weights, n_truths))
}

/// The weighted mean of `value` over `n_rows` rows. A row without weight is not looked at.
pub fn weighted_mean(n_rows: usize, weights: Option<&[f64]>, value: impl Fn(usize) -> f64) -> f64 {
    let weighted = (0..n_rows).map(|row| (row, weights.map_or(1.0, |weights| weights[row])));
    let add = |(sum, total), (row, weight)| (sum + weight * value(row), total + weight);
    let (sum, total): (f64, f64) = weighted.filter(|row| row.1 > 0.0).fold((0.0, 0.0), add);
    sum / total
}

/// The share of predictions that are right.
pub fn accuracy<L: PartialEq>(
    truth: &[L],
    predicted: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    check_pairs(truth.len(), predicted.len(), weights)?;
    Ok(weighted_mean(truth.len(), weights, |row| f64::from(truth[row] == predicted[row])))
}

/// The share of the truth's variance that the predictions explain; `None` if it has none.
pub fn r2(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<Option<f64>> {
    check_pairs(truth.len(), predicted.len(), weights)?;
    truth.check(truth.len())?;
    predicted.check(truth.len()).map_err(|error| error.at("among the predictions"))?;
    let variance = Moments::of(truth, weights).variance();
    let error = weighted_mean(truth.len(), weights, |row| (truth[row] - predicted[row]).powi(2));
    ensure!(variance.is_finite(), Numerical, "the variance of the target overflows; rescale it");
    Ok((variance > 0.0).then(|| 1.0 - error / variance))
}
