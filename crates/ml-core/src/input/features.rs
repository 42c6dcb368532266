//! The input view.

use std::ops::Range;

use super::{Csr, Dense, Precision, Real};
use crate::{Result, ensure};

/// The values behind [`Features`]. [`with_values!`](crate::with_values) matches on it.
#[derive(Clone, Copy, Debug)]
pub enum Storage<'a> {
    /// Dense, single precision.
    Dense32(Dense<'a, f32>),
    /// Dense, double precision.
    Dense64(Dense<'a, f64>),
    /// Sparse, single precision.
    Sparse32(Csr<'a, f32>),
    /// Sparse, double precision.
    Sparse64(Csr<'a, f64>),
}

/// Runs generic code on the typed values of [`Features`]: `with_values!(x, |values| ...)` for any
/// storage, or `with_values!(x, |dense| ..., |sparse| ...)` to tell [`Dense`] from [`Csr`].
#[macro_export]
macro_rules! with_values {
    ($x:expr, |$values:pat_param| $body:expr $(,)?) => {
        $crate::with_values!($x, |$values| $body, |$values| $body)
    };
    ($x:expr, |$dense:pat_param| $on_dense:expr, |$sparse:pat_param| $on_sparse:expr $(,)?) => {
        match $x.storage() {
            $crate::Storage::Dense32($dense) => $on_dense,
            $crate::Storage::Dense64($dense) => $on_dense,
            $crate::Storage::Sparse32($sparse) => $on_sparse,
            $crate::Storage::Sparse64($sparse) => $on_sparse,
        }
    };
}

/// A borrowed matrix whose rows are samples, with their weights and the categorical columns.
///
/// It comes without a copy from a nalgebra matrix or view, a CSR matrix, an array of rows or a
/// slice, in `f32` or `f64`. NaN means missing.
///
/// ```
/// use ml_core::Features;
///
/// let values = [0.0, 1.5, 2.0, f64::NAN];
/// let x = Features::row_major(&values, 2, 2)?.with_categorical(&[0]).with_weights(&[1.0, 3.0]);
/// assert_eq!(x.get(1, 0), 2.0);
/// # Ok::<(), ml_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Features<'a> {
    storage: Storage<'a>,
    categorical: &'a [usize],
    weights: Option<&'a [f64]>,
}

impl<'a> From<Storage<'a>> for Features<'a> {
    #[inline]
    fn from(storage: Storage<'a>) -> Self {
        Self { storage, categorical: &[], weights: None }
    }
}

impl<'a> Features<'a> {
    /// Values stored row after row.
    pub fn row_major<T: Real>(values: &'a [T], n_rows: usize, n_cols: usize) -> Result<Self> {
        check_value_count(values.len(), n_rows, n_cols)?;
        Ok(Dense::from_rows(values, n_rows, n_cols).into())
    }

    /// Values stored column after column.
    pub fn column_major<T: Real>(values: &'a [T], n_rows: usize, n_cols: usize) -> Result<Self> {
        check_value_count(values.len(), n_rows, n_cols)?;
        Ok(Dense::from_rows(values, n_cols, n_rows).transpose().into())
    }

    /// A single row.
    #[inline]
    pub fn one_row<T: Real>(values: &'a [T]) -> Self {
        Dense::from_rows(values, 1, values.len()).into()
    }

    /// Marks columns whose values are category numbers: 0, 1, 2 and so on, in no order.
    #[must_use]
    pub fn with_categorical(self, columns: &'a [usize]) -> Self {
        Self { categorical: columns, ..self }
    }

    /// Gives each row a weight. A row of weight 2 counts as two rows, one of weight 0 as none.
    #[must_use]
    pub fn with_weights(self, weights: &'a [f64]) -> Self {
        self.with_optional_weights(Some(weights))
    }

    /// Sets or removes the weights.
    #[must_use]
    pub fn with_optional_weights(self, weights: Option<&'a [f64]>) -> Self {
        Self { weights, ..self }
    }

    /// The typed values.
    #[inline]
    pub fn storage(&self) -> Storage<'a> {
        self.storage
    }

    /// The number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        with_values!(self, |values| values.n_rows())
    }

    /// The number of columns.
    #[inline]
    pub fn n_cols(&self) -> usize {
        with_values!(self, |values| values.n_cols())
    }

    /// The number of values in memory: all of them if dense.
    pub fn n_stored(&self) -> usize {
        with_values!(self, |dense| dense.n_rows() * dense.n_cols(), |csr| csr.stored().0.len())
    }

    /// Whether zeros are left out.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        with_values!(self, |_| false, |_| true)
    }

    /// The precision of the stored values.
    pub fn precision(&self) -> Precision {
        match self.storage {
            Storage::Dense32(_) | Storage::Sparse32(_) => Precision::F32,
            Storage::Dense64(_) | Storage::Sparse64(_) => Precision::F64,
        }
    }

    /// The columns marked as categorical.
    #[inline]
    pub fn categorical(&self) -> &'a [usize] {
        self.categorical
    }

    /// The weights of the rows, if they have any.
    #[inline]
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// The weight of one row; 1 if there are none.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The rows that count in a fit: those whose weight is not zero.
    pub fn counted_rows(&self) -> Vec<usize> {
        (0..self.n_rows()).filter(|&row| self.weight(row) > 0.0).collect()
    }

    /// One value. Inner loops should use [`with_values!`](crate::with_values) instead.
    #[inline]
    pub fn get(&self, row: usize, col: usize) -> f64 {
        with_values!(self, |values| values.get(row, col).to_f64())
    }

    /// Calls `visit` with each stored column number and value of a row.
    #[inline(always)]
    pub fn for_each_in_row(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        with_values!(self, |values| values.for_each_in_row(row, |col, v| visit(col, v.to_f64())))
    }

    /// A run of rows, with their weights.
    #[inline]
    #[must_use]
    pub fn rows(self, rows: Range<usize>) -> Self {
        let weights = self.weights.map(|weights| &weights[rows.clone()]);
        let part: Self = with_values!(self, |values| values.rows(rows).into());
        Self { storage: part.storage, weights, ..self }
    }

    /// Copies all the values to `out`, row after row, in its precision.
    pub fn copy_to<T: Real>(&self, out: &mut [T]) {
        with_values!(self, |values| values.copy_to(out))
    }
}

pub(super) fn check_value_count(n_values: usize, n_rows: usize, n_cols: usize) -> Result<()> {
    let expected = n_rows as u128 * n_cols as u128;
    ensure!(
        n_values as u128 == expected,
        Shape,
        "expected {expected} values for {n_rows} rows of {n_cols} columns, got {n_values}"
    );
    Ok(())
}
