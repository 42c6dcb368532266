//! A dense matrix with any strides.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use nalgebra::{Dim, Matrix, MatrixView, RawStorage};

use super::Real;
use crate::scratch::{self, Scratch};
use crate::{memory, simd};

/// Borrowed dense values.
///
/// It holds a pointer and not a slice, because the gaps of a strided nalgebra view may be borrowed
/// mutably elsewhere. Every cell inside its shape is valid to read for `'a`.
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a, T> {
    first: *const T,
    n_rows: usize,
    n_cols: usize,
    row_stride: usize,
    col_stride: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: the view only reads, like `&[T]`.
unsafe impl<T: Sync> Send for Dense<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Dense<'_, T> {}

impl<'a, T: Real> Dense<'a, T> {
    /// Values stored row after row.
    ///
    /// # Panics
    /// If there are not `n_rows * n_cols` of them.
    #[inline]
    pub fn from_rows(values: &'a [T], n_rows: usize, n_cols: usize) -> Self {
        assert_eq!(Some(values.len()), n_rows.checked_mul(n_cols));
        let (first, borrow) = (values.as_ptr(), PhantomData);
        Self { first, n_rows, n_cols, row_stride: n_cols, col_stride: 1, borrow }
    }

    pub(super) fn from_matrix<R: Dim, C: Dim, S: RawStorage<T, R, C>>(
        matrix: &'a Matrix<T, R, C, S>,
    ) -> Self {
        Self::unbound(matrix)
    }

    pub(super) fn from_view<R: Dim, C: Dim, RS: Dim, CS: Dim>(
        view: MatrixView<'a, T, R, C, RS, CS>,
    ) -> Self {
        Self::unbound(&view)
    }

    /// The two callers tie `'a` to the matrix's memory.
    fn unbound<R: Dim, C: Dim, S: RawStorage<T, R, C>>(matrix: &Matrix<T, R, C, S>) -> Self {
        let ((n_rows, n_cols), (row_stride, col_stride)) = (matrix.shape(), matrix.strides());
        Self { first: matrix.as_ptr(), n_rows, n_cols, row_stride, col_stride, borrow: PhantomData }
    }

    /// The number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    #[inline]
    pub fn n_cols(&self) -> usize {
        self.n_cols
    }

    /// The first cell, and the distances in cells to the next row and to the next column.
    #[inline]
    pub fn raw_parts(&self) -> (*const T, usize, usize) {
        (self.first, self.row_stride, self.col_stride)
    }

    /// One value.
    #[inline(always)]
    pub fn get(&self, row: usize, col: usize) -> T {
        assert!(row < self.n_rows && col < self.n_cols);
        // SAFETY: the cell is inside the shape.
        unsafe { *self.first.add(row * self.row_stride + col * self.col_stride) }
    }

    /// The same values with rows and columns exchanged.
    #[inline]
    #[must_use]
    pub fn transpose(self) -> Self {
        let Self { n_rows: n_cols, n_cols: n_rows, .. } = self;
        Self { n_rows, n_cols, row_stride: self.col_stride, col_stride: self.row_stride, ..self }
    }

    /// A run of rows.
    #[inline]
    #[must_use]
    pub fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.n_rows);
        let first = self.first.wrapping_add(rows.start * self.row_stride);
        Self { first, n_rows: rows.len(), ..self }
    }

    /// A run of columns.
    #[inline]
    #[must_use]
    pub fn columns(self, cols: Range<usize>) -> Self {
        self.transpose().rows(cols).transpose()
    }

    /// All the values, if they are stored row after row without gaps.
    #[inline]
    pub fn as_row_major(&self) -> Option<&'a [T]> {
        if self.n_rows == 0 || self.n_cols == 0 {
            return Some(&[]);
        }
        let gapless = (self.n_cols == 1 || self.col_stride == 1)
            && (self.n_rows == 1 || self.row_stride == self.n_cols);
        // SAFETY: without gaps, the slice holds exactly the cells inside the shape.
        gapless
            .then(|| unsafe { std::slice::from_raw_parts(self.first, self.n_rows * self.n_cols) })
    }

    /// One row, if it is stored without gaps.
    #[inline]
    pub fn as_row(&self, row: usize) -> Option<&'a [T]> {
        self.rows(row..row + 1).as_row_major()
    }

    /// All the values row after row, copied only if they are stored otherwise.
    /// Transpose first to have them column after column.
    pub fn row_major(&self) -> Cow<'a, [T]> {
        self.as_row_major().map(Cow::Borrowed).unwrap_or_else(|| {
            let mut values = memory::zeros(self.n_rows * self.n_cols);
            self.copy_to(&mut values);
            Cow::Owned(values)
        })
    }

    /// Calls `read` on all the values row after row, in scratch space if they are stored otherwise.
    /// Meant for blocks that fit in the cache.
    #[inline(always)]
    pub fn with_row_major<R>(&self, read: impl FnOnce(&[T]) -> R) -> R {
        let mut copy;
        read(match self.as_row_major() {
            Some(values) => values,
            None => {
                copy = scratch::zeros(self.n_rows * self.n_cols);
                self.copy_to(&mut copy);
                &copy
            }
        })
    }

    /// The same values with no gaps within a row, in `copy` only if they have any.
    #[inline(always)]
    #[must_use]
    pub fn gapless(self, copy: &'a mut Option<Scratch<T>>) -> Self {
        if self.n_rows == 0 || self.as_row(0).is_some() {
            return self;
        }
        let copy = copy.insert(scratch::zeros(self.n_rows * self.n_cols));
        self.copy_to(copy);
        Self::from_rows(copy, self.n_rows, self.n_cols)
    }

    /// Copies all the values to `out`, row after row, in its precision.
    pub fn copy_to<U: Real>(&self, out: &mut [U]) {
        assert_eq!(out.len(), self.n_rows * self.n_cols);
        let convert = |value: T| U::from_f64(value.to_f64());
        if let Some(values) = self.as_row_major() {
            return match T::PRECISION == U::PRECISION {
                true => out.copy_from_slice(bytemuck::cast_slice(values)),
                false => simd::dispatch!(simd::level(), _ => {
                    for (out, &value) in out.iter_mut().zip(values) {
                        *out = convert(value);
                    }
                }),
            };
        }
        // A band of columns at a time uses whole cache lines on both sides.
        const BAND: usize = 32;
        let tall = 8 * BAND;
        for (block, out) in out.chunks_mut(tall * self.n_cols).enumerate() {
            for start in (0..self.n_cols).step_by(BAND) {
                let band = start..self.n_cols.min(start + BAND);
                for (row, out) in out.chunks_exact_mut(self.n_cols).enumerate() {
                    for (col, out) in band.clone().zip(&mut out[band.clone()]) {
                        *out = convert(self.get(block * tall + row, col));
                    }
                }
            }
        }
    }

    /// Calls `visit` with each column number and value of a row.
    #[inline(always)]
    pub fn for_each_in_row(&self, row: usize, mut visit: impl FnMut(usize, T)) {
        match self.as_row(row) {
            Some(values) => values.iter().enumerate().for_each(|(col, &value)| visit(col, value)),
            None => (0..self.n_cols).for_each(|col| visit(col, self.get(row, col))),
        }
    }

    /// Whether `test` holds for any slice of a set that covers the values.
    #[inline]
    pub(super) fn any_run(&self, test: impl Fn(&[T]) -> bool) -> bool {
        let by_column = self.transpose();
        if let Some(values) = self.as_row_major().or(by_column.as_row_major()) {
            return test(values);
        }
        let lines = if self.row_stride < self.col_stride { by_column } else { *self };
        (0..lines.n_rows).any(|line| lines.rows(line..line + 1).with_row_major(&test))
    }
}
