//! How the rows of a table reach a network, in single precision.

use ml_core::{
    Accepts, Dense, FeatureMatrix, Features, Moments, Real, Result, ensure, simd, with_values,
};

use crate::layers::Input;
use crate::matrix::Matrix;
use crate::parameter::Entry;

pub(crate) const ACCEPTS: Accepts = Accepts { sparse: true, weights: true, ..Accepts::PLAIN };

/// Features saturate here, which leaves single precision room for their weighted sums.
const MAX_VALUE: f32 = 1e30;

/// Some rows, dense or sparse.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) dense: Matrix,
    entries: Vec<Entry>,
    /// The number of rows, if they are in `entries` and not in `dense`.
    n_sparse: Option<usize>,
}

impl Batch {
    pub(crate) fn read(&mut self, x: Features<'_>, n_rows: usize, row_at: &dyn Fn(usize) -> usize) {
        self.n_sparse = x.is_sparse().then_some(n_rows);
        self.entries.clear();
        with_values!(x, |dense| gather(dense, n_rows, row_at, &mut self.dense), |csr| {
            for row in 0..n_rows {
                csr.for_each_in_row(row_at(row), |col, value| {
                    self.entries.push(Entry {
                        col: col as u32,
                        row: row as u32,
                        value: narrow(value),
                    });
                });
            }
        });
    }

    pub(crate) fn input(&self) -> Input<'_> {
        self.n_sparse.map_or(Input::Dense(&self.dense), |n| Input::Sparse(&self.entries, n))
    }

    /// Puts sparse entries in the order that their gradient needs.
    pub(crate) fn sort_by_column(&mut self) {
        self.entries.sort_unstable_by_key(|at| u64::from(at.col) << 32 | u64::from(at.row));
    }
}

#[inline(always)]
pub(crate) fn narrow<T: Real>(value: T) -> f32 {
    (value.to_f64() as f32).clamp(-MAX_VALUE, MAX_VALUE)
}

fn gather<T: Real>(
    x: Dense<'_, T>,
    n_rows: usize,
    row_at: &dyn Fn(usize) -> usize,
    out: &mut Matrix,
) {
    out.reshape(n_rows, x.n_cols());
    let (n_cols, width, flat) = (x.n_cols(), out.width(), x.as_row_major().unwrap_or_default());
    // Whole lines read on into the next row, and leave what they find there in the padding.
    let lines = |at: usize| flat.get(row_at(at) * n_cols..)?.get(..width);
    simd::dispatch!(simd::level(), _ => {
        for at in 0..n_rows {
            prefetch_all(lines((at + 2).min(n_rows - 1)).unwrap_or_default());
            let out = out.row_mut(at);
            let Some(values) = lines(at) else {
                x.for_each_in_row(row_at(at), |col, value| out[col] = narrow(value));
                continue;
            };
            for (out, &value) in out.iter_mut().zip(values) {
                *out = narrow(value);
            }
        }
    });
}

#[inline(always)]
fn prefetch_all<T>(items: &[T]) {
    items.chunks(64 / size_of::<T>()).for_each(|line| simd::prefetch(line.as_ptr()));
}

/// Asks for a row that will be read soon: in a shuffled order, the processor cannot guess it.
pub(crate) fn prefetch(x: Features<'_>, row: usize) {
    with_values!(x, |dense| prefetch_all(dense.as_row(row).unwrap_or_default()), |csr| {
        let (columns, values) = csr.row(row);
        prefetch_all(columns);
        prefetch_all(values);
    });
}

/// A copy row after row, if `x` is stored by columns, where shuffled rows are slow to read.
pub(crate) fn by_rows(x: Features<'_>) -> Option<FeatureMatrix> {
    let by_columns = with_values!(x, |dense| dense.as_row(0).is_none(), |_| false);
    by_columns.then(|| x.select_rows(&Vec::from_iter(0..x.n_rows())))
}

/// The mean of each column, and the root of their mean variance, which is 0 only if all are constant.
pub(crate) fn centres_and_spread(x: Features<'_>, name: &str) -> Result<(Vec<f64>, f64)> {
    let columns = Moments::of_columns(x);
    let centres: Vec<f64> = columns.iter().map(|column| column.mean).collect();
    let variance = columns.iter().map(Moments::variance).sum::<f64>() / columns.len() as f64;
    let mut is_lost = !variance.is_finite();
    if variance < f64::MIN_POSITIVE {
        for row in x.counted_rows() {
            x.for_each_in_row(row, |col, value| {
                is_lost |= (value - centres[col]).abs() > 1e-12 * value.abs()
            });
        }
    }
    ensure!(!is_lost, Numerical, "the variance of {name} overflows or vanishes; rescale it");
    Ok((centres, variance.sqrt()))
}
