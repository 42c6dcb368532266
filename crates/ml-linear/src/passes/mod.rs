//! The passes over the rows that every model here is built from. None of them copies the matrix to
//! centre it: a block is shifted while it is in the cache, and sparse rows are centred afterwards.

mod block;
mod columns;
mod map;
mod operator;
mod scatter;

pub(crate) use block::{block_rows, pack, rough_means};
pub(crate) use columns::Columns;
pub(crate) use map::LinearMap;
use ml_core::{Context, Estimator, Features, Moments, Result, Target, ensure};
pub(crate) use operator::Operator;
pub(crate) use scatter::{Scatter, outer_gram};

/// [`Estimator::train`] without a pass of its own to look for NaN and infinity, which would add a
/// third to a fit that reads the data once. `learn` must fail on them; only then are they looked for.
pub(crate) fn train_unscanned<E: Estimator>(
    estimator: &E,
    x: Features<'_>,
    y: &E::Target,
    context: &Context,
) -> Result<E::Model> {
    estimator.check_settings()?;
    y.check(x.n_rows())?;
    let plain = !x.is_sparse() && x.weights().is_none() && x.categorical().is_empty();
    let unscanned = plain && x.n_stored() >= 1 << 16 && x.n_rows() <= i32::MAX as usize;
    (if unscanned { x.rows(0..1) } else { x }).check_for_training(estimator.accepts())?;
    context.check()?;
    estimator.learn(x, y, context).or_else(|error| {
        x.check_for_training(estimator.accepts())?;
        Err(error)
    })
}

/// Refuses sums that have overflowed.
pub(crate) fn check_finite<'a>(sums: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    ensure!(
        sums.into_iter().fold(true, |finite, sum| finite & sum.is_finite()),
        Numerical,
        "the values are so large that their squares overflow; rescale the columns or the target"
    );
    Ok(())
}

/// The weight of all the rows.
pub(crate) fn total_weight(x: Features<'_>) -> f64 {
    x.weights().map_or(x.n_rows() as f64, |weights| weights.iter().sum())
}

/// Each column's centre, which is its mean or else 0, and its sum of squares about that.
pub(crate) fn centres_and_squares(x: Features<'_>, centred: bool) -> Result<(Vec<f64>, Vec<f64>)> {
    let about = |moments| about_centre(moments, centred);
    let (centres, squares): (Vec<f64>, Vec<f64>) =
        Moments::of_columns(x).into_iter().map(about).unzip();
    check_finite(&squares)?;
    Ok((centres, squares))
}

/// The mean, or else 0, and the sum of squares about it.
pub(crate) fn about_centre(
    Moments { weight, mean, squares }: Moments,
    centred: bool,
) -> (f64, f64) {
    if centred { (mean, squares) } else { (0.0, squares + weight * mean * mean) }
}
