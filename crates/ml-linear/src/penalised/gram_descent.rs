//! Coordinate descent on cross products (Friedman, Hastie and Tibshirani, 2010), finished by Newton
//! steps: once the signs settle the problem is quadratic, however correlated the columns are.

use ml_core::linalg::{Cholesky, add_scaled, dot};
use ml_core::{Context, Result};

use super::Goal;
use crate::passes::Scatter;

/// Improves `slopes`, and returns whether they converged.
pub(super) fn solve(
    scatter: &Scatter<'_>,
    slopes: &mut [f64],
    goal: &Goal,
    context: &Context,
) -> Result<bool> {
    let size = slopes.len();
    let row = |col: usize| &scatter.xx[col * size..][..size];
    let fresh_pulls = |slopes: &[f64]| -> Vec<f64> {
        (0..size).map(|col| scatter.xy[col] - dot(row(col), slopes)).collect()
    };
    let (mut pulls, mut gap, mut since_newton) = (fresh_pulls(slopes), 0.0, 0);
    for _ in 0..goal.max_iter {
        context.check()?;
        let (mut moved, mut scale, mut support) = (0.0f64, scatter.yy, 0);
        for col in 0..size {
            let (old, squares) = (slopes[col], scatter.squares(col));
            let new = goal.best(old, squares, pulls[col]);
            if new != old {
                add_scaled(&mut pulls, old - new, row(col));
                (slopes[col], moved) = (new, moved.max((new - old).powi(2) * squares));
            }
            (scale, support) = (scale + new * new * squares, support + usize::from(new != 0.0));
        }
        gap = goal.gap(slopes, &pulls, scatter.yy - dot(slopes, &scatter.xy) - dot(slopes, &pulls));
        // Sweeps are so cheap here that it pays to go well past the tolerance.
        if gap <= goal.tol.powi(3) || moved <= 1e-28 * scale {
            return Ok(true);
        }
        since_newton += 1;
        if since_newton > 2 + support / 16 {
            // A step that ends where a coefficient reaches zero is followed by one without it.
            (0..8).any(|_| newton_step(scatter, slopes, &fresh_pulls(slopes), goal));
            (pulls, since_newton) = (fresh_pulls(slopes), 0);
        }
    }
    Ok(gap <= goal.tol)
}

/// Moves towards the best coefficients with the same signs. Returns false if one reached zero first.
fn newton_step(scatter: &Scatter<'_>, slopes: &mut [f64], pulls: &[f64], goal: &Goal) -> bool {
    let size = slopes.len();
    let support: Vec<usize> = (0..size).filter(|&col| slopes[col] != 0.0).collect();
    let cell = |a: usize, b: usize| {
        let cell = scatter.xx[a * size + b];
        if a == b { cell * (1.0 + 1e-12) + goal.l2 } else { cell }
    };
    let matrix = support.iter().flat_map(|&a| support.iter().map(move |&b| cell(a, b))).collect();
    let Some(factor) = Cholesky::new(matrix, support.len()) else { return true };
    let pull = |&col: &usize| pulls[col] - goal.l2 * slopes[col] - goal.l1.copysign(slopes[col]);
    let mut steps: Vec<f64> = support.iter().map(pull).collect();
    factor.solve(&mut steps);
    let to_zero =
        |slope: f64, step: f64| if slope * step < 0.0 { -slope / step } else { f64::INFINITY };
    let reach = support
        .iter()
        .zip(&steps)
        .fold(1.0, |reach, (&col, &step)| to_zero(slopes[col], step).min(reach));
    for (&col, &step) in support.iter().zip(&steps) {
        slopes[col] =
            if to_zero(slopes[col], step) <= reach { 0.0 } else { slopes[col] + reach * step };
    }
    reach == 1.0
}
