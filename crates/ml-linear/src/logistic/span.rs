//! A start for wide data. Under an L2 penalty the best coefficients are a combination of the rows, so
//! the problem can be solved in the rows' span: a column for each row, whatever the number of features.

use ml_core::linalg::{Cholesky, transposed};
use ml_core::{Context, Dense, Features, Result};

use super::curvature::Shape;
use super::loss::Loss;
use super::{LogisticClassifier, quasi_newton};
use crate::passes::{Operator, centres_and_squares, outer_gram};

/// Beyond this, the products of the rows cost more than the passes that they save.
const MAX_ROWS: usize = 1024;
/// Centring and repeated rows leave directions empty, so each row's square is raised by this share.
const LIFT: f64 = 1e-10;
/// How much of a score may rest on that lift, which is far above the rounding of the products.
const MAX_DRIFT: f64 = 1e-6;

pub(super) fn suits(loss: &Loss<'_>) -> bool {
    let x = loss.operator.x;
    loss.l2 > 0.0 && !x.is_sparse() && x.n_rows() <= MAX_ROWS && x.n_cols() >= 4 * x.n_rows()
}

/// The optimum; `None` if the products of the rows lose its digits, as when one column dwarfs the rest.
pub(super) fn solve(
    loss: &Loss<'_>,
    settings: &LogisticClassifier,
    context: &Context,
) -> Result<Option<Vec<f64>>> {
    let (x, width) = (loss.operator.x, loss.width);
    let size = x.n_rows();
    // A row of no weight could be far enough to drown the others.
    if x.weights().is_some_and(|weights| weights.contains(&0.0)) {
        return Ok(None);
    }
    let mut products = outer_gram(x.with_optional_weights(None), &loss.operator.centre, context)?;
    let lifts = Vec::from_iter(products.iter().step_by(size + 1).map(|square| LIFT * square));
    products.iter_mut().step_by(size + 1).zip(&lifts).for_each(|(cell, lift)| *cell += lift);
    let Some(factor) = Cholesky::new(products, size) else { return Ok(None) };
    // The rows of the factor have the same products as those of the data.
    let upper = factor.upper();
    let rows = Features::from(Dense::from_rows(&upper, size, size).transpose());
    let rows = rows.with_optional_weights(x.weights());
    let small = Loss {
        operator: Operator::new(rows, vec![0.0; size]),
        squares: centres_and_squares(rows, false)?.1,
        targets: loss.targets.clone(),
        totals: loss.totals.clone(),
        fixed: Vec::from_iter((!loss.has_intercept()).then_some(size)),
        ..*loss
    };
    let mut found = small.start();
    let converged =
        quasi_newton::minimise(&small, &mut found, settings, Shape::Diagonal, &context.quiet())?;
    let offsets = found.split_off(size * width);
    let mut by_class = transposed(&found, size, width);
    by_class.chunks_exact_mut(size).for_each(|slopes| factor.solve_upper(slopes));
    let mut drifts = by_class.iter().zip(lifts.iter().cycle()).map(|(share, lift)| share * lift);
    if !converged || !drifts.all(|drift| drift.abs() <= MAX_DRIFT) {
        return Ok(None);
    }
    let mut coefficients = loss.operator.transposed_times(&transposed(&by_class, width, size));
    coefficients[loss.n_cols() * width..].copy_from_slice(&offsets);
    Ok(Some(coefficients))
}
