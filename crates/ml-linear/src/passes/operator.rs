//! Products with the centred matrix, for solvers that iterate.
//!
//! The matrix has a last column of ones, so a set of coefficients is a row for each feature and then
//! a row of offsets, with a cell for each output.

use std::ops::Range;
use std::sync::OnceLock;

use ml_core::linalg::{add_product, padded, sum};
use ml_core::tile::add_chosen_rows;
use ml_core::{Dense, Features, Precision, Real, blocks, scratch, simd};
use rayon::prelude::*;

use super::block::{block_rows, block_rows_with, pack};
use super::{Columns, LinearMap};

/// Turns the outputs of some rows into their factors, in place, and returns a number to sum.
type Step<'a> = dyn Fn(Range<usize>, &mut [f64]) -> f64 + Sync + 'a;

pub(crate) struct Operator<'a> {
    pub(crate) x: Features<'a>,
    pub(crate) centre: Vec<f64>,
    columns: OnceLock<Columns>,
}

impl<'a> Operator<'a> {
    pub(crate) fn new(x: Features<'a>, centre: Vec<f64>) -> Self {
        Self { x, centre, columns: OnceLock::new() }
    }

    pub(crate) fn columns(&self) -> &Columns {
        self.columns.get_or_init(|| Columns::new(self.x, &self.centre))
    }

    fn map<'m>(&'m self, coefficients: &'m [f64]) -> LinearMap<'m> {
        let width = coefficients.len() / (self.centre.len() + 1);
        let (weights, offsets) = coefficients.split_at(coefficients.len() - width);
        let map = LinearMap::new(&self.centre[..], weights, offsets.to_vec());
        map.prepare(self.x);
        map
    }

