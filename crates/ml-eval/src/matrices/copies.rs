//! Copies of some rows of a matrix, as they are or with one column changed.

use std::sync::{Mutex, PoisonError};

use ml_core::{
    Csr, Dense, FeatureMatrix, Features, Real, Result, Target, bytemuck, ensure, with_values,
};
use rayon::prelude::*;

/// The values that one thread copies at a time.
const BLOCK_VALUES: usize = 1 << 17;

/// Memory for dense rows, kept from fold to fold: touching fresh pages takes longer than a linear
/// model's whole fit.
#[derive(Default)]
pub(super) struct Buffers(Mutex<Vec<Vec<f64>>>);

impl Buffers {
    /// Calls `read` on a copy of `rows`, with their weights.
    pub(super) fn with_rows<R>(
        &self,
        x: Features<'_>,
        rows: &[usize],
        read: impl FnOnce(Features<'_>) -> R,
    ) -> R {
        let spares = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = spares().pop().unwrap_or_default();
        let weights = x.weights().map(|weights| weights.select(rows));
        let copy = with_values!(x, |dense| gather(dense, rows, &mut buffer), |_| {
            return read(x.select_rows(rows).view());
        });
        let result =
            read(copy.with_categorical(x.categorical()).with_optional_weights(weights.as_deref()));
        spares().push(buffer);
        result
    }
}

fn gather<'a, T: Real>(x: Dense<'_, T>, rows: &[usize], buffer: &'a mut Vec<f64>) -> Features<'a> {
    let (width, len) = (x.n_cols(), rows.len() * x.n_cols());
    let room = |n_rows: usize| (n_rows * width * size_of::<T>()).div_ceil(size_of::<f64>());
    if buffer.len() < room(rows.len()) {
        // Pages that are never touched cost nothing, and any other fold then fits too.
        *buffer = vec![0.0; room(rows.len().max(x.n_rows()))];
    }
    let values: &mut [T] = &mut bytemuck::cast_slice_mut(buffer)[..len];
    let step = BLOCK_VALUES.div_ceil(width);
    values.par_chunks_mut(step * width).zip(rows.par_chunks(step)).for_each(|(out, rows)| {
        for (out, &row) in out.chunks_exact_mut(width).zip(rows) {
            match x.as_row(row) {
                Some(values) => out.copy_from_slice(values),
                None => x.for_each_in_row(row, |col, value| out[col] = value),
            }
        }
    });
    Dense::from_rows(values, rows.len(), width).into()
}

pub(super) fn check_column(x: Features<'_>, column: usize) -> Result<()> {
    ensure!(column < x.n_cols(), Shape, "expected a column below {}, got {column}", x.n_cols());
    Ok(())
}

/// A copy of `rows`, with the values of `donors` in one column.
pub(super) fn altered(
    x: Features<'_>,
    rows: &[usize],
    col: usize,
    donors: &[usize],
) -> Result<FeatureMatrix> {
    check_column(x, col)?;
    let pairs = || rows.iter().copied().zip(donors.iter().copied());
    let matrix = with_values!(x, |dense| altered_dense(dense, col, pairs()), |sparse| {
        altered_sparse(sparse, col, pairs())
    });
    Ok(matrix?.with_categorical(x.categorical().to_vec()))
}

fn altered_dense<T: Real>(
    x: Dense<'_, T>,
    col: usize,
    pairs: impl ExactSizeIterator<Item = (usize, usize)>,
) -> Result<FeatureMatrix> {
    let n_rows = pairs.len();
    let mut values = vec![T::ZERO; n_rows * x.n_cols()];
    for (out, (row, donor)) in values.chunks_exact_mut(x.n_cols()).zip(pairs) {
        x.for_each_in_row(row, |col, value| out[col] = value);
        out[col] = x.get(donor, col);
    }
    FeatureMatrix::row_major(values, n_rows, x.n_cols())
}

fn altered_sparse<T: Real>(
    x: Csr<'_, T>,
    col: usize,
    pairs: impl Iterator<Item = (usize, usize)>,
) -> Result<FeatureMatrix> {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row, donor) in pairs {
        for (source, span) in [(row, 0..col), (donor, col..col + 1), (row, col + 1..x.n_cols())] {
            let (own_columns, own_values) = x.row(source);
            let [start, end] =
                [span.start, span.end].map(|c| own_columns.partition_point(|&o| o < c));
            columns.extend_from_slice(&own_columns[start..end]);
            values.extend_from_slice(&own_values[start..end]);
        }
        offsets.push(values.len());
    }
    FeatureMatrix::sparse(x.n_cols(), offsets, columns, values)
}
