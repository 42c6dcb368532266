//! The losses. Each leaves its derivative in the deltas of the network's last signal.

use crate::layers::Signal;
use crate::matrix::Matrix;
use crate::vectors::*;

/// A sum over some rows or tokens.
#[derive(Clone, Copy, Default)]
pub(crate) struct Loss {
    pub(crate) sum: f64,
    pub(crate) count: usize,
}

impl Loss {
    pub(crate) fn mean(self) -> f64 {
        self.sum / self.count as f64
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, count: self.count + other.count }
    }
}

/// The cross-entropy of the softmax of the scores. `truth` gives each row's class and weight.
pub(crate) fn cross_entropy(scores: &mut Signal, truth: &dyn Fn(usize) -> (u32, f32)) -> Loss {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, scores: &mut Matrix, truth: &dyn Fn(usize) -> (u32, f32)) -> f64 {
        let (n_classes, mut sum) = (scores.n_cols(), 0.0);
        for row in 0..scores.n_rows() {
            let ((class, weight), scores) = (truth(row), scores.row_mut(row));
            let score = scores[class as usize];
            sum += f64::from(weight * (softmax(simd, scores, n_classes, weight) - score));
            scores[class as usize] -= weight;
        }
        sum
    }
    scores.deltas.copy_from(&scores.values);
    Loss { sum: vectorised!(kernel(&mut scores.deltas, truth)), count: scores.values.n_rows() }
}

/// Half the squared error, averaged over the columns. The padding of `targets` must be zero.
pub(crate) fn squared(
    outputs: &mut Signal,
    targets: &Matrix,
    weight: &dyn Fn(usize) -> f32,
) -> Loss {
    #[inline(always)]
    fn kernel<S: Simd>(
        simd: S,
        Signal { values, deltas, .. }: &mut Signal,
        targets: &Matrix,
        weight: &dyn Fn(usize) -> f32,
    ) -> f64 {
        let mut sum = 0.0;
        for row in 0..values.n_rows() {
            let (weight, deltas) = (weight(row) / values.n_cols() as f32, deltas.row_mut(row));
            let mut squares = splat(simd, 0.0);
            for at in starts(simd, deltas.len()) {
                let error = load(simd, values.row(row), at) - load(simd, targets.row(row), at);
                squares = error.mul_add(error, squares);
                store(simd, deltas, at, error * weight);
            }
            sum += f64::from(0.5 * weight * squares.reduce_sum());
        }
        sum
    }
    outputs.deltas.reshape(targets.n_rows(), targets.n_cols());
    Loss { sum: vectorised!(kernel(outputs, targets, weight)), count: targets.n_rows() }
}

/// Turns each row of scores into the logarithms of their softmax.
pub(crate) fn log_probabilities(scores: &mut Matrix) {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, scores: &mut Matrix, copy: &mut [f32]) {
        for row in 0..scores.n_rows() {
            copy.copy_from_slice(scores.row(row));
            let total = splat(simd, -softmax(simd, copy, scores.n_cols(), 1.0));
            for at in starts(simd, copy.len()) {
                add(simd, scores.row_mut(row), at, total);
            }
        }
    }
    let mut copy = ml_core::scratch::zeros(scores.width());
    vectorised!(kernel(scores, &mut copy));
}