    /// The same function for rows that are not centred.
    pub(crate) fn uncentred(&self, mut coefficients: Vec<f64>) -> LinearMap<'static> {
        let offsets = self.map(&coefficients).uncentred_offsets().to_vec();
        coefficients.truncate(coefficients.len() - offsets.len());
        LinearMap::new(Vec::new(), coefficients, offsets)
    }

    /// The outputs of every row.
    pub(crate) fn times(&self, coefficients: &[f64]) -> Vec<f64> {
        self.times_then(coefficients, &|_, _| 0.0).1
    }

    /// The sum that `step` returns, and the outputs of every row after it.
    fn times_then(&self, coefficients: &[f64], step: &Step<'_>) -> (f64, Vec<f64>) {
        let map = self.map(coefficients);
        let (width, tall) = (map.offsets.len(), block_rows_with(self.x, map.offsets.len()));
        let mut outputs = vec![0.0; self.x.n_rows() * width];
        let block = |(block, out): (usize, &mut [f64])| {
            let rows = block * tall..block * tall + out.len() / width;
            map.write(self.x.rows(rows.clone()), out);
            step(rows, out)
        };
        let sums: Vec<f64> = outputs.par_chunks_mut(tall * width).enumerate().map(block).collect();
        (sums.iter().sum(), outputs)
    }

    /// What `read` makes of each block of rows and their outputs, which are not kept.
    pub(crate) fn map_outputs<T: Send>(
        &self,
        coefficients: &[f64],
        read: impl Fn(Range<usize>, &mut [f64]) -> T + Sync,
    ) -> Vec<T> {
        let map = self.map(coefficients);
        let width = map.offsets.len();
        let block = |rows: Range<usize>| {
            let mut outputs = scratch::zeros(rows.len() * width);
            map.write(self.x.rows(rows.clone()), &mut outputs);
            read(rows, &mut outputs)
        };
        let blocks = Vec::from_iter(self.blocks(0..self.x.n_rows(), width));
        blocks.into_par_iter().with_min_len(4).map(block).collect()
    }

    /// The transpose times `factors`, which has a row for each row of the matrix.
    pub(crate) fn transposed_times(&self, factors: &[f64]) -> Vec<f64> {
        let width = factors.len() / self.x.n_rows();
        let copy = |rows: Range<usize>, out: &mut [f64]| {
            out.copy_from_slice(&factors[rows.start * width..rows.end * width]);
            0.0
        };
        match self.x.is_sparse() {
            true if width > 1 => self.gather(factors, width),
            _ => self.sweep(width, &copy).1,
        }
    }

    /// The outputs, a `step` on them and the transposed product, in one pass over the rows.
    pub(crate) fn round_trip(&self, coefficients: &[f64], step: &Step<'_>) -> (f64, Vec<f64>) {
        let map = self.map(coefficients);
        let width = map.offsets.len();
        if self.x.is_sparse() && width > 1 {
            let (total, factors) = self.times_then(coefficients, step);
            return (total, self.gather(&factors, width));
        }
        self.sweep(width, &|rows, out| {
            map.write(self.x.rows(rows.clone()), out);
            step(rows, out)
        })
    }

    /// The transposed product column by column, where a result for each task would be too large.
    fn gather(&self, factors: &[f64], width: usize) -> Vec<f64> {
        const BAND: usize = 256;
        let (columns, n_cols) = (self.columns(), self.centre.len());
        let mut out = vec![0.0; (n_cols + 1) * width];
        let (sums, totals) = out.split_at_mut(n_cols * width);
        add_rows(factors, totals);
        sums.par_chunks_mut(BAND * width).enumerate().for_each(|(band, sums)| {
            simd::dispatch!(simd::level(), simd => {
                for (col, sums) in (band * BAND..).zip(sums.chunks_exact_mut(width)) {
                    for (sum, total) in sums.iter_mut().zip(&*totals) {
                        *sum = -self.centre[col] * total;
                    }
                    add_chosen_rows(simd, columns.column(col), factors, sums);
                }
            });
        });
        out
    }

    /// The transposed product with the factors that `write` gives for each block.
    fn sweep(&self, width: usize, write: &Step<'_>) -> (f64, Vec<f64>) {
        let (x, n_cols) = (self.x, self.centre.len());
        // Each task has a result of its own, which its rows must outweigh.
        let work = x.n_stored() + x.n_rows() * width;
        let n_tasks = 1 << (work / (64 * n_cols).max(1 << 16)).clamp(1, 32).ilog2();
        let task = |rows: Range<usize>| match x.precision() {
            _ if width == 1 => self.sweep_one(rows, write),
            Precision::F32 => self.sweep_many::<f32>(rows, width, write),
            Precision::F64 => self.sweep_many::<f64>(rows, width, write),
        };
        let merge =
            |left: (f64, _), right: (f64, _)| (left.0 + right.0, blocks::add(left.1, right.1));
        blocks::reduce(x.n_rows(), x.n_rows().div_ceil(n_tasks), task, merge)
    }

    fn blocks(&self, rows: Range<usize>, width: usize) -> impl Iterator<Item = Range<usize>> {
        let tall = block_rows_with(self.x, width);
        rows.clone().step_by(tall).map(move |start| start..rows.end.min(start + tall))
    }

    fn sweep_one(&self, rows: Range<usize>, write: &Step<'_>) -> (f64, Vec<f64>) {
        let (mut total, mut sums, mut ones) = (0.0, vec![0.0; self.centre.len() + 1], 0.0);
        let mut factors = scratch::zeros(block_rows(self.x));
        let out = &mut sums[..self.centre.len()];
        for rows in self.blocks(rows, 1) {
            let factors = &mut factors[..rows.len()];
            total += write(rows.clone(), factors);
            ones += sum(factors);
            ml_core::tile::add_transposed_times(self.x.rows(rows), &self.centre, factors, out);
        }
        if self.x.is_sparse() {
            ml_core::linalg::add_scaled(out, -ones, &self.centre);
        }
        sums[self.centre.len()] = ones;
        (total, sums)
    }

    fn sweep_many<U: Real>(
        &self,
        rows: Range<usize>,
        width: usize,
        write: &Step<'_>,
    ) -> (f64, Vec<f64>) {
        let (n_cols, tall) = (self.centre.len(), block_rows_with(self.x, width));
        let stride = padded::<U>(n_cols);
        let shift: Vec<U> = self.centre.iter().map(|&centre| U::from_f64(centre)).collect();
        let (mut factors, mut narrow) =
            (scratch::zeros(tall * width), scratch::zeros(tall * width));
        let (mut block, mut sums) = (scratch::zeros(tall * stride), scratch::zeros(width * stride));
        let (mut total, mut ones) = (0.0, vec![0.0; width]);
        for rows in self.blocks(rows, width) {
            let len = rows.len();
            let (factors, narrow) = (&mut factors[..len * width], &mut narrow[..len * width]);
            total += write(rows.clone(), factors);
            add_rows(factors, &mut ones);
            simd::dispatch!(simd::level(), _ => {
                for (out, &factor) in narrow.iter_mut().zip(&*factors) {
                    *out = U::from_f64(factor);
                }
            });
            pack(self.x.rows(rows), None, &shift, &mut block, stride);
            let block = Dense::from_rows(&block[..len * stride], len, stride);
            add_product(&mut sums, Dense::from_rows(narrow, len, width).transpose(), block);
        }
        let mut out = Vec::with_capacity((n_cols + 1) * width);
        for (col, (shift, centre)) in shift.iter().zip(&self.centre).enumerate() {
            let gap = shift.to_f64() - centre;
            out.extend((0..width).map(|at| sums[at * stride + col].to_f64() + gap * ones[at]));
        }
        out.extend(ones);
        (total, out)
    }
}

fn add_rows(rows: &[f64], totals: &mut [f64]) {
    simd::dispatch!(simd::level(), _ => {
        for row in rows.chunks_exact(totals.len()) {
            for (total, value) in totals.iter_mut().zip(row) {
                *total += value;
            }
        }
    });
}
