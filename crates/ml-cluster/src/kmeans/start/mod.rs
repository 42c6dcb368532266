//! The centres that a run starts from.

mod merge;
mod plus_plus;
mod sample;

use ml_core::rand::RngExt;
use ml_core::seed::Random;
use ml_core::{Context, Features, Result};
use serde::{Deserialize, Serialize};

use super::centres::Centres;
use super::sums::Sums;

/// How k-means chooses its first centres.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Init {
    /// Twice as many k-means++ seeds as clusters, merged by Ward's rule. It rarely leaves two
    /// centres in one group and none in another, which Lloyd's iterations cannot mend.
    #[default]
    Merged,
    /// Greedy k-means++ (Arthur and Vassilvitskii).
    #[serde(rename = "k-means++")]
    PlusPlus,
    /// Rows drawn at random.
    Random,
    /// These centres, one list of values each.
    Centres(Vec<Vec<f64>>),
}

impl Init {
    /// `k` centres for `x`, which has at least as many rows.
    pub(super) fn centres(
        &self,
        x: Features<'_>,
        k: usize,
        random: &mut Random,
        context: &Context,
    ) -> Result<Centres> {
        let n_seeds = match self {
            Self::Centres(given) => return Ok(Centres::new(given.concat(), x.n_cols())),
            Self::Random => return Ok(Centres::at(x, &random_rows(x, k, random))),
            Self::PlusPlus => k,
            Self::Merged => k + k.min(256),
        };
        let sample = sample::draw(x, k, random, context)?;
        let x = sample.as_ref().map_or(x, |sample| sample.view());
        let (mut seeds, labels) = plus_plus::seeds(x, n_seeds, random, context)?;
        if seeds.len() > k {
            let cells = Sums::of(x, &labels, seeds.len());
            return Ok(merge::down_to(k, cells.means(None), cells.weights()));
        }
        // A repeated centre wins no rows, so the first iteration moves it.
        seeds.resize(k, seeds[0]);
        Ok(Centres::at(x, &seeds))
    }
}

/// Draws `k` rows by weight, without repeats (Efraimidis and Spirakis).
fn random_rows(x: Features<'_>, k: usize, random: &mut Random) -> Vec<usize> {
    let Some(weights) = x.weights() else {
        return ml_core::rand::seq::index::sample(random, x.n_rows(), k).into_vec();
    };
    let keys: Vec<f64> = weights.iter().map(|w| -random.random::<f64>().ln() / w).collect();
    let mut rows: Vec<usize> = (0..x.n_rows()).collect();
    rows.select_nth_unstable_by(k - 1, |&a, &b| keys[a].total_cmp(&keys[b]));
    rows.truncate(k);
    rows
}

/// Draws `count` rising places in proportion to `masses`, one from each equal share of their total.
/// Fewer if the total is not a positive number.
fn draw(masses: &[f64], count: usize, random: &mut Random) -> Vec<usize> {
    // Whole runs are skipped by their sums, which do not wait on each other.
    const RUN: usize = 32;
    let sums: Vec<f64> = masses.chunks(RUN).map(|run| run.iter().sum()).collect();
    let share = sums.iter().sum::<f64>() / count as f64;
    let (mut places, mut run, mut before) = (Vec::with_capacity(count), 0, 0.0);
    for at in (0..count).filter(|_| share > 0.0 && share.is_finite()) {
        let target = (at as f64 + random.random::<f64>()) * share;
        while run + 1 < sums.len() && before + sums[run] <= target {
            (before, run) = (before + sums[run], run + 1);
        }
        let mut reached = before;
        places.extend((run * RUN..masses.len()).find(|&place| {
            reached += masses[place];
            reached > target
        }));
    }
    places
}
