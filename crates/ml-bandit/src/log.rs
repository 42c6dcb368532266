//! Off-policy evaluation: what another policy would have earned, from a log of one arm a round.

use ml_core::rand::RngExt;
use ml_core::{Features, Moments, Result, ensure, seed};

use crate::environment::{check_features, read_row};
use crate::{Bandit, MAX_VALUE, Policy};

/// What some policy chose and earned in each round.
#[derive(Clone, Debug)]
pub struct Log<'a> {
    arms: &'a [usize],
    rewards: &'a [f64],
    propensities: Option<&'a [f64]>,
    features: Option<Features<'a>>,
}

/// An estimate of a policy's mean reward in a round.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Value {
    /// The estimate, unless the policy agreed with no row of the log.
    pub mean_reward: Option<f64>,
    /// Its standard error, if it rests on two rows or more.
    pub std_error: Option<f64>,
    /// The number of rows that it rests on.
    pub n_used: usize,
}

impl<'a> Log<'a> {
    /// The id of the arm that was chosen in each round, and its reward.
    ///
    /// Without [`propensities`](Self::propensities), each arm's share of the log stands for its chance.
    /// That is right if the chances never changed, as in an A/B test.
    pub fn new(arms: &'a [usize], rewards: &'a [f64]) -> Self {
        Self { arms, rewards, propensities: None, features: None }
    }

    /// The chance, in each round, that the logging policy would choose the arm that it did.
    #[must_use]
    pub fn propensities(self, chances: &'a [f64]) -> Self {
        Self { propensities: Some(chances), ..self }
    }

    /// A row of features for each round, for policies that use them.
    #[must_use]
    pub fn features(self, features: impl Into<Features<'a>>) -> Self {
        Self { features: Some(features.into()), ..self }
    }

    /// Lets `bandit` learn from the rows on which it agrees with the log, and skips the rest (Li, Chu,
    /// Langford and Wang). Rows of the likelier arms are thinned at random, by `seed`, so that the
    /// bandit meets each arm as often as it asks for it. The value is that of a run of `n_used` rounds.
    pub fn replay(&self, bandit: &mut Bandit<impl Policy>, seed: u64) -> Result<Value> {
        let chances = self.chances()?;
        for (row, (&arm, &reward)) in self.arms.iter().zip(self.rewards).enumerate() {
            let checked = bandit.arm(arm).and_then(|_| bandit.check_reward(reward));
            checked.map_err(|error| error.at(format_args!("row {row}")))?;
        }
        for arm in bandit.arms() {
            ensure!(
                self.arms.contains(&arm.id()),
                Data,
                "the log never tries arm {:?}; remove that arm",
                arm.name()
            );
        }
        check_features(bandit, self.features, self.arms.len())?;

        let least = chances.iter().copied().fold(1.0, f64::min);
        let (mut random, mut earned) = (seed::stream(seed, 1), Moments::default());
        let mut buffer = vec![0.0; bandit.policy().n_features()];
        for (row, chance) in chances.into_iter().enumerate() {
            if random.random::<f64>() * chance < least {
                let features = read_row(self.features, row, &mut buffer);
                let place = bandit.propose(features)?;
                if bandit.arms()[place].id() == self.arms[row] {
                    bandit.pull(place);
                    bandit.record(place, features, self.rewards[row]);
                    earned.push(self.rewards[row], 1.0);
                }
            }
        }
        let Moments { weight: n, mean, squares } = earned;
        let std_error = (n > 1.0).then(|| (squares / (n - 1.0) / n).sqrt());
        Ok(Value { mean_reward: (n > 0.0).then_some(mean), std_error, n_used: n as usize })
    }

    /// The value of a policy that does not learn, by self-normalised inverse propensity weighting.
    /// `chance(row, arm)` is the chance that it would choose that arm in that row.
    pub fn value_of(&self, mut chance: impl FnMut(usize, usize) -> f64) -> Result<Value> {
        let mut weights = self.chances()?;
        for (row, weight) in weights.iter_mut().enumerate() {
            let own = chance(row, self.arms[row]);
            ensure!(
                (0.0..=1.0).contains(&own),
                Data,
                "row {row}: a chance must be from 0 to 1, got {own}"
            );
            *weight = own / *weight;
        }
        let Moments { weight: total, mean, .. } = Moments::of(self.rewards, Some(&weights));
        let pulls = weights
            .iter()
            .zip(self.rewards)
            .map(|(weight, reward)| weight / total * (reward - mean));
        let n_used = weights.iter().filter(|&&weight| weight > 0.0).count();
        let std_error = (n_used > 1).then(|| pulls.map(|pull| pull * pull).sum::<f64>().sqrt());
        Ok(Value { mean_reward: (n_used > 0).then_some(mean), std_error, n_used })
    }

    /// Checks the log, and gives the chance of each row's arm.
    fn chances(&self) -> Result<Vec<f64>> {
        let n_rows = self.arms.len();
        ensure!(n_rows > 0, Data, "the log has no rows");
        for (name, values) in [("rewards", Some(self.rewards)), ("propensities", self.propensities)]
        {
            let got = values.map_or(n_rows, <[f64]>::len);
            ensure!(got == n_rows, Shape, "expected {n_rows} {name}, got {got}");
        }
        for (row, reward) in self.rewards.iter().enumerate() {
            ensure!(
                reward.abs() <= MAX_VALUE,
                Data,
                "row {row}: a reward must be a number within ±{MAX_VALUE:?}, got {reward:?}"
            );
        }
        let Some(chances) = self.propensities else {
            let mut counts = std::collections::BTreeMap::new();
            self.arms.iter().for_each(|arm| *counts.entry(arm).or_insert(0.0) += 1.0);
            return Ok(self.arms.iter().map(|arm| counts[arm] / n_rows as f64).collect());
        };
        for (row, chance) in chances.iter().enumerate() {
            let is_chance = (1.0 / MAX_VALUE..=1.0).contains(chance);
            ensure!(
                is_chance,
                Data,
                "row {row}: a propensity must be above 0 and at most 1, got {chance}"
            );
        }
        Ok(chances.to_vec())
    }
}
