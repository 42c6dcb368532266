//! Weighted means and variances that merge.

use std::ops::Range;

use crate::simd::{self, f64x8, prelude::*};
use crate::{Features, blocks, scratch};

/// The weight, mean and spread of some values. Missing values are skipped.
///
/// Sums are taken about one of the values, so a large offset costs no digits and equal values have
/// a variance of exactly zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    /// The total weight; without weights, the count.
    pub weight: f64,
    /// The mean, or 0 of nothing.
    pub mean: f64,
    /// The weighted sum of squared distances from the mean.
    pub squares: f64,
}

impl Moments {
    /// The moments of `values`, each with its weight if there are any.
    pub fn of(values: &[f64], weights: Option<&[f64]>) -> Self {
        let counted = || {
            let weighted = |(row, &value)| (value, weights.map_or(1.0, |w: &[f64]| w[row]));
            let counts = |&(value, weight): &(f64, f64)| weight > 0.0 && !value.is_nan();
            values.iter().enumerate().map(weighted).filter(counts)
        };
        let Some((pivot, _)) = counted().next() else { return Self::default() };
        let (weight, sum) =
            counted().fold((0.0, 0.0), |(total, sum), (v, w)| (total + w, sum + w * (v - pivot)));
        let shift = sum / weight;
        let squares = counted().map(|(v, w)| w * (v - pivot - shift).powi(2)).sum();
        Self { weight, mean: pivot + shift, squares }
    }

    /// The moments of each column, under the rows' weights.
    pub fn of_columns(x: Features<'_>) -> Vec<Self> {
        if x.is_sparse() {
            return sparse_columns(x);
        }
        let block_rows = ((1 << 15) / x.n_cols().max(1)).max(64);
        let merge = |mut left: Vec<Self>, right: Vec<Self>| {
            left.iter_mut().zip(right).for_each(|(left, right)| *left = left.merge(right));
            left
        };
        let partial = |rows: Range<usize>| dense_columns(x.rows(rows));
        blocks::reduce(x.n_rows(), block_rows, partial, merge)
    }

    /// The moments of both sets of values together (Chan, Golub and LeVeque).
    #[inline]
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        if self.weight == 0.0 || other.weight == 0.0 {
            return if other.weight == 0.0 { self } else { other };
        }
        let weight = self.weight + other.weight;
        let (gap, share) = (other.mean - self.mean, other.weight / weight);
        let squares = self.squares + other.squares + gap * gap * self.weight * share;
        Self { weight, mean: self.mean + gap * share, squares }
    }

    /// Adds one value.
    #[inline]
    pub fn push(&mut self, value: f64, weight: f64) {
        if !value.is_nan() {
            *self = self.merge(Self { weight, mean: value, squares: 0.0 });
        }
    }

    /// The variance, divided by the total weight; 0 of nothing.
    pub fn variance(&self) -> f64 {
        if self.weight > 0.0 { self.squares / self.weight } else { 0.0 }
    }
}

/// [`Moments::of`] for all the columns of a block at once, with the columns in vector lanes.
fn dense_columns(x: Features<'_>) -> Vec<Moments> {
    let width = x.n_cols();
    // The last vector of a row reads on into the next row, and drops what it finds there.
    let mut values = scratch::zeros::<f64>(x.n_rows() * width + 8);
    x.copy_to(&mut values[..x.n_rows() * width]);
    let mut columns = Vec::with_capacity(width + 8);
    simd::dispatch!(simd::level(), simd => {
        for first in (0..width).step_by(8) {
            columns.extend(eight_columns(simd, x, values.get(first..).unwrap_or_default()));
        }
    });
    columns.truncate(width);
    columns
}

/// The moments of the first eight of `values` in each row of a copy of `x`.
#[inline(always)]
fn eight_columns<S: Simd>(simd: S, x: Features<'_>, values: &[f64]) -> [Moments; 8] {
    let (width, zero) = (x.n_cols(), f64x8::splat(simd, 0.0));
    let rows = || (0..x.n_rows()).map(|row| (&values[row * width..][..8], x.weight(row)));
    let rows = || rows().filter(|row| row.1 > 0.0);
    let mut pivots = f64x8::splat(simd, f64::NAN);
    for (row, _) in rows() {
        pivots = pivots.is_nan().select(f64x8::from_slice(simd, row), pivots);
        if !pivots.is_nan().any_true() {
            break;
        }
    }
    let pivots = pivots.is_nan().select(zero, pivots);
    let [mut weights, mut sums, mut squares] = [zero; 3];
    for (row, weight) in rows() {
        let values = f64x8::from_slice(simd, row);
        weights += values.is_nan().select(zero, f64x8::splat(simd, weight));
        sums += values.is_nan().select(zero, (values - pivots) * weight);
    }
    let shifts = weights.simd_gt(0.0).select(sums / weights, zero);
    for (row, weight) in rows() {
        let values = f64x8::from_slice(simd, row);
        let gaps = values - pivots - shifts;
        squares += values.is_nan().select(zero, gaps * weight * gaps);
    }
    let (weights, means, squares) =
        (weights.to_array(), (pivots + shifts).to_array(), squares.to_array());
    std::array::from_fn(|at| Moments { weight: weights[at], mean: means[at], squares: squares[at] })
}

fn sparse_columns(x: Features<'_>) -> Vec<Moments> {
    let mut columns = vec![Moments::default(); x.n_cols()];
    // Summed in the order of `total`, so that a full column leaves exactly no weight for zeros.
    let (mut stored, mut total) = (vec![0.0; x.n_cols()], 0.0);
    for row in 0..x.n_rows() {
        let weight = x.weight(row);
        total += weight;
        x.for_each_in_row(row, |col, value| {
            columns[col].push(value, weight);
            stored[col] += weight;
        });
    }
    columns.iter_mut().zip(stored).for_each(|(column, stored)| column.push(0.0, total - stored));
    columns
}
