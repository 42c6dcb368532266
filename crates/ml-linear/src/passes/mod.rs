//! The passes over the rows that every model here is built from. None of them copies the matrix to
//! centre it: a block is shifted while it is in the cache, and sparse rows are centred afterwards.

mod block;
mod columns;
mod kernels;
mod map;
mod operator;
mod scatter;

pub(crate) use block::{block_rows, pack, rough_means};
pub(crate) use columns::Columns;
pub(crate) use map::LinearMap;
use ml_core::{Context, Estimator, Features, Moments, Predictor, Result, Target, ensure};
pub(crate) use operator::Operator;
use rayon::prelude::*;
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

/// [`Predictor::outputs_into`] for a model that multiplies every cell. NaN or infinity in a row
/// then shows in its outputs, and a product limited by memory need not read the row twice.
pub(crate) fn predict_unscanned(
    model: &impl Predictor,
    x: Features<'_>,
    out: &mut [f64],
) -> Result<()> {
    let write = |block: Features<'_>, out: &mut [f64]| model.write_outputs(block, out);
    if is_large_and_plain(x)
        && x.n_cols() == model.n_features()
        && all_sound(x, model.n_outputs(), out, &write, |value| value.is_finite())
    {
        return Ok(());
    }
    model.map_blocks(x, model.n_outputs(), out, write)
}

/// Writes `width` outputs a row in parallel, and returns whether they fitted and are all `sound`.
pub(crate) fn all_sound<T: Send>(
    x: Features<'_>,
    width: usize,
    out: &mut [T],
    write: &(dyn Fn(Features<'_>, &mut [T]) + Sync),
    sound: impl Fn(&T) -> bool + Sync,
) -> bool {
    let tall = block_rows(x);
    let block = |(block, out): (usize, &mut [T])| {
        write(x.rows(block * tall..block * tall + out.len() / width), out);
        out.iter().fold(true, |all, value| all & sound(value))
    };
    out.len() == x.n_rows() * width && out.par_chunks_mut(tall * width).enumerate().all(block)
}

pub(crate) fn is_large_and_plain(x: Features<'_>) -> bool {
    x.categorical().is_empty() && x.n_rows() > block_rows(x) && x.n_stored() >= 1 << 16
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
