//! The targets, raw scores and derivatives of some rows, block by block.

use ml_core::simd::prelude::*;
use rayon::prelude::*;

use super::binned::block_rows;
use super::loss::Objective;

/// The most lanes in a vector.
pub(super) const PADDING: usize = 16;

/// Fewer scores than this are not worth another thread.
const MIN_PARALLEL_CELLS: usize = 1 << 15;

/// The targets of one block, padded to whole vectors with rows that have no weight.
pub(super) struct Truth {
    pub(super) n_rows: usize,
    pub(super) y: Vec<f64>,
    pub(super) weights: Vec<f32>,
}

/// One output of one block.
pub(super) struct Slab {
    pub(super) scores: Vec<f64>,
    pub(super) gradients: Vec<f32>,
    pub(super) hessians: Vec<f32>,
}

pub(super) struct Scores {
    pub(super) truths: Vec<Truth>,
    /// The outputs of the first block, then of the second, and so on.
    pub(super) slabs: Vec<Slab>,
    pub(super) n_outputs: usize,
    pub(super) n_rows: usize,
    pub(super) total_weight: f64,
}

impl Truth {
    /// The targets and weights of one vector of rows.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(&self, simd: S, at: usize) -> (S::f64s, S::f64s) {
        let weights = &self.weights[at..at + S::f64s::LEN];
        let y = S::f64s::from_slice(simd, &self.y[at..at + S::f64s::LEN]);
        (y, S::f64s::from_fn(simd, |lane| weights[lane].into()))
    }

    /// A row's distance from its score, and its weight.
    pub(super) fn residual(&self, slab: &Slab, row: usize) -> (f64, f64) {
        (self.y[row] - slab.scores[row], self.weights[row].into())
    }
}

impl Slab {
    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, at: usize, gradients: S::f64s, hessians: S::f64s) {
        for (out, values) in [(&mut self.gradients, gradients), (&mut self.hessians, hessians)] {
            for (out, &value) in out[at..at + S::f64s::LEN].iter_mut().zip(values.as_slice()) {
                *out = value as f32;
            }
        }
    }
}

impl Scores {
    /// `target` gives a row's target and weight; every row starts at the scores `base`.
    pub(super) fn new(
        rows: &[usize],
        target: impl Fn(usize) -> (f64, f32) + Sync,
        base: &[f64],
    ) -> Self {
        let truth = |rows: &[usize]| {
            let padding =
                std::iter::repeat_n((0.0, 0.0), rows.len().next_multiple_of(PADDING) - rows.len());
            let (y, weights) = rows.iter().map(|&row| target(row)).chain(padding).unzip();
            Truth { n_rows: rows.len(), y, weights }
        };
        let truths: Vec<Truth> = rows.par_chunks(block_rows(rows.len())).map(truth).collect();
        let slab = |at: usize| {
            let (len, score) = (truths[at / base.len()].y.len(), base[at % base.len()]);
            Slab { scores: vec![score; len], gradients: vec![0.0; len], hessians: vec![0.0; len] }
        };
        let slabs = (0..truths.len() * base.len()).into_par_iter().map(slab).collect();
        let total_weight =
            truths.iter().flat_map(|truth| &truth.weights).map(|&w| f64::from(w)).sum();
        Self { truths, slabs, n_outputs: base.len(), n_rows: rows.len(), total_weight }
    }

    /// Updates the derivatives, and returns the mean loss.
    pub(super) fn differentiate(&mut self, objective: Objective) -> f64 {
        let blocks = self.truths.par_iter().zip(self.slabs.par_chunks_mut(self.n_outputs));
        let blocks =
            blocks.with_min_len(MIN_PARALLEL_CELLS / self.n_outputs / block_rows(self.n_rows));
        let losses: Vec<f64> =
            blocks.map(|(truth, slabs)| objective.differentiate(truth, slabs)).collect();
        losses.iter().sum::<f64>() / self.total_weight
    }

    /// The size of each row's residual, and its weight.
    pub(super) fn absolute_residuals(&self) -> Vec<(f64, f64)> {
        let mut residuals = Vec::with_capacity(self.n_rows);
        for (truth, slab) in self.truths.iter().zip(&self.slabs) {
            let block = (0..truth.n_rows).map(|row| truth.residual(slab, row));
            residuals.extend(block.map(|(residual, weight)| (residual.abs(), weight)));
        }
        residuals
    }

    /// Adds `steps`, given row after row, times `factor`.
    pub(super) fn add(&mut self, steps: &[f64], factor: f64) {
        let blocks = steps.chunks(block_rows(self.n_rows) * self.n_outputs);
        for (slabs, steps) in self.slabs.chunks_mut(self.n_outputs).zip(blocks) {
            for (row, steps) in steps.chunks(self.n_outputs).enumerate() {
                slabs
                    .iter_mut()
                    .zip(steps)
                    .for_each(|(slab, step)| slab.scores[row] += step * factor);
            }
        }
    }
}
