//! The log loss with its L2 penalty, and its gradient from the same pass over the rows.

use std::ops::Range;

use ml_core::linalg::{add_scaled, dot};
use ml_core::scratch;
use ml_core::simd::{self, prelude::*};

use crate::passes::Operator;

pub(super) struct Loss<'a> {
    pub(super) operator: Operator<'a>,
    /// Each column's weighted squares about its centre.
    pub(super) squares: Vec<f64>,
    /// The class of each row, among those that are present.
    pub(super) targets: Vec<u32>,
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
            let (x, first) = (self.operator.x, self.first() as u32);
            for (row, shares) in rows.zip(scores.chunks_exact_mut(self.width)) {
                let (target, weight) = (self.targets[row], x.weight(row));
                for (class, share) in (first..).zip(shares) {
                    *share = weight * (*share - f64::from(class == target));
                }
            }
            loss
        });
        let slopes = &coefficients[..self.n_cols() * self.width];
        add_scaled(&mut gradient, self.l2, slopes);
        self.fixed.iter().for_each(|row| gradient[row * self.width..][..self.width].fill(0.0));
        (loss + self.l2 * dot(slopes, slopes) / 2.0, gradient)
    }

    /// The probability of each scored class for each row.
    pub(super) fn probabilities(&self, coefficients: &[f64]) -> Vec<f64> {
        self.operator
            .times_then(coefficients, &|rows, scores| self.to_probabilities(rows, scores))
            .1
    }

    /// Turns the scores of a block into probabilities, and returns its loss.
    fn to_probabilities(&self, rows: Range<usize>, scores: &mut [f64]) -> f64 {
        let (x, targets) = (self.operator.x.rows(rows.clone()), &self.targets[rows]);
        let (width, first) = (self.width, self.first());
        // The loss of a row is its top score less its true one, plus the logarithm of its total.
        let mut room = scratch::zeros::<f64>((scores.len() + targets.len()).next_multiple_of(8));
        let mut loss = 0.0;
        if width == 1 {
            for (row, (&score, small)) in scores.iter().zip(room.iter_mut()).enumerate() {
                let against = score * (1.0 - 2.0 * f64::from(targets[row]));
                (*small, loss) = (-score.abs(), loss + x.weight(row) * against.max(0.0));
            }
            exponentiate(&mut room[..scores.len().next_multiple_of(8)]);
            for (score, small) in scores.iter_mut().zip(room.iter_mut()) {
                let total = 1.0 + *small;
                (*score, *small) = ((if *score >= 0.0 { 1.0 } else { *small }) / total, total);
            }
            return loss + sum_of_logs(&room[..targets.len()], x.weights());
        }
        let rows = scores.chunks_exact(width).zip(room.chunks_exact_mut(first + width));
        for (row, (scores, all)) in rows.enumerate() {
            let floor = if first == 1 { 0.0 } else { f64::NEG_INFINITY };
            let top =
                scores.iter().fold(floor, |top, &score| if score > top { score } else { top });
            all[0] = -top;
            all[first..].iter_mut().zip(scores).for_each(|(out, score)| *out = score - top);
            loss -= x.weight(row) * all[targets[row] as usize];
        }
        exponentiate(&mut room);
        for (row, shares) in scores.chunks_exact_mut(width).enumerate() {
            let all = &room[row * (first + width)..][..first + width];
            let total: f64 = all.iter().sum();
            let scale = total.recip();
            shares.iter_mut().zip(&all[first..]).for_each(|(share, value)| *share = value * scale);
            room[row] = total;
        }
        loss + sum_of_logs(&room[..targets.len()], x.weights())
    }
}

/// The weighted sum of the logarithms of numbers from 1 to the number of classes.
fn sum_of_logs(totals: &[f64], weights: Option<&[f64]>) -> f64 {
    match weights {
        Some(weights) => {
            totals.iter().zip(weights).map(|(total, weight)| weight * total.ln()).sum()
        }
        None => totals.chunks(32).map(|totals| totals.iter().product::<f64>().ln()).sum(),
    }
}

/// Replaces a multiple of eight values by their exponentials.
fn exponentiate(values: &mut [f64]) {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, values: &mut [f64]) {
        for values in values.chunks_exact_mut(S::f64s::LEN) {
            // Anything smaller is as good as zero, and would be slow as a subnormal `f32`.
            simd::exp_f64(simd, S::f64s::from_slice(simd, values).max(-50.0)).store_slice(values);
        }
    }
    simd::dispatch!(simd::level(), simd => kernel(simd, values));
}
