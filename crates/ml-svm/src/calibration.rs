//! Probabilities from decision values: Platt's sigmoid for each pair of classes, then the second
//! coupling of Wu, Lin and Weng.

use ml_core::{Moments, math};
use serde::{Deserialize, Serialize};

use crate::classifier::pairs;

/// The probability of the later class is `sigmoid(slope * decision + intercept)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sigmoid {
    slope: f64,
    intercept: f64,
}

impl Sigmoid {
    /// Logistic regression by Newton's method, on targets drawn in from 0 and 1 so that it has an
    /// optimum even when the classes are apart. `sides` holds 1 for the later class.
    pub(crate) fn fit(decisions: &[f64], sides: &[u32], weights: &[f64]) -> Self {
        let n_later = f64::from(sides.iter().sum::<u32>());
        let ends = [1.0 / (sides.len() as f64 - n_later + 2.0), (n_later + 1.0) / (n_later + 2.0)];
        let targets: Vec<f64> = sides.iter().map(|&side| ends[side as usize]).collect();
        let (values, share) =
            (Moments::of(decisions, Some(weights)), Moments::of(&targets, Some(weights)).mean);
        let flat = Self { slope: 0.0, intercept: (share / (1.0 - share)).ln() };
        let spread = values.variance().sqrt();
        let points = || {
            (0..sides.len())
                .map(|at| ((decisions[at] - values.mean) / spread, targets[at], weights[at]))
        };
        let loss = |[slope, intercept]: [f64; 2]| -> f64 {
            let term =
                |score: f64, target| score.max(0.0) + (-score.abs()).exp().ln_1p() - target * score;
            points()
                .map(|(value, target, weight)| weight * term(slope * value + intercept, target))
                .sum()
        };
        let mut best = [0.0, flat.intercept];
        for _ in 0..100 {
            let [mut by_slope, mut by_intercept, mut squares, mut cross, mut total] = [0.0; 5];
            for (value, target, weight) in points() {
                let p = math::sigmoid(best[0] * value + best[1]);
                let (error, curve) =
                    (weight / values.weight * (p - target), weight / values.weight * p * (1.0 - p));
                (by_slope, by_intercept) = (by_slope + error * value, by_intercept + error);
                (squares, cross, total) =
                    (squares + curve * value * value, cross + curve * value, total + curve);
            }
            let step = [
                total * by_slope - cross * by_intercept,
                squares * by_intercept - cross * by_slope,
            ]
            .map(|part| part / (squares * total - cross * cross));
            let halved =
                (0..20).map(|times| [0, 1].map(|at| best[at] - step[at] / f64::from(1 << times)));
            let before = loss(best);
            let Some(better) = halved.into_iter().find(|&point| loss(point) < before) else {
                break;
            };
            best = better;
        }
        // Held-out values that point the wrong way carry no information, and must not turn it round.
        let slope = best[0] / spread;
        if slope > 0.0 && slope.is_finite() {
            Self { slope, intercept: best[1] - slope * values.mean }
        } else {
            flat
        }
    }

    pub(crate) fn probability(self, decision: f64) -> f64 {
        math::sigmoid(self.slope * decision + self.intercept)
    }
}

/// Writes the probabilities `p` that best agree with `later`, each pair's probability of its later
/// class: they minimise `Σ (later p[a] - (1 - later) p[b])²`. `room` holds a square matrix.
pub(crate) fn couple(later: impl Iterator<Item = f64>, p: &mut [f64], room: &mut [f64]) {
    let count = p.len();
    if count == 2 {
        return later.for_each(|later| p.copy_from_slice(&[1.0 - later, later]));
    }
    // With ones added, the matrix is positive definite and the solution only changes in scale.
    room.fill(1.0);
    for ((a, b), later) in pairs(count).zip(later) {
        let later = later.clamp(1e-7, 1.0 - 1e-7);
        room[a * count + a] += later * later;
        room[b * count + b] += (1.0 - later) * (1.0 - later);
        room[a * count + b] -= later * (1.0 - later);
    }
    // Gaussian elimination, on the upper triangle alone.
    p.fill(1.0);
    for a in 0..count {
        let (above, below) = room.split_at_mut((a + 1) * count);
        let pivots = &above[a * count..];
        for (row, b) in below.chunks_exact_mut(count).zip(a + 1..) {
            let factor = pivots[b] / pivots[a];
            row[b..].iter_mut().zip(&pivots[b..]).for_each(|(cell, pivot)| *cell -= factor * pivot);
            p[b] -= factor * p[a];
        }
    }
    for a in (0..count).rev() {
        let known: f64 = (a + 1..count).map(|b| room[a * count + b] * p[b]).sum();
        p[a] = ((p[a] - known) / room[a * count + a]).max(0.0);
    }
    let total: f64 = p.iter().sum();
    p.iter_mut().for_each(|p| *p /= total);
}
