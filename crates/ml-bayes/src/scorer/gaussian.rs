//! Gaussian columns. Dense rows are scored with the columns in vector lanes; sparse rows as a
//! change from the row of zeros.

use std::f64::consts::TAU;

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Features, Moments, Result, ensure, scratch};

use crate::tally::Tally;

/// If zero is less likely than this under some class, subtracting its term would cost digits.
const REMOTE: f64 = -1e4;

/// A normal distribution, or eight of them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Normal<T> {
    pub(crate) mean: T,
    /// One over the root of twice the variance.
    pub(crate) sharpness: T,
    log_peak: T,
}

impl Normal<f64> {
    fn log_density(self, value: f64) -> f64 {
        if value.is_nan() {
            0.0
        } else {
            self.log_peak - ((value - self.mean) * self.sharpness).powi(2)
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Gaussians {
    /// Rising. A column that is the same in every row says nothing, and is left out.
    pub(crate) columns: Vec<usize>,
    /// For each class, the columns eight at a time.
    normals: Vec<Normal<[f64; 8]>>,
    /// Places in `columns` that are scored from their value even where it is not stored.
    remote: Vec<usize>,
    /// For each column of the input, its place in `columns` if it has one and is not remote.
    near: Vec<Option<u32>>,
    /// For each class, the log-likelihood of zeros in the columns that are not remote.
    of_zeros: Vec<f64>,
}

impl Gaussians {
    /// `numbers` holds each column and its place among the tally's moments.
    pub(crate) fn new(tally: &Tally, numbers: &[(usize, usize)], smoothing: f64) -> Result<Self> {
        let pool =
            |at| tally.classes.iter().fold(Moments::default(), |m, c| m.merge(c.moments(at)));
        let mut varying: Vec<_> = numbers.iter().map(|&(col, at)| (col, at, pool(at))).collect();
        let varies = |pooled: &Moments| (pooled.variance() * smoothing).is_normal();
        for &(col, at, pooled) in varying.iter().filter(|(.., pooled)| !varies(pooled)) {
            let is_alike = |own: Moments| own.weight == 0.0 || own.mean == pooled.mean;
            ensure!(
                pooled.squares.is_finite() && tally.classes.iter().all(|c| is_alike(c.moments(at))),
                Numerical,
                "the variance of column {col} is too large or too small to hold; rescale the column"
            );
        }
        varying.retain(|(.., pooled)| varies(pooled));
        let n_lines = varying.len().div_ceil(8);
        let mut normals = vec![Normal::<[f64; 8]>::default(); tally.classes.len() * n_lines];
        for (class, normals) in tally.classes.iter().zip(normals.chunks_mut(n_lines.max(1))) {
            for (place, &(_, at, pooled)) in varying.iter().enumerate() {
                // A class in which the column is always missing borrows from the others.
                let own = Some(class.moments(at)).filter(|own| own.weight > 0.0).unwrap_or(pooled);
                let variance = own.variance() + smoothing * pooled.variance();
                let (line, lane) = (&mut normals[place / 8], place % 8);
                line.mean[lane] = own.mean;
                line.sharpness[lane] = (0.5 / variance).sqrt();
                line.log_peak[lane] = -0.5 * (TAU.ln() + variance.ln());
            }
        }
        let mut all = Self {
            columns: varying.iter().map(|&(col, ..)| col).collect(),
            normals,
            remote: Vec::new(),
            near: vec![None; varying.last().map_or(0, |&(col, ..)| col + 1)],
            of_zeros: vec![0.0; tally.classes.len()],
        };
        let mut terms = all.of_zeros.clone();
        for place in 0..all.columns.len() {
            for (class, term) in terms.iter_mut().enumerate() {
                *term = all.normal(class, place).log_density(0.0);
            }
            if terms.iter().any(|&term| term < REMOTE) {
                all.remote.push(place);
            } else {
                all.near[all.columns[place]] = Some(place as u32);
                all.of_zeros.iter_mut().zip(&terms).for_each(|(sum, term)| *sum += term);
            }
        }
        Ok(all)
    }

    pub(crate) fn normal(&self, class: usize, place: usize) -> Normal<f64> {
        let line = &self.normals[class * self.columns.len().div_ceil(8) + place / 8];
        let lane = place % 8;
        Normal {
            mean: line.mean[lane],
            sharpness: line.sharpness[lane],
            log_peak: line.log_peak[lane],
        }
    }

    /// Adds the log-likelihood of each row under each class.
    pub(crate) fn add(&self, x: Features<'_>, out: &mut [f64]) {
        if self.columns.is_empty() {
            return;
        }
        if x.is_sparse() { self.add_sparse(x, out) } else { self.add_dense(x, out) }
    }

    fn add_dense(&self, x: Features<'_>, out: &mut [f64]) {
        let (n_cols, n_lines) = (x.n_cols(), self.columns.len().div_ceil(8));
        let mut values = scratch::zeros::<f64>(x.n_rows() * n_cols);
        x.copy_to(&mut values);
        let mut lines = scratch::zeros::<[f64; 8]>(x.n_rows() * n_lines);
        for (row, lines) in values.chunks_exact(n_cols).zip(lines.chunks_exact_mut(n_lines)) {
            let picked = lines.as_flattened_mut();
            if self.columns.len() == n_cols {
                picked[..n_cols].copy_from_slice(row);
            } else {
                picked.iter_mut().zip(&self.columns).for_each(|(value, &col)| *value = row[col]);
            }
        }
        simd::dispatch!(simd::level(), simd => {
            let zero = f64x8::splat(simd, 0.0);
            for (row, out) in lines.chunks_exact(n_lines).zip(out.chunks_mut(self.of_zeros.len())) {
                for (out, normals) in out.iter_mut().zip(self.normals.chunks_exact(n_lines)) {
                    let mut sum = zero;
                    for (values, normal) in row.iter().zip(normals) {
                        let values = f64x8::load_array_ref(simd, values);
                        let gap = (values - f64x8::load_array_ref(simd, &normal.mean))
                            * f64x8::load_array_ref(simd, &normal.sharpness);
                        let log = (-gap).mul_add(gap, f64x8::load_array_ref(simd, &normal.log_peak));
                        sum += values.is_nan().select(zero, log);
                    }
                    *out += sum.reduce_sum();
                }
            }
        });
    }

    fn add_sparse(&self, x: Features<'_>, out: &mut [f64]) {
        for (row, out) in out.chunks_exact_mut(self.of_zeros.len()).enumerate() {
            out.iter_mut().zip(&self.of_zeros).for_each(|(sum, zeros)| *sum += zeros);
            x.for_each_in_row(row, |col, value| {
                let Some(&Some(place)) = self.near.get(col) else { return };
                for (class, sum) in out.iter_mut().enumerate() {
                    let normal = self.normal(class, place as usize);
                    *sum += normal.log_density(value) - normal.log_density(0.0);
                }
            });
            for &place in &self.remote {
                let value = x.get(row, self.columns[place]);
                for (class, sum) in out.iter_mut().enumerate() {
                    *sum += self.normal(class, place).log_density(value);
                }
            }
        }
    }
}
