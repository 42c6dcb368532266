//! The log loss with its L2 penalty, and its gradient from the same pass over the rows.

use std::borrow::Cow;
use std::ops::Range;

use ml_core::linalg::{add_scaled, dot};
use ml_core::simd;

use super::softmax;
use crate::passes::Operator;

pub(super) struct Loss<'a> {
    pub(super) operator: Operator<'a>,
    /// Each column's weighted squares about its centre.
    pub(super) squares: Vec<f64>,
    /// The class of each row, among those that are present.
    pub(super) targets: Cow<'a, [u32]>,
    /// The weight of each such class.
    pub(super) totals: Vec<f64>,
    /// The scores of a row: one for each class, or for each but the first.
    pub(super) width: usize,
    pub(super) l2: f64,
    /// The rows of coefficients that stay zero: aliased columns, and the offsets if unwanted.
    pub(super) fixed: Vec<usize>,
}

impl Loss<'_> {
    /// 1 if the first class has no score of its own, otherwise 0.
    pub(super) fn first(&self) -> usize {
        self.totals.len() - self.width
    }

    pub(super) fn n_cols(&self) -> usize {
        self.squares.len()
    }

    pub(super) fn has_intercept(&self) -> bool {
        self.fixed.last() != Some(&self.n_cols())
    }

    /// The best coefficients that ignore the columns.
    pub(super) fn start(&self) -> Vec<f64> {
        let logs: Vec<f64> = self.totals.iter().map(|total| total.ln()).collect();
        let base =
            if self.first() == 1 { logs[0] } else { logs.iter().sum::<f64>() / logs.len() as f64 };
        let offset = |log: &f64| if self.has_intercept() { log - base } else { 0.0 };
        let mut coefficients = vec![0.0; (self.n_cols() + 1) * self.width];
        let offsets = coefficients[self.n_cols() * self.width..].iter_mut();
        offsets.zip(&logs[self.first()..]).for_each(|(out, log)| *out = offset(log));
        coefficients
    }

    /// Whether an unpenalised loss is so small that every row must be on its own side.
    pub(super) fn is_separated(&self, value: f64) -> bool {
        let weights = self.operator.x.weights().unwrap_or(&[1.0]);
        self.l2 == 0.0 && weights.iter().all(|&weight| weight == 0.0 || value < 1e-3 * weight)
    }

    pub(super) fn value(&self, coefficients: &[f64]) -> f64 {
        self.with_gradient(coefficients).0
    }

    pub(super) fn with_gradient(&self, coefficients: &[f64]) -> (f64, Vec<f64>) {
        let (loss, mut gradient) = self.operator.round_trip(coefficients, &|rows, scores| {
            let loss = self.to_probabilities(rows.clone(), scores);
            self.to_errors(rows, scores);
            loss
        });
        let slopes = &coefficients[..self.n_cols() * self.width];
        add_scaled(&mut gradient, self.l2, slopes);
        self.fixed.iter().for_each(|row| gradient[row * self.width..][..self.width].fill(0.0));
        (loss + self.l2 * dot(slopes, slopes) / 2.0, gradient)
    }

    /// What `read` makes of each block of rows and their probability of each scored class.
    pub(super) fn map_probabilities<T: Send>(
        &self,
        coefficients: &[f64],
        read: impl Fn(Range<usize>, &[f64]) -> T + Sync,
    ) -> Vec<T> {
        self.operator.map_outputs(coefficients, |rows, scores| {
            self.to_probabilities(rows.clone(), scores);
            read(rows, scores)
        })
    }

    /// Turns the scores of a block into probabilities, and returns its loss.
    fn to_probabilities(&self, rows: Range<usize>, scores: &mut [f64]) -> f64 {
        let weights = self.operator.x.weights().map(|weights| &weights[rows.clone()]);
        softmax::to_probabilities(scores, self.first(), &self.targets[rows], weights)
    }

    /// Takes the truth from the probabilities of a block, and weighs what is left.
    fn to_errors(&self, rows: Range<usize>, shares: &mut [f64]) {
        let weights = self.operator.x.weights().map_or(&[][..], |weights| &weights[rows.clone()]);
        let (targets, first) = (&self.targets[rows], self.first());
        simd::dispatch!(simd::level(), _ => {
            if self.width == 1 {
                for (share, &target) in shares.iter_mut().zip(targets) {
                    *share -= f64::from(target);
                }
            } else {
                for (shares, &target) in shares.chunks_exact_mut(self.width).zip(targets) {
                    if let Some(place) = (target as usize).checked_sub(first) {
                        shares[place] -= 1.0;
                    }
                }
            }
            for (shares, weight) in shares.chunks_exact_mut(self.width).zip(weights) {
                shares.iter_mut().for_each(|share| *share *= weight);
            }
        });
    }
}
