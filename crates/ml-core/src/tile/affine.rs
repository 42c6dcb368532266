//! Scores that are linear in the features, for dense and sparse rows.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Pairing, Panels, add_chosen_rows, add_times, sweep};
use crate::{Csr, Dense, Features, Real, Result, ensure, file, scratch, simd, with_values};

/// Several outputs, each a weighted sum of the columns plus an intercept.
#[derive(Clone, Serialize, Deserialize)]
pub struct Affine {
    /// For each column in turn, its weight in each output.
    weights: Vec<f64>,
    intercepts: Vec<f64>,
    /// Packed when dense rows first need it.
    #[serde(skip)]
    panels: OnceLock<Arc<Panels<f64>>>,
}

impl Affine {
    /// `weights` holds, for each column in turn, its weight in each output. All must be finite.
    pub fn new(weights: Vec<f64>, intercepts: Vec<f64>) -> Self {
        Self { weights, intercepts, panels: OnceLock::new() }
    }

    /// The weight of one column in each output.
    pub fn weights_of(&self, col: usize) -> &[f64] {
        &self.weights[col * self.intercepts.len()..][..self.intercepts.len()]
    }

    /// The intercept of each output.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// For [`Saved::validate`](crate::Saved::validate): refuses any other shape, and an empty one.
    pub fn validate(&self, n_cols: usize, n_outputs: usize) -> Result<()> {
        ensure!(n_cols > 0 && n_outputs > 0, ModelFile, "it has no weights");
        file::check_len("intercepts", self.intercepts.len(), n_outputs)?;
        file::check_len("weights", self.weights.len(), n_cols.saturating_mul(n_outputs))
    }

    /// Writes the outputs of each row of `x`.
    pub fn write_plain(&self, x: Features<'_>, out: &mut [f64]) {
        let [intercept] = self.intercepts[..] else { return self.write(x, |value| value, out) };
        out.fill(intercept);
        add_times(x, &[], &self.weights, out);
    }

    /// Writes the outputs of each row of `x`, with its values passed through `read`, which must
    /// leave zero as it is.
    pub fn write(&self, x: Features<'_>, read: impl Fn(f64) -> f64, out: &mut [f64]) {
        with_values!(x, |dense| self.write_dense(dense, &read, out), |csr| {
            self.write_sparse(csr, &read, out)
        });
    }

    fn write_dense<T: Real>(&self, x: Dense<'_, T>, read: impl Fn(f64) -> f64, out: &mut [f64]) {
        let (n_cols, width) = (x.n_cols(), self.intercepts.len());
        let run = ((2048 / n_cols).max(1) * 6).min(x.n_rows()).max(1);
        let mut wide = scratch::zeros::<f64>(run * n_cols);
        for (at, out) in out.chunks_mut(run * width).enumerate() {
            let n_rows = out.len() / width;
            let wide = &mut wide[..n_rows * n_cols];
            x.rows(at * run..at * run + n_rows).with_row_major(|values| {
                simd::dispatch!(simd::level(), _ => {
                    for (wide, value) in wide.iter_mut().zip(values) {
                        *wide = read(value.to_f64());
                    }
                })
            });
            self.write_rows(wide, n_cols, out);
        }
    }

    fn write_rows(&self, rows: &[f64], n_cols: usize, out: &mut [f64]) {
        let width = self.intercepts.len();
        if width == 1 {
            return self.write_plain(Dense::from_rows(rows, out.len(), n_cols).into(), out);
        }
        let panels = self.panels.get_or_init(|| {
            let by_output = Dense::from_rows(&self.weights, n_cols, width).transpose();
            Arc::new(Panels::pack(&by_output.row_major(), n_cols))
        });
        sweep(Pairing::Product, rows, panels, |run, tile| {
            let out = out[run.start * width..].chunks_exact_mut(width);
            for (out, sums) in out.zip(tile.chunks_exact(panels.stride())) {
                for ((out, sum), intercept) in out.iter_mut().zip(sums).zip(&self.intercepts) {
                    *out = sum + intercept;
                }
            }
        });
    }

    fn write_sparse<T: Real>(&self, x: Csr<'_, T>, read: impl Fn(f64) -> f64, out: &mut [f64]) {
        simd::dispatch!(simd::level(), simd => {
            for (row, out) in out.chunks_exact_mut(self.intercepts.len()).enumerate() {
                let (columns, values) = x.row(row);
                let cells = columns.iter().zip(values).map(|(&c, v)| (c, read(v.to_f64())));
                out.copy_from_slice(&self.intercepts);
                add_chosen_rows(simd, cells, &self.weights, out);
            }
        });
    }
}

impl fmt::Debug for Affine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Affine").field("intercepts", &self.intercepts).finish_non_exhaustive()
    }
}
