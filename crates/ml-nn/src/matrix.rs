//! The one array type: single precision, with each row padded to whole cache lines.

use std::ops::Range;

use ml_core::simd::f32x16;
use ml_core::{Dense, Error, ensure, file, linalg, math};
use serde::{Deserialize, Serialize};

use crate::vectors::*;

/// The values in a cache line.
pub(crate) const LINE: usize = 16;

/// It keeps its memory when it changes shape, so a warm step allocates no arrays.
#[derive(Default, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub(crate) struct Matrix {
    buffer: Vec<f32>,
    /// The first place in the buffer that begins a cache line.
    start: usize,
    n_rows: usize,
    n_cols: usize,
    width: usize,
}

impl Matrix {
    pub(crate) fn zeros(n_rows: usize, n_cols: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reshape(n_rows, n_cols);
        matrix
    }

    /// Leaves old values, to be overwritten.
    pub(crate) fn reshape(&mut self, n_rows: usize, n_cols: usize) {
        (self.n_rows, self.n_cols, self.width) = (n_rows, n_cols, linalg::padded::<f32>(n_cols));
        if self.start + n_rows * self.width > self.buffer.len() {
            // Freed first, so that the two are never held at once.
            self.buffer = Vec::new();
            self.buffer = vec![0.0; n_rows * self.width + LINE];
            self.start = self.buffer.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE;
        }
    }

    /// Leaves zeros.
    pub(crate) fn reset(&mut self, n_rows: usize, n_cols: usize) {
        self.reshape(n_rows, n_cols);
        self.values_mut().fill(0.0);
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.reshape(other.n_rows, other.n_cols);
        self.values_mut().copy_from_slice(other.values());
    }

    #[inline(always)]
    pub(crate) fn n_rows(&self) -> usize {
        self.n_rows
    }

    #[inline(always)]
    pub(crate) fn n_cols(&self) -> usize {
        self.n_cols
    }

    /// The length of a row with its padding.
    #[inline(always)]
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(crate) fn rows(&self, rows: Range<usize>) -> &[f32] {
        &self.buffer[self.start + rows.start * self.width..self.start + rows.end * self.width]
    }

    #[inline(always)]
    pub(crate) fn rows_mut(&mut self, rows: Range<usize>) -> &mut [f32] {
        &mut self.buffer[self.start + rows.start * self.width..self.start + rows.end * self.width]
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        self.rows(row..row + 1)
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f32] {
        self.rows_mut(row..row + 1)
    }

    #[inline(always)]
    pub(crate) fn values(&self) -> &[f32] {
        self.rows(0..self.n_rows)
    }

    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        self.rows_mut(0..self.n_rows)
    }

    /// Each row without its padding.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.n_rows).map(|row| &self.row(row)[..self.n_cols])
    }

    /// As the left factor of a product, which reads no padding.
    pub(crate) fn left(&self) -> Dense<'_, f32> {
        self.right().columns(0..self.n_cols)
    }

    /// As the right factor of a product, which reads whole vectors.
    pub(crate) fn right(&self) -> Dense<'_, f32> {
        Dense::from_rows(self.values(), self.n_rows, self.width)
    }

    pub(crate) fn is_finite(&self) -> bool {
        math::all_finite(self.values())
    }

    pub(crate) fn check_shape(&self, name: &str, shape: [usize; 2]) -> Result<(), Error> {
        file::check_len(name, self.n_rows, shape[0])?;
        file::check_len(&format!("a row of {name}"), self.n_cols, shape[1])
    }

    pub(crate) fn transpose_to(&self, out: &mut Self) {
        out.reshape(self.n_cols, self.n_rows);
        vectorised!(transpose(self, out));
    }
}

/// Four rounds of interleaving turn a square of 16 by 16 over.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn transpose<S: Simd>(simd: S, from: &Matrix, to: &mut Matrix) {
    for top in (0..from.n_rows).step_by(LINE) {
        for left in (0..from.n_cols).step_by(LINE) {
            let mut square = [f32x16::splat(simd, 0.0); LINE];
            for i in 0..LINE.min(from.n_rows - top) {
                square[i] = f32x16::from_slice(simd, &from.row(top + i)[left..left + LINE]);
            }
            for _ in 0..4 {
                let old = square;
                for i in 0..LINE / 2 {
                    (square[2 * i], square[2 * i + 1]) = old[i].interleave(old[i + LINE / 2]);
                }
            }
            for i in 0..LINE.min(from.n_cols - left) {
                square[i].store_slice(&mut to.row_mut(left + i)[top..top + LINE]);
            }
        }
    }
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.copy_from(self);
        copy
    }
}

impl std::fmt::Debug for Matrix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} x {}", self.n_rows, self.n_cols)
    }
}

/// The saved form: row after row, without padding.
#[derive(Serialize, Deserialize)]
struct Stored {
    columns: usize,
    values: Vec<f32>,
}

impl From<Matrix> for Stored {
    fn from(matrix: Matrix) -> Self {
        Self { columns: matrix.n_cols, values: matrix.iter().collect::<Vec<_>>().concat() }
    }
}

impl TryFrom<Stored> for Matrix {
    type Error = Error;

    fn try_from(Stored { columns, values }: Stored) -> Result<Self, Error> {
        let is_whole = !values.is_empty() && values.len().is_multiple_of(columns);
        ensure!(is_whole, ModelFile, "{} weights do not make rows of {columns}", values.len());
        let mut matrix = Self::zeros(values.len() / columns, columns);
        for (row, values) in values.chunks(columns).enumerate() {
            matrix.row_mut(row)[..columns].copy_from_slice(values);
        }
        ensure!(matrix.is_finite(), ModelFile, "a weight is not finite");
        Ok(matrix)
    }
}
