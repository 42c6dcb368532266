//! Metrics of predicted numbers.

use ml_core::math::power_of_two_below;
use ml_core::scores::{check_pairs, r2, weighted_mean};
use ml_core::{Result, Target, ensure};

/// The mean absolute error.
pub fn mae(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    power_mean_error(truth, predicted, weights, |error| error, |mean| mean)
}

/// The root of the mean squared error.
pub fn rmse(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    power_mean_error(truth, predicted, weights, |error| error * error, f64::sqrt)
}

/// The mean squared error.
pub fn mse(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    finite(rmse(truth, predicted, weights)?.powi(2))
}

/// R² with a penalty for each of `n_features`, the intercept not counted among them.
///
/// Rows without weight are not counted. `None` if R² is, or if no degree of freedom is left.
pub fn adjusted_r2(
    truth: &[f64],
    predicted: &[f64],
    n_features: usize,
    weights: Option<&[f64]>,
) -> Result<Option<f64>> {
    let r2 = r2(truth, predicted, weights)?;
    let n_rows = weights.map_or(truth.len(), |all| all.iter().filter(|&&w| w > 0.0).count());
    let (total, left) = (n_rows - 1, (n_rows - 1).saturating_sub(n_features));
    Ok(r2.filter(|_| left > 0).map(|r2| 1.0 - (1.0 - r2) * total as f64 / left as f64))
}

/// Errors are taken in units of the largest, so that their powers neither overflow nor vanish.
fn power_mean_error(
    truth: &[f64],
    predicted: &[f64],
    weights: Option<&[f64]>,
    power: impl Fn(f64) -> f64,
    root: impl Fn(f64) -> f64,
) -> Result<f64> {
    let n_rows = truth.len();
    check_pairs(n_rows, predicted.len(), weights)?;
    truth.check(n_rows)?;
    predicted.check(n_rows).map_err(|error| error.at("among the predictions"))?;
    let error = |row: usize| (truth[row] - predicted[row]).abs();
    let counted = (0..n_rows).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let largest = finite(counted.map(error).fold(0.0, f64::max))?;
    let unit = power_of_two_below(largest);
    Ok(unit * root(weighted_mean(n_rows, weights, |row| power(error(row) / unit))))
}

fn finite(value: f64) -> Result<f64> {
    ensure!(value.is_finite(), Numerical, "the errors overflow; rescale the target");
    Ok(value)
}
