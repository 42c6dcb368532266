//! Where the rewards of a replay or a simulation come from.

use ml_core::rand::RngExt;
use ml_core::seed::Random;
use ml_core::settings::between;
use ml_core::{Features, Result, ensure};
use rand_distr::StandardNormal;

use crate::{Bandit, MAX_VALUE, Policy};

/// No draw from a normal distribution is this many standard deviations out.
const FURTHEST_DRAW: f64 = 40.0;

/// The reward that each arm would give in each round. Arms are in the order of the bandit's.
#[derive(Clone, Debug)]
pub struct Environment<'a>(Source<'a>);

#[derive(Clone, Debug)]
enum Source<'a> {
    Bernoulli(Vec<f64>),
    Gaussian { means: Vec<f64>, sd: f64 },
    Table { rewards: Features<'a>, features: Option<Features<'a>> },
}

impl<'a> Environment<'a> {
    /// Each arm gives 1 with its own chance, and otherwise 0.
    pub fn bernoulli(chances: impl Into<Vec<f64>>) -> Self {
        Self(Source::Bernoulli(chances.into()))
    }

    /// Each arm gives its own mean, plus normal noise.
    pub fn gaussian(means: impl Into<Vec<f64>>, sd: f64) -> Self {
        Self(Source::Gaussian { means: means.into(), sd })
    }

    /// A table with a row for each round and a column for each arm.
    pub fn table(rewards: impl Into<Features<'a>>) -> Self {
        Self(Source::Table { rewards: rewards.into(), features: None })
    }

    /// As [`table`](Self::table), with a row of features for each round, for policies that use them.
    pub fn contextual(rewards: impl Into<Features<'a>>, features: impl Into<Features<'a>>) -> Self {
        Self(Source::Table { rewards: rewards.into(), features: Some(features.into()) })
    }

    /// The rounds that it has, if they are limited.
    pub(crate) fn n_rounds(&self) -> Option<usize> {
        let Source::Table { rewards, .. } = &self.0 else { return None };
        Some(rewards.n_rows())
    }

    pub(crate) fn features(&self) -> Option<Features<'a>> {
        let Source::Table { features, .. } = self.0 else { return None };
        features
    }

    /// Refuses anything in the first `n_rounds` that `bandit` would, and finds the best single arm.
    pub(crate) fn survey(&self, bandit: &Bandit<impl Policy>, n_rounds: usize) -> Result<usize> {
        let worths = match &self.0 {
            Source::Bernoulli(chances) => {
                chances.iter().try_for_each(|&chance| between("a chance", chance, 0.0, 1.0))?;
                [0.0, 1.0].into_iter().try_for_each(|reward| bandit.check_reward(reward))?;
                chances.clone()
            }
            Source::Gaussian { means, sd } => {
                between("sd", *sd, 0.0, MAX_VALUE)?;
                let ends = |mean: &f64| [-1.0, 1.0].map(|side| mean + side * FURTHEST_DRAW * sd);
                means.iter().flat_map(ends).try_for_each(|reward| bandit.check_reward(reward))?;
                means.clone()
            }
            Source::Table { rewards, .. } => {
                ensure!(rewards.weights().is_none(), Unsupported, "rounds cannot have weights");
                column_totals(bandit, rewards.rows(0..n_rounds))?
            }
        };
        let (expected, got) = (bandit.arms().len(), worths.len());
        ensure!(got == expected, Shape, "expected rewards for {expected} arms, got {got}");
        check_features(bandit, self.features(), self.n_rounds().unwrap_or(n_rounds))?;
        Ok(ml_core::math::argmax(&worths))
    }

    /// The reward of `arm`, and how much more `best` gives: on average, if that is known.
    #[inline]
    pub(crate) fn pull(
        &self,
        round: usize,
        arm: usize,
        best: usize,
        random: &mut Random,
    ) -> (f64, f64) {
        match &self.0 {
            Source::Bernoulli(chances) => {
                (f64::from(random.random::<f64>() < chances[arm]), chances[best] - chances[arm])
            }
            Source::Gaussian { means, sd } => (
                means[arm] + sd * random.sample::<f64, _>(StandardNormal),
                means[best] - means[arm],
            ),
            Source::Table { rewards, .. } => {
                let reward = rewards.get(round, arm);
                (reward, rewards.get(round, best) - reward)
            }
        }
    }
}

fn column_totals(bandit: &Bandit<impl Policy>, rewards: Features<'_>) -> Result<Vec<f64>> {
    let (mut totals, range) = (vec![0.0; rewards.n_cols()], bandit.policy().rewards());
    for row in 0..rewards.n_rows() {
        let mut refused = None;
        rewards.for_each_in_row(row, |col, reward| {
            totals[col] += reward;
            if !range.contains(&reward) {
                refused.get_or_insert((col, reward));
            }
        });
        if let Some((col, reward)) = refused {
            bandit
                .check_reward(reward)
                .map_err(|error| error.at(format_args!("row {row}, column {col}")))?;
        }
    }
    Ok(totals)
}

/// Refuses `features` unless they give the bandit's policy what it needs for `n_rows` rounds.
pub(crate) fn check_features(
    bandit: &Bandit<impl Policy>,
    features: Option<Features<'_>>,
    n_rows: usize,
) -> Result<()> {
    if bandit.policy().n_features() == 0 {
        return Ok(());
    }
    let Some(features) = features else { return bandit.check_features(&[]) };
    let got = features.n_rows();
    ensure!(got == n_rows, Shape, "expected {n_rows} rows of features, got {got}");
    let mut values = vec![0.0; features.n_cols()];
    (0..n_rows).try_for_each(|row| {
        let checked = bandit.check_features(read_row(Some(features), row, &mut values));
        checked.map_err(|error| error.at(format_args!("row {row}")))
    })
}

/// One row of `features`, or nothing if `buffer` is empty.
#[inline]
pub(crate) fn read_row<'b>(
    features: Option<Features<'_>>,
    row: usize,
    buffer: &'b mut [f64],
) -> &'b [f64] {
    if !buffer.is_empty()
        && let Some(features) = features
    {
        features.rows(row..row + 1).copy_to(buffer);
    }
    buffer
}
