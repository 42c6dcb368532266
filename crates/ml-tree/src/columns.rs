//! Work on each column of a matrix, whatever its layout.

use std::ops::Range;

use ml_core::{Context, Dense, Features, Real, Result, with_values};
use rayon::prelude::*;

/// Row-major input is turned into columns a band at a time, of about this size.
const BAND_BYTES: usize = 2 << 20;

/// Whether each column is categorical.
pub(crate) fn categorical_marks(x: Features<'_>) -> Vec<bool> {
    let mut marks = vec![false; x.n_cols()];
    x.categorical().iter().for_each(|&col| marks[col] = true);
    marks
}

/// Calls `map`, in parallel, with each column's number and values.
pub(crate) fn map_columns<T: Real, R: Send>(
    x: Dense<'_, T>,
    context: &Context,
    map: impl Fn(usize, &[T]) -> R + Sync,
) -> Result<Vec<R>> {
    in_bands(x.n_cols(), x.n_rows() * size_of::<T>(), context, |cols| {
        let values = x.columns(cols.clone()).transpose().row_major();
        cols.zip(values.chunks(x.n_rows())).map(|(col, values)| map(col, values)).collect()
    })
}

/// Calls `map`, in parallel, with each column's number and the values that it stores in `rows`.
pub(crate) fn map_sampled_columns<R: Send>(
    x: Features<'_>,
    rows: &[usize],
    context: &Context,
    map: impl Fn(usize, &[f64]) -> R + Sync,
) -> Result<Vec<R>> {
    let sample = x.is_sparse().then(|| x.select_rows(rows));
    with_values!(
        sample.as_ref().map_or(x, |sample| sample.view()),
        |x| in_bands(x.n_cols(), rows.len() * size_of::<f64>(), context, |cols| {
            let mut values = vec![0.0; cols.len() * rows.len()];
            for (at, &row) in rows.iter().enumerate() {
                let cells = values[at..].iter_mut().step_by(rows.len());
                cells.zip(cols.clone()).for_each(|(cell, col)| *cell = x.get(row, col).to_f64());
            }
            cols.zip(values.chunks(rows.len())).map(|(col, values)| map(col, values)).collect()
        }),
        |x| {
            let (offsets, _, values) = x.by_columns();
            let stored =
                |col: usize| values[offsets[col]..offsets[col + 1]].iter().map(|v| v.to_f64());
            in_bands(x.n_cols(), 1, context, |cols| {
                cols.map(|col| map(col, &stored(col).collect::<Vec<_>>())).collect()
            })
        }
    )
}

fn in_bands<R: Send>(
    n_cols: usize,
    column_bytes: usize,
    context: &Context,
    map: impl Fn(Range<usize>) -> Vec<R> + Sync,
) -> Result<Vec<R>> {
    let width = (BAND_BYTES / column_bytes).clamp(1, 16).min(n_cols.div_ceil(8));
    let band =
        |band: usize| context.check().map(|()| map(band * width..n_cols.min((band + 1) * width)));
    let bands = (0..n_cols.div_ceil(width)).into_par_iter().map(band);
    Ok(bands.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect())
}
