//! The elastic net on a working set (as in Massias, Gramfort and Salmon's Celer).
//!
//! Only the cross products of columns that might matter are computed. The problem is solved on those
//! without touching the rows, and one pass then checks the other columns and adds any that should
//! not be zero. The set and its products carry over to the next strength.

use ml_core::linalg::dot;
use ml_core::{Context, Moments, Precision, Result};

use super::{gram_descent, sparse_descent};
use crate::passes::{Operator, Scatter, about_centre, check_finite};

/// Up to this many columns, all the products cost less than the passes that would avoid them.
pub(crate) const FEW: usize = 192;
/// Columns this close to entering join the set early, which usually saves a round.
const NEARLY: f64 = 0.75;

/// Minimise `Σ weight residual² / 2 + l1 Σ |coefficient| + l2 Σ coefficient² / 2`.
pub(crate) struct Goal {
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) tol: f64,
    pub(crate) max_iter: usize,
}

impl Goal {
    /// The best value of one coefficient, given its column's squares and product with the residual.
    pub(super) fn best(&self, old: f64, squares: f64, pull: f64) -> f64 {
        let free = pull + squares * old;
        match free.abs() - self.l1 {
            excess if excess > 0.0 && squares > 0.0 => excess.copysign(free) / (squares + self.l2),
            _ => 0.0,
        }
    }

    /// The duality gap, which bounds the distance from the best objective, as a share of the objective.
    pub(super) fn gap(&self, slopes: &[f64], pulls: &[f64], residual_squares: f64) -> f64 {
        let (mut steepest, mut work, mut size) = (self.l1, 0.0, 0.0);
        for (slope, pull) in slopes.iter().zip(pulls) {
            let pull = pull - self.l2 * slope;
            (steepest, work, size) =
                (steepest.max(pull.abs()), work + slope * pull, size + slope.abs());
        }
        let smooth = (residual_squares.max(0.0) + self.l2 * dot(slopes, slopes)) / 2.0;
        let feasible = self.l1 / steepest;
        let gap = (1.0 - feasible).powi(2) * smooth + self.l1 * size - feasible * work;
        if gap > 0.0 { gap / (smooth + self.l1 * size) } else { 0.0 }
    }
}

pub(crate) struct Descent<'a> {
    pub(super) operator: &'a Operator<'a>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) y: &'a [f64],
    pub(super) intercept: bool,
    /// The operator's coefficients, offset last. They are where the next solve starts.
    pub(crate) coefficients: Vec<f64>,
    takes_all: bool,
    set: Vec<usize>,
    scatter: Scatter<'a>,
}

impl<'a> Descent<'a> {
    /// `many` says that there will be enough solves to pay for all the products at once.
    pub(crate) fn new(
        operator: &'a Operator<'a>,
        weights: Option<&'a [f64]>,
        y: &'a [f64],
        intercept: bool,
        many: bool,
    ) -> Self {
        let x = operator.x.with_optional_weights(weights);
        let (coefficients, scatter) =
            (vec![0.0; x.n_cols() + 1], Scatter::new(x, Some(y), intercept));
        let takes_all = x.n_cols() <= FEW || (many && x.n_cols() <= x.n_rows());
        Self { operator, weights, y, intercept, coefficients, takes_all, set: Vec::new(), scatter }
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Returns whether it converged.
    pub(crate) fn solve(&mut self, goal: &Goal, context: &Context) -> Result<bool> {
        let (x, n_cols) = (self.operator.x, self.operator.x.n_cols());
        let limit = if x.is_sparse() { FEW } else { (2 * x.n_rows()).clamp(1024, 4096) };
        let stage = context.stage("columns", n_cols);
        let mut joining: Vec<usize> =
            self.outside().filter(|&c| self.coefficients[c] != 0.0).collect();
        loop {
            let size = self.set.len() + joining.len();
            if size > limit || (x.is_sparse() && n_cols > limit) {
                return sparse_descent::solve(self, goal, context);
            }
            if n_cols <= limit && (self.takes_all || 4 * size > 3 * n_cols) {
                joining = self.outside().collect();
            }
            self.admit(&joining, context)?;
            stage.advance(joining.len())?;
            let converged = self.solve_on_set(goal, context)?;
            if self.set.len() == n_cols {
                return Ok(converged);
            }
            let pulls = self.pulls()?;
            joining = self.outside().filter(|&col| pulls[col].abs() > NEARLY * goal.l1).collect();
            if joining.iter().all(|&col| pulls[col].abs() <= goal.l1) {
                return Ok(converged);
            }
            joining.sort_by(|&a, &b| pulls[b].abs().total_cmp(&pulls[a].abs()));
            let support = self.coefficients.iter().filter(|&&slope| slope != 0.0).count();
            joining.truncate((3 * support / 2).max(FEW));
            joining.sort_unstable();
        }
    }

    fn outside(&self) -> impl Iterator<Item = usize> + use<> {
        let mut inside = vec![false; self.operator.x.n_cols()];
        self.set.iter().for_each(|&col| inside[col] = true);
        (0..inside.len()).filter(move |&col| !inside[col])
    }

    fn admit(&mut self, columns: &[usize], context: &Context) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        self.set.extend(columns);
        let shift: Vec<f64> = self.set.iter().map(|&col| self.operator.centre[col]).collect();
        let is_all = columns.len() == self.operator.x.n_cols();
        self.scatter.grow((!is_all).then_some(&self.set), &shift, Precision::F64, context)
    }

    fn solve_on_set(&mut self, goal: &Goal, context: &Context) -> Result<bool> {
        let mut slopes: Vec<f64> = self.set.iter().map(|&col| self.coefficients[col]).collect();
        let (converged, mut offset) = match slopes.len() {
            0 => (true, about_centre(Moments::of(self.y, self.weights), self.intercept).0),
            _ => (
                gram_descent::solve(&self.scatter, &mut slopes, goal, context)?,
                self.scatter.y_mean,
            ),
        };
        for ((&col, slope), mean) in self.set.iter().zip(slopes).zip(&self.scatter.means) {
            self.coefficients[col] = slope;
            offset -= slope * (mean - self.operator.centre[col]);
        }
        *self.coefficients.last_mut().expect("an offset") = offset;
        Ok(converged)
    }

    /// The product of each column with the weighted residuals.
    fn pulls(&self) -> Result<Vec<f64>> {
        let (_, pulls) = self.operator.round_trip(&self.coefficients, &|rows, outputs| {
            rows.zip(outputs).for_each(|(row, out)| *out = self.weight(row) * (self.y[row] - *out));
            0.0
        });
        check_finite(&pulls)?;
        Ok(pulls)
    }
}
