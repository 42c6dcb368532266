//! Ways to choose an arm.

mod any;
mod greedy;
mod lin_ucb;
mod thompson;
mod ucb;

use std::ops::RangeInclusive;

pub use any::AnyPolicy;
pub use greedy::{EpsilonGreedy, Uniform};
pub use lin_ucb::LinUcb;
use ml_core::Result;
use ml_core::seed::Random;
pub use thompson::{GaussianThompson, Thompson};
pub use ucb::{KlUcb, Ucb};

use crate::{Arm, MAX_VALUE};

/// Chooses an arm, and learns from its reward.
///
/// A policy is only settings. The [`Bandit`](crate::Bandit) checks the input, counts each arm's pulls
/// and rewards, and holds whatever else the policy learns.
pub trait Policy: Clone + Send + Sync {
    /// The place in `round.arms` of the arm to pull. Every random choice must come from `random`.
    fn choose(&self, round: &Round<'_>, random: &mut Random) -> usize;

    /// Updates the `state` of the arm that earned `reward`.
    fn learn(&self, _state: &mut [f64], _features: &[f64], _reward: f64) {}

    /// The finite numbers to keep for a new arm, beyond its counts.
    fn new_state(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The number of features in each round.
    fn n_features(&self) -> usize {
        0
    }

    /// The rewards that it can learn from.
    fn rewards(&self) -> RangeInclusive<f64> {
        -MAX_VALUE..=MAX_VALUE
    }

    /// Refuses settings that are out of range.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Refuses a state from a file, of the right length, that learning cannot have reached.
    fn check_state(&self, _state: &[f64]) -> Result<()> {
        Ok(())
    }
}

/// What a policy knows when it chooses.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Round<'a> {
    /// One more than all the pulls so far.
    pub number: u64,
    /// At least one arm.
    pub arms: &'a [Arm],
    /// The features of this round.
    pub features: &'a [f64],
}

impl Round<'_> {
    /// The place of the arm with the highest score; of equals, the first.
    #[inline]
    pub fn best_by(&self, mut score: impl FnMut(&Arm) -> f64) -> usize {
        let mut best = (0, f64::NEG_INFINITY);
        for (place, arm) in self.arms.iter().enumerate() {
            let score = score(arm);
            if score > best.1 {
                best = (place, score);
            }
        }
        best.0
    }

    /// Scores each arm by its mean and its pulls, but takes an untried one first. One whose first
    /// reward is still to come is given the best mean so far.
    #[inline]
    fn best_by_index(&self, mut index: impl FnMut(f64, f64) -> f64) -> usize {
        let mut best_mean = None;
        let mut hope = || {
            *best_mean.get_or_insert_with(|| {
                self.arms.iter().filter_map(Arm::mean).reduce(f64::max).unwrap_or(0.0)
            })
        };
        self.best_by(|arm| match arm.n_pulls() {
            0 => f64::INFINITY,
            n_pulls => index(arm.mean().unwrap_or_else(&mut hope), n_pulls as f64),
        })
    }
}
