//! Each arm's interval, and its chance of being best.

use ml_core::{Result, ensure, math};

use crate::belief::{Belief, beliefs};
use crate::{Arm, Bandit, Policy};

/// The chance of being best is summed in pieces of at most this size.
const PIECE: f64 = 1.0 / 512.0;
/// Tails this thin are left out of that sum.
const TAIL: f64 = 1e-9;

/// What is believed of one arm's true mean.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The chance that no other arm with an estimate has a higher mean.
    pub probability_best: f64,
}

impl<P: Policy> Bandit<P> {
    /// For each arm, an interval that holds its mean with chance `level`, and its chance of being best.
    ///
    /// They come from Beta(successes + 1, failures + 1) if every reward was 0 or 1, and otherwise from
    /// Student's t. An arm has none before its first reward.
    pub fn estimates(&self, level: f64) -> Result<Vec<Option<Estimate>>> {
        ensure!(
            level > 0.0 && level < 1.0,
            Setting,
            "the level must be between 0 and 1, got {level}"
        );
        let beliefs = beliefs(self.arms());
        let known: Vec<Belief> = beliefs.iter().flatten().copied().collect();
        let mut chances = chances_of_being_best(&known).into_iter();
        let estimate = |belief: Option<Belief>| {
            let (low, high) = belief?.interval((1.0 - level) / 2.0);
            Some(Estimate { low, high, probability_best: chances.next()? })
        };
        Ok(beliefs.into_iter().map(estimate).collect())
    }

    /// The arm that is surest to be good: that whose 95% interval starts highest.
    pub fn best_arm(&self) -> &Arm {
        let low = |belief: Option<Belief>| belief.map_or(f64::NEG_INFINITY, |b| b.quantile(0.025));
        let lows: Vec<f64> = beliefs(self.arms()).into_iter().map(low).collect();
        &self.arms()[math::argmax(&lows)]
    }
}

/// The highest mean is below x with the product of the arms' chances of that. Each small rise in the
/// product is shared among the arms by how much the logarithm of each one's chance rose.
fn chances_of_being_best(beliefs: &[Belief]) -> Vec<f64> {
    let highest =
        |share| beliefs.iter().map(|belief| belief.quantile(share)).fold(f64::MIN, f64::max);
    let point = |x: f64| {
        let logs: Vec<f64> =
            beliefs.iter().map(|belief| belief.below(x).max(1e-300).ln()).collect();
        (x, logs.iter().sum::<f64>().exp(), logs)
    };
    let mut chances = vec![0.0; beliefs.len()];
    let (mut left, mut ahead) = (point(highest(TAIL)), vec![point(highest(1.0 - TAIL))]);
    while let Some(right) = ahead.pop() {
        let (middle, rise) = (f64::midpoint(left.0, right.0), right.1 - left.1);
        // Where the product is small, so must the pieces be, or its logarithm would leap.
        if rise > PIECE.min(right.1 / 8.0).max(1e-6) && left.0 < middle && middle < right.0 {
            ahead.extend([right, point(middle)]);
            continue;
        }
        let rises = || right.2.iter().zip(&left.2).map(|(right, left)| (right - left).max(0.0));
        let total = rises().sum::<f64>().max(f64::MIN_POSITIVE);
        chances
            .iter_mut()
            .zip(rises())
            .for_each(|(chance, own)| *chance += rise.max(0.0) * own / total);
        left = right;
    }
    let total: f64 = chances.iter().sum();
    chances.into_iter().map(|chance| chance / total).collect()
}
