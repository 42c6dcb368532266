//! One option, and what it has earned.

use std::ops::RangeInclusive;

use ml_core::{Moments, Result, ensure};
use serde::{Deserialize, Serialize};

/// Far above any real count, and far below overflow.
pub(crate) const MAX_COUNT: u64 = 1 << 53;

/// One of the options that a [`Bandit`](crate::Bandit) chooses among.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    id: usize,
    name: String,
    n_rewards: u64,
    pub(crate) n_pending: u64,
    /// A sum and not a running mean, so that arms with the same record tie exactly.
    total_reward: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
    /// Whether every reward was 0 or 1.
    pub(crate) is_binary: bool,
    pub(crate) state: Vec<f64>,
}

impl Arm {
    pub(crate) fn new(id: usize, name: String, state: Vec<f64>) -> Self {
        Self {
            id,
            name,
            n_rewards: 0,
            n_pending: 0,
            total_reward: 0.0,
            squares: 0.0,
            is_binary: true,
            state,
        }
    }

    /// Its number, counted from 0 in the order of adding. It never changes, and is never reused.
    pub fn id(&self) -> usize {
        self.id
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How often it was pulled: its rewards, and the choices that still await one.
    #[inline]
    pub fn n_pulls(&self) -> u64 {
        self.n_rewards + self.n_pending
    }

    /// The number of rewards that have come.
    #[inline]
    pub fn n_rewards(&self) -> u64 {
        self.n_rewards
    }

    /// Their sum.
    #[inline]
    pub fn total_reward(&self) -> f64 {
        self.total_reward
    }

    /// Their mean, if there are any.
    #[inline]
    pub fn mean(&self) -> Option<f64> {
        (self.n_rewards > 0).then(|| self.total_reward / self.n_rewards as f64)
    }

    /// What the policy keeps for this arm; see [`Policy::new_state`](crate::Policy::new_state).
    pub fn state(&self) -> &[f64] {
        &self.state
    }

    pub(crate) fn moments(&self) -> Moments {
        Moments {
            weight: self.n_rewards as f64,
            mean: self.mean().unwrap_or(0.0),
            squares: self.squares,
        }
    }

    #[inline]
    pub(crate) fn record(&mut self, reward: f64) {
        let mut moments = self.moments();
        moments.push(reward, 1.0);
        self.squares = moments.squares;
        self.total_reward += reward;
        self.n_rewards += 1;
        self.is_binary &= reward == 0.0 || reward == 1.0;
    }

    pub(crate) fn validate(&self, rewards: RangeInclusive<f64>) -> Result<()> {
        let counts_fit = self.n_rewards <= MAX_COUNT && self.n_pending <= MAX_COUNT;
        // Twice the widest range leaves room for rounding; sums from 0 to 1 cannot round past theirs.
        let slack = if *rewards.end() > 1.0 { 2.0 } else { 1.0 };
        let rewards = if self.is_binary {
            0.0..=1.0
        } else {
            slack * rewards.start()..=slack * rewards.end()
        };
        let total_fits =
            self.mean().map_or(self.total_reward == 0.0, |mean| rewards.contains(&mean));
        let is_sound = counts_fit && total_fits && (0.0..1e250).contains(&self.squares);
        ensure!(is_sound, ModelFile, "no rewards could give the record of arm {:?}", self.name);
        Ok(())
    }
}
