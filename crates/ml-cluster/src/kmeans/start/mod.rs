//! The centres that a run starts from.

mod measure;
mod merge;
mod plus_plus;
mod sample;

use ml_core::rand::RngExt;
use ml_core::seed::Random;
use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Context, Features, Result, scratch};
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

/// Draws `count` rising numbers below `total`, one from each equal share of it. None if the total is
/// not a positive number.
fn targets(total: f64, count: usize, random: &mut Random) -> impl Iterator<Item = f64> {
    let share = total / count as f64;
    let count = if share > 0.0 && share.is_finite() { count } else { 0 };
    (0..count).map(move |at| (at as f64 + random.random::<f64>()) * share)
}

/// Calls `found` with the place at which the running sum of `masses` passes each target, if it does.
fn locate(masses: &[f64], targets: impl Iterator<Item = f64>, mut found: impl FnMut(usize)) {
    // Whole runs are skipped by their sums, which do not wait on each other.
    const RUN: usize = 16;
    let runs = masses.as_chunks::<RUN>().0;
    let befores = &mut *scratch::zeros::<f64>(runs.len() + 1);
    simd::dispatch!(simd::level(), simd => {
        let mut total = 0.0;
        for (before, run) in befores[1..].iter_mut().zip(runs) {
            total += (f64x8::from_slice(simd, &run[..8]) + f64x8::from_slice(simd, &run[8..])).reduce_sum();
            *before = total;
        }
    });
    for target in targets {
        let run = befores.partition_point(|&before| before <= target) - 1;
        // Counting has no branch to mispredict.
        let (mut reached, mut place) = (befores[run], run * RUN);
        for mass in &masses[run * RUN..masses.len().min((run + 1) * RUN)] {
            reached += mass;
            place += usize::from(reached <= target);
        }
        (place..masses.len()).filter(|&place| masses[place] > 0.0).take(1).for_each(&mut found);
    }
}
