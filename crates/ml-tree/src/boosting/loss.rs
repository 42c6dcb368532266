//! Losses, and their gradients and Hessians by the raw scores.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, exp_f64};

use super::scores::{Slab, Truth};
use crate::logarithm::ln;

/// A Hessian never quite vanishes, even where a probability has rounded to 0 or 1.
const MIN_HESSIAN: f64 = 1e-16;
/// The longest step, in logarithms. Where the Hessian is tiny, Newton's would overshoot without limit.
const MAX_LOG_STEP: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Objective {
    Squared,
    /// The pinball loss of this quantile.
    Quantile(f64),
    /// Squared up to `delta`, which each round sets to this `quantile` of the absolute residuals.
    Huber {
        quantile: f64,
        delta: f64,
    },
    Poisson,
    Binary,
    Multiclass,
}

impl Objective {
    pub(super) fn max_step(self) -> f64 {
        match self {
            Self::Poisson | Self::Binary | Self::Multiclass => MAX_LOG_STEP,
            _ => f64::INFINITY,
        }
    }

    /// Whether leaves are fitted to their rows' residuals, as the loss has no curvature to go by.
    pub(super) fn needs_residuals(self) -> bool {
        matches!(self, Self::Quantile(_) | Self::Huber { .. })
    }

    /// The best step for rows with these pairs of residual and weight (Friedman).
    pub(super) fn step_for(self, residuals: &mut [(f64, f64)]) -> f64 {
        match self {
            Self::Quantile(share) => quantile(residuals, share),
            Self::Huber { delta, .. } => {
                let median = quantile(residuals, 0.5);
                let pull = |&(residual, weight): &(f64, f64)| {
                    weight * (residual - median).clamp(-delta, delta)
                };
                median
                    + residuals.iter().map(pull).sum::<f64>()
                        / residuals.iter().map(|r| r.1).sum::<f64>()
            }
            _ => unreachable!("the other losses take Newton steps"),
        }
    }

    /// Writes the weighted derivatives of one block, whose outputs are `slabs`, and returns its loss.
    pub(super) fn differentiate(self, truth: &Truth, slabs: &mut [Slab]) -> f64 {
        dispatch!(simd::level(), simd => match self {
            Self::Multiclass => multiclass(simd, truth, slabs),
            _ => self.one_output(simd, truth, &mut slabs[0]),
        })
    }

    #[inline(always)]
    fn one_output<S: Simd>(self, simd: S, truth: &Truth, slab: &mut Slab) -> f64 {
        let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
        let mut total = zero;
        for at in (0..truth.y.len()).step_by(S::f64s::LEN) {
            let (y, weight) = truth.lanes(simd, at);
            let score = S::f64s::from_slice(simd, &slab.scores[at..at + S::f64s::LEN]);
            let error = score - y;
            let (loss, gradient, hessian) = match self {
                Self::Quantile(share) => {
                    let slope = error.simd_ge(zero).select(one, zero) - share;
                    (slope * error, slope, one)
                }
                Self::Huber { delta, .. } => {
                    let clipped = error.max(-delta).min(delta);
                    (clipped * (error - clipped * 0.5), clipped, one)
                }
                Self::Poisson => {
                    let mean = exp_f64(simd, score);
                    (y * (ln(simd, y) - score) + mean - y, mean - y, mean.max(MIN_HESSIAN))
                }
                Self::Binary => {
                    // The margin is the score of the wrong class.
                    let sign = one - y * 2.0;
                    let margin = score * sign;
                    let small = exp_f64(simd, -margin.abs());
                    let large = one / (small + 1.0);
                    let wrong = margin.simd_gt(zero).select(large, small * large);
                    let hessian = (small * large * large).max(MIN_HESSIAN);
                    (margin.max(zero) - ln(simd, large), wrong * sign, hessian)
                }
                _ => (error * error * 0.5, error, one),
            };
            total = loss.mul_add(weight, total);
            slab.store::<S>(at, gradient * weight, hessian * weight);
        }
        total.reduce_sum()
    }
}

#[inline(always)]
fn multiclass<S: Simd>(simd: S, truth: &Truth, slabs: &mut [Slab]) -> f64 {
    let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
    // The classes step at once though one is redundant, so each step is shortened (Friedman).
    let damping = slabs.len() as f64 / (slabs.len() - 1) as f64;
    let (mut total, mut odds) = (zero, vec![zero; slabs.len()]);
    for at in (0..truth.y.len()).step_by(S::f64s::LEN) {
        let (y, weight) = truth.lanes(simd, at);
        let (mut top, mut own, mut sum) = (S::f64s::splat(simd, f64::MIN), zero, zero);
        for (class, (slab, score)) in slabs.iter().zip(&mut odds).enumerate() {
            *score = S::f64s::from_slice(simd, &slab.scores[at..at + S::f64s::LEN]);
            (top, own) = (top.max(*score), y.simd_eq(class as f64).select(*score, own));
        }
        for odds in &mut odds {
            *odds = exp_f64(simd, *odds - top);
            sum += *odds;
        }
        total = (ln(simd, sum) + top - own).mul_add(weight, total);
        let per_sum = one / sum;
        for (class, (slab, &odds)) in slabs.iter_mut().zip(&odds).enumerate() {
            let chance = odds * per_sum;
            let gradient = chance - y.simd_eq(class as f64).select(one, zero);
            let hessian = (chance * (one - chance) * damping).max(MIN_HESSIAN);
            slab.store::<S>(at, gradient * weight, hessian * weight);
        }
    }
    total.reduce_sum()
}

/// The lowest value with at least `share` of the weight at or below it, in linear time.
pub(super) fn quantile(mut pairs: &mut [(f64, f64)], share: f64) -> f64 {
    let weigh = |pairs: &[(f64, f64)]| pairs.iter().map(|pair| pair.1).sum::<f64>();
    let mut wanted = share * weigh(pairs);
    loop {
        let (below, &mut (value, weight), above) =
            pairs.select_nth_unstable_by(pairs.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let weight_below = weigh(below);
        if weight_below >= wanted && !below.is_empty() {
            pairs = below;
        } else if weight_below + weight >= wanted || above.is_empty() {
            return value;
        } else {
            (pairs, wanted) = (above, wanted - weight_below - weight);
        }
    }
}
