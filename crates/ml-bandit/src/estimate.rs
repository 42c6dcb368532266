//! What the rewards so far say about each arm's true mean, whichever policy gathered them.

use ml_core::distributions::{beta_below, t_above, t_critical};
use ml_core::{Moments, Result, ensure};

use crate::{Arm, Bandit, Policy, Thompson};

/// The chance of being best is summed in pieces of at most this size.
const PIECE: f64 = 1.0 / 512.0;
/// Tails this thin are left out of that sum.
const TAIL: f64 = 1e-9;
/// How many of an arm's own rewards the variance of the other arms is worth.
const POOL_WEIGHT: f64 = 100.0;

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
        Ok(estimates(&beliefs(self.arms()), (1.0 - level) / 2.0))
    }

    /// The arm that is surest to be good: that whose 95% interval starts highest.
    pub fn best_arm(&self) -> &Arm {
        let low = |belief: &Option<Belief>| {
            belief.map_or(f64::NEG_INFINITY, |belief| belief.quantile(0.025))
        };
        &self.arms()
            [ml_core::math::argmax(&beliefs(self.arms()).iter().map(low).collect::<Vec<_>>())]
    }
}

/// The rewards of all the arms together.
#[derive(Clone, Copy)]
pub(crate) struct Pool {
    pub(crate) all: Moments,
    /// The variance within an arm, with that of `all` as one more observation.
    within: f64,
}

impl Pool {
    pub(crate) fn of(arms: &[Arm]) -> Self {
        let all = arms.iter().map(Arm::moments).fold(Moments::default(), Moments::merge);
        let squares: f64 = arms.iter().map(|arm| arm.moments().squares).sum();
        let df: u64 = arms.iter().map(|arm| arm.n_rewards().saturating_sub(1)).sum();
        Self { all, within: (squares + all.variance()) / (df + 1) as f64 }
    }
}

/// A belief about the mean of real rewards.
#[derive(Clone, Copy)]
pub(crate) struct Student {
    pub(crate) centre: f64,
    pub(crate) scale: f64,
    pub(crate) df: f64,
}

impl Student {
    /// A young arm is taken to vary as much as the others do. Otherwise a run of equal rewards, such
    /// as visits without a sale, would pass for certainty.
    pub(crate) fn of(arm: &Arm, Pool { all, within }: Pool) -> Self {
        let (n, squares) = (arm.n_rewards().max(1) as f64, arm.moments().squares);
        let pooled = (squares + POOL_WEIGHT * within) / (n - 1.0 + POOL_WEIGHT);
        let variance = pooled.max((squares + all.variance()) / n);
        Self { centre: arm.mean().unwrap_or(all.mean), scale: (variance / n).sqrt(), df: n }
    }
}

#[derive(Clone, Copy)]
enum Belief {
    Beta(f64, f64),
    Student(Student),
}

fn beliefs(arms: &[Arm]) -> Vec<Option<Belief>> {
    let (pool, is_binary) = (Pool::of(arms), arms.iter().all(|arm| arm.is_binary));
    let belief = |arm: &Arm| match Thompson::new().posterior(arm) {
        (a, b) if is_binary => Belief::Beta(a, b),
        _ => {
            // Rewards that are all equal still leave the doubt of their rounding.
            let student = Student::of(arm, pool);
            let scale = student.scale.max(1e-12 * student.centre.abs()).max(1e-300);
            Belief::Student(Student { scale, ..student })
        }
    };
    arms.iter().map(|arm| (arm.n_rewards() > 0).then(|| belief(arm))).collect()
}

impl Belief {
    fn below(self, x: f64) -> f64 {
        match self {
            Self::Beta(a, b) => beta_below(x, a, b),
            Self::Student(Student { centre, scale, df }) => t_above((centre - x) / scale, df),
        }
    }

    /// An arm that has never paid, or never failed, is not denied a mean of 0, or of 1.
    fn interval(self, tail: f64) -> (f64, f64) {
        let low = if let Self::Beta(1.0, _) = self { 0.0 } else { self.quantile(tail) };
        (low, if let Self::Beta(_, 1.0) = self { 1.0 } else { self.quantile(1.0 - tail) })
    }

    fn quantile(self, share: f64) -> f64 {
        match self {
            Self::Beta(..) => {
                let halve = |(low, high): (f64, f64), _| match f64::midpoint(low, high) {
                    middle if self.below(middle) < share => (middle, high),
                    middle => (low, middle),
                };
                (0..60).fold((0.0, 1.0), halve).1
            }
            Self::Student(Student { centre, scale, df }) => centre - scale * t_critical(share, df),
        }
    }
}

fn estimates(beliefs: &[Option<Belief>], tail: f64) -> Vec<Option<Estimate>> {
    let known: Vec<Belief> = beliefs.iter().flatten().copied().collect();
    let mut chances = chances_of_being_best(&known).into_iter();
    let estimate = |belief: &Option<Belief>| {
        let (low, high) = belief.as_ref()?.interval(tail);
        Some(Estimate { low, high, probability_best: chances.next()? })
    };
    beliefs.iter().map(estimate).collect()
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
