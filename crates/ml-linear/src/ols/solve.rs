//! Least squares by the normal equations, in as much precision as the problem needs.
//!
//! One pass in the data's own precision gives the solution and an estimate of how much rounding was
//! amplified. Only if digits are at risk does the next precision get its turn, up to 106 bits.

use std::ops::Range;

use ml_core::linalg::{Cholesky, dot};
use ml_core::{Context, Features, Precision, Result};

use super::design::Design;
use super::extended;
use super::wide::Wide;
use crate::passes::{Scatter, rough_means};

/// Up to this many multiplications, extended precision takes only microseconds.
const SMALL: usize = 1 << 14;

pub(super) struct Solution {
    /// Whether each term of the design is aliased. The other fields leave out those that are.
    pub(super) aliased: Vec<bool>,
    pub(super) slopes: Vec<Wide>,
    pub(super) offset: Wide,
    /// The mean of each term, or 0 without an intercept.
    pub(super) means: Vec<f64>,
    /// The triangular R for which R R' is the inverse of the terms' centred cross products.
    pub(super) root: Vec<f64>,
    pub(super) weight: f64,
    pub(super) residual_squares: f64,
    /// About the mean, or about 0 without an intercept.
    pub(super) total_squares: f64,
}

pub(super) fn solve(
    design: &Design,
    x: Features<'_>,
    y: &[f64],
    context: &Context,
) -> Result<Solution> {
    let width = design.terms.len() + 1;
    if x.n_rows() > width && x.n_rows() * width * width > SMALL {
        if x.precision() == Precision::F32 && !x.is_sparse() && design.is_plain() {
            let scatter = Scatter::of(x, Some(y), design.intercept, Precision::F32, context);
            let trusted = scatter.ok().filter(Scatter::is_clear_of_underflow);
            if let Some(solution) = trusted.and_then(|scatter| from_scatter(scatter, 100.0)) {
                return Ok(solution);
            }
        }
        if let Some(solution) = from_scatter(scatter(design, x, y, context)?, 1e4) {
            return Ok(solution);
        }
    }
    extended::solve(design, x, y, context)
}

fn scatter<'a>(
    design: &Design,
    x: Features<'a>,
    y: &'a [f64],
    context: &Context,
) -> Result<Scatter<'a>> {
    if design.is_plain() {
        return Scatter::of(x, Some(y), design.intercept, Precision::F64, context);
    }
    let mut shift = vec![0.0; design.terms.len()];
    if design.intercept {
        let mut row = shift.clone();
        design.write(Features::one_row(&rough_means(x)), &shift, &mut row, shift.len());
        shift = row;
    }
    let write = |rows: Range<usize>, out: &mut [f64], stride: usize| {
        design.write(x.rows(rows), &shift, out, stride);
    };
    let mut scatter = Scatter::new(x, Some(y), design.intercept);
    scatter.grow_with(&shift, &write, context)?;
    Ok(scatter)
}

/// The solution, unless it amplifies rounding errors by more than `allowed`.
fn from_scatter(mut scatter: Scatter<'_>, allowed: f64) -> Option<Solution> {
    let size = scatter.size();
    let factor = Cholesky::new(std::mem::take(&mut scatter.xx), size)?;
    let mut slopes = scatter.xy.clone();
    factor.solve(&mut slopes);
    let root = factor.inverse_root();
    let inflation = |(row, squares): (&[f64], &f64)| dot(row, row) * squares;
    let mut inflations =
        root.chunks_exact(size.max(1)).zip(&scatter.shifted_squares).map(inflation);
    // The residual is a difference of sums of this size.
    let parts = slopes.iter().zip(&scatter.shifted_squares).map(|(b, squares)| b * b * squares);
    let residual_squares = scatter.yy - dot(&slopes, &scatter.xy);
    let trusted = inflations.all(|inflation| inflation <= allowed)
        && scatter.yy + parts.sum::<f64>() < 10.0 * allowed * residual_squares;
    trusted.then(|| Solution {
        aliased: vec![false; size],
        offset: (scatter.y_mean - dot(&slopes, &scatter.means)).into(),
        slopes: slopes.into_iter().map(Wide::from).collect(),
        root,
        weight: scatter.weight(),
        residual_squares,
        total_squares: scatter.yy,
        means: scatter.means,
    })
}

/// The columns of `x` that are combinations of the intercept and those before them.
pub(crate) fn aliased_columns(
    x: Features<'_>,
    intercept: bool,
    context: &Context,
) -> Result<Vec<usize>> {
    // Any target will do that the columns do not explain.
    let y: Vec<f64> = (0..x.n_rows()).map(|row| (row as f64 * 0.618_034).fract()).collect();
    let aliased = solve(&Design::new(x, 1, intercept)?, x, &y, context)?.aliased;
    Ok((0..x.n_cols()).filter(|&col| aliased[col]).collect())
}
