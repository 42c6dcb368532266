//! Coordinate descent on the residuals, for columns that are sparse or too many for their products.
//! Centring is carried in one number, the residuals' sum, so that a step touches only stored cells.

use ml_core::{Context, Moments, Result};
use rayon::prelude::*;

use super::{Descent, Goal};
use crate::passes::{Columns, about_centre, check_finite};

/// The most sweeps over the working set between two checks of all the columns.
const SWEEPS: usize = 20;

struct State<'a> {
    columns: &'a Columns,
    weights: Vec<f64>,
    total_weight: f64,
    /// The target less the stored columns' part of the prediction, times the row's weight.
    residuals: Vec<f64>,
    /// What centring subtracts from the residuals.
    residual_mean: f64,
}

impl State<'_> {
    /// The mean of a column, or 0 without an intercept, and its squares about that.
    fn moments(&self, col: usize, intercept: bool) -> (f64, f64) {
        let cells = || self.columns.column(col).map(|(row, value)| (self.weights[row], value));
        let (stored, sum) = cells().fold((0.0, 0.0), |(a, b), (w, value)| (a + w, b + w * value));
        let mean = if intercept { sum / self.total_weight } else { 0.0 };
        let squares: f64 = cells().map(|(weight, value)| weight * (value - mean).powi(2)).sum();
        (mean, squares + (self.total_weight - stored).max(0.0) * mean * mean)
    }

    fn pull(&self, col: usize, mean: f64) -> f64 {
        let stored: f64 = self.columns.column(col).map(|(row, v)| v * self.residuals[row]).sum();
        stored - mean * self.residual_mean * self.total_weight
    }

    fn step(&mut self, col: usize, mean: f64, by: f64) {
        for (row, value) in self.columns.column(col) {
            self.residuals[row] -= by * value * self.weights[row];
        }
        self.residual_mean -= by * mean;
    }

    fn residual_squares(&self) -> f64 {
        let rows = self.residuals.iter().zip(&self.weights).filter(|(_, weight)| **weight > 0.0);
        rows.map(|(residual, w)| w * (residual / w - self.residual_mean).powi(2)).sum()
    }
}

pub(super) fn solve(descent: &mut Descent<'_>, goal: &Goal, context: &Context) -> Result<bool> {
    let Descent { operator, y, intercept, .. } = *descent;
    let (y_mean, y_squares) = about_centre(Moments::of(y, descent.weights), intercept);
    let weights: Vec<f64> = (0..y.len()).map(|row| descent.weight(row)).collect();
    let mut state = State {
        columns: operator.columns(),
        total_weight: weights.iter().sum(),
        residuals: y.iter().zip(&weights).map(|(y, weight)| weight * (y - y_mean)).collect(),
        weights,
        residual_mean: 0.0,
    };
    let (offset, slopes) = descent.coefficients.split_last_mut().expect("an offset");
    let all = || (0..operator.centre.len()).into_par_iter().with_min_len(1024);
    let (means, squares): (Vec<f64>, Vec<f64>) =
        all().map(|col| state.moments(col, intercept)).unzip();
    check_finite(squares.iter().chain([&y_squares]))?;
    for (col, &slope) in slopes.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
        state.step(col, means[col], slope);
    }
    let (stage, mut converged) = (context.stage("iterations", goal.max_iter), false);
    for _ in 0..goal.max_iter {
        let pulls: Vec<f64> = all().map(|col| state.pull(col, means[col])).collect();
        converged |= goal.gap(slopes, &pulls, state.residual_squares()) <= goal.tol;
        if converged {
            break;
        }
        let matters = |&col: &usize| slopes[col] != 0.0 || pulls[col].abs() > goal.l1;
        let set: Vec<usize> = (0..slopes.len()).filter(matters).collect();
        let mut first = None;
        for _ in 0..SWEEPS {
            let mut moved = 0.0;
            for &col in &set {
                let old = slopes[col];
                slopes[col] = goal.best(old, squares[col], state.pull(col, means[col]));
                if slopes[col] != old {
                    state.step(col, means[col], slopes[col] - old);
                    moved += (slopes[col] - old).powi(2) * squares[col];
                }
            }
            if moved <= 1e-3 * *first.get_or_insert(moved) {
                break;
            }
        }
        converged = first.is_some_and(|moved| moved <= 1e-28 * y_squares);
        stage.advance(1)?;
    }
    let uncentred =
        if operator.x.is_sparse() { ml_core::linalg::dot(slopes, &operator.centre) } else { 0.0 };
    *offset = y_mean + state.residual_mean + uncentred;
    Ok(converged)
}
