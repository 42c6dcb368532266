//! A matrix in compressed sparse rows.

use std::ops::Range;

use super::Real;
use crate::{Result, ensure};

/// Borrowed sparse values. A cell that is not stored is zero, not missing.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a, T> {
    pub(super) n_cols: usize,
    pub(super) offsets: &'a [usize],
    pub(super) columns: &'a [usize],
    pub(super) values: &'a [T],
}

impl<'a, T: Real> Csr<'a, T> {
    /// Row `i` is stored at `offsets[i]..offsets[i + 1]` of `columns` and `values`, with its column
    /// numbers rising.
    pub fn new(
        n_cols: usize,
        offsets: &'a [usize],
        columns: &'a [usize],
        values: &'a [T],
    ) -> Result<Self> {
        let (n_columns, n_values) = (columns.len(), values.len());
        ensure!(
            n_columns == n_values,
            Shape,
            "expected {n_values} column numbers, one a value, got {n_columns}"
        );
        ensure!(
            offsets.first() == Some(&0) && offsets.last() == Some(&n_values) && offsets.is_sorted(),
            Shape,
            "row offsets must rise from 0 to the number of values, {n_values}"
        );
        let matrix = Self { n_cols, offsets, columns, values };
        for row in 0..matrix.n_rows() {
            let (columns, _) = matrix.row(row);
            ensure!(
                columns.is_sorted_by(|a, b| a < b) && columns.last().is_none_or(|&c| c < n_cols),
                Shape,
                "the column numbers of row {row} must rise and stay below {n_cols}"
            );
        }
        Ok(matrix)
    }

    /// The number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    #[inline]
    pub fn n_cols(&self) -> usize {
        self.n_cols
    }

    /// The rising column numbers of one row, and its values.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&'a [usize], &'a [T]) {
        self.rows(row..row + 1).stored()
    }

    /// The column numbers and values of all the rows.
    #[inline(always)]
    pub fn stored(&self) -> (&'a [usize], &'a [T]) {
        let span = self.offsets[0]..self.offsets[self.n_rows()];
        (&self.columns[span.clone()], &self.values[span])
    }

    /// A run of rows.
    #[inline(always)]
    #[must_use]
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self { offsets: &self.offsets[rows.start..rows.end + 1], ..self }
    }

    /// One value, by binary search.
    #[inline]
    pub fn get(&self, row: usize, col: usize) -> T {
        let (columns, values) = self.row(row);
        columns.binary_search(&col).map_or(T::ZERO, |at| values[at])
    }

    /// Calls `visit` with each stored column number and value of a row.
    #[inline(always)]
    pub fn for_each_in_row(&self, row: usize, mut visit: impl FnMut(usize, T)) {
        let (columns, values) = self.row(row);
        columns.iter().zip(values).for_each(|(&col, &value)| visit(col, value));
    }

    /// Copies all the values to `out`, zeros included, row after row, in its precision.
    pub fn copy_to<U: Real>(&self, out: &mut [U]) {
        assert_eq!(out.len(), self.n_rows() * self.n_cols);
        out.fill(U::ZERO);
        for row in 0..self.n_rows() {
            let out = &mut out[row * self.n_cols..];
            self.for_each_in_row(row, |col, value| out[col] = U::from_f64(value.to_f64()));
        }
    }

    /// A copy stored by columns: the offsets of the columns, rising row numbers, and values.
    pub fn by_columns(&self) -> (Vec<usize>, Vec<u32>, Vec<T>) {
        let (columns, _) = self.stored();
        let mut offsets = vec![0; self.n_cols + 1];
        columns.iter().for_each(|&col| offsets[col + 1] += 1);
        (0..self.n_cols).for_each(|col| offsets[col + 1] += offsets[col]);
        let (mut rows, mut values) = (vec![0; columns.len()], vec![T::ZERO; columns.len()]);
        let mut next = offsets.clone();
        for row in 0..self.n_rows() {
            self.for_each_in_row(row, |col, value| {
                (rows[next[col]], values[next[col]]) = (row as u32, value);
                next[col] += 1;
            });
        }
        (offsets, rows, values)
    }

    #[inline]
    pub(super) fn any_run(&self, test: impl Fn(&[T]) -> bool) -> bool {
        test(self.stored().1)
    }
}
