//! Optimism: pull the arm whose mean could be highest.

use std::ops::RangeInclusive;

use ml_core::seed::Random;
use ml_core::settings::not_negative;
use ml_core::{Result, settings};

use super::{Policy, Round};

settings! {
    /// The upper confidence bound `mean + sqrt(c ln n / N)`, in round `n`, of an arm with `N` pulls
    /// (Auer, Cesa-Bianchi and Fischer). Untried arms go first, and ties go to the first arm.
    pub struct Ucb {
        /// How much to explore. The default suits rewards from 0 to 1; multiply it by the square of
        /// another range.
        c: f64 = 1.5,
    }
}

impl Ucb {
    /// The bound of an arm with this mean and this many pulls.
    pub fn bound(&self, round: u64, mean: f64, n_pulls: u64) -> f64 {
        self.bound_in(round)(mean, n_pulls as f64)
    }

    #[inline]
    fn bound_in(&self, round: u64) -> impl Fn(f64, f64) -> f64 {
        let width = self.c * (round as f64).ln();
        move |mean, n_pulls| mean + (width / n_pulls).sqrt()
    }
}

impl Policy for Ucb {
    fn choose(&self, round: &Round<'_>, _: &mut Random) -> usize {
        round.best_by_index(self.bound_in(round.number))
    }

    fn check(&self) -> Result<()> {
        not_negative("c", self.c)
    }
}

settings! {
    /// The highest mean `q` with `N KL(mean, q) <= ln n + c ln ln n`, for rewards from 0 to 1
    /// (Garivier and Cappé). It explores far less than [`Ucb`] when rewards are rare.
    pub struct KlUcb {
        /// How much more to explore.
        c: f64 = 0.0,
    }
}

impl Policy for KlUcb {
    fn choose(&self, round: &Round<'_>, _: &mut Random) -> usize {
        let log = (round.number as f64).ln();
        let allowance = log + self.c * log.ln().max(0.0);
        let mut best = 0.0;
        round.best_by_index(|mean, n_pulls| {
            // One divergence shows that most arms cannot lead, without solving for their bounds.
            if mean < best && divergence(mean, best) > allowance / n_pulls {
                return mean;
            }
            let bound = highest_mean(mean, allowance / n_pulls);
            best = bound.max(best);
            bound
        })
    }

    fn rewards(&self) -> RangeInclusive<f64> {
        0.0..=1.0
    }

    fn check(&self) -> Result<()> {
        not_negative("c", self.c)
    }
}

/// The Kullback-Leibler divergence of two coins, with `p < q`.
fn divergence(p: f64, q: f64) -> f64 {
    let heads = if p > 0.0 { p * (p / q).ln() } else { 0.0 };
    heads + (1.0 - p) * ((q - p) / (1.0 - q)).ln_1p()
}

/// The `q` above `p` at this divergence from it.
fn highest_mean(p: f64, limit: f64) -> f64 {
    if p >= 1.0 || limit <= 0.0 {
        return p;
    }
    // Both starts are too high, and from above Newton's method falls straight to a convex root.
    let pinsker = p + (limit / 2.0).sqrt();
    let near_one =
        1.0 - (1.0 - p) * ((p * p.max(f64::MIN_POSITIVE).ln() - limit) / (1.0 - p)).exp();
    let mut q = pinsker.min(near_one);
    for _ in 0..50 {
        let step = (divergence(p, q) - limit) * q * (1.0 - q) / (q - p);
        if step.is_nan() || step <= 1e-13 * q {
            break;
        }
        q -= step;
    }
    q
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kl_bound_agrees_with_bisection() {
        let term = |a: f64, b: f64| if a > 0.0 { a * (a / b).ln() } else { 0.0 };
        for p in [0.0, 1e-300, 1e-6, 0.02, 0.5, 0.97, 1.0 - 1e-9, 1.0] {
            for limit in [1e-7, 1e-3, 0.3, 5.0, 50.0] {
                let (mut low, mut high) = (p, 1.0);
                for _ in 0..100 {
                    let q = f64::midpoint(low, high);
                    *(if term(p, q) + term(1.0 - p, 1.0 - q) > limit {
                        &mut high
                    } else {
                        &mut low
                    }) = q;
                }
                assert!((highest_mean(p, limit) - low).abs() < 1e-9, "{p} {limit}");
            }
        }
    }
}
