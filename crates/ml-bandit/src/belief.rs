//! What the rewards so far say about each arm's true mean, whichever policy gathered them.

use ml_core::Moments;
use ml_core::distributions::{beta_below, t_above, t_critical};

use crate::{Arm, Thompson};

/// How many of an arm's own rewards the variance of the other arms is worth.
const POOL_WEIGHT: f64 = 100.0;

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
    /// The number of rewards, and at least 1.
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
pub(crate) enum Belief {
    Beta(f64, f64),
    Student(Student),
}

/// An arm has none before its first reward.
pub(crate) fn beliefs(arms: &[Arm]) -> Vec<Option<Belief>> {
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
    pub(crate) fn below(self, x: f64) -> f64 {
        match self {
            Self::Beta(a, b) => beta_below(x, a, b),
            Self::Student(Student { centre, scale, df }) => t_above((centre - x) / scale, df),
        }
    }

    /// An arm that has never paid, or never failed, is not denied a mean of 0, or of 1.
    pub(crate) fn interval(self, tail: f64) -> (f64, f64) {
        let low = if let Self::Beta(1.0, _) = self { 0.0 } else { self.quantile(tail) };
        (low, if let Self::Beta(_, 1.0) = self { 1.0 } else { self.quantile(1.0 - tail) })
    }

    pub(crate) fn quantile(self, share: f64) -> f64 {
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
