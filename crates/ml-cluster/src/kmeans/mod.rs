//! K-means: `start` places the centres, `lloyd` iterates, `assign` keeps an iteration cheap, and
//! `elbow` chooses the number of clusters.

mod assign;
mod centres;
mod elbow;
mod lloyd;
mod model;
mod packed;
mod start;
mod sums;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

pub(crate) use centres::{Centres, sparse_norm};
pub use elbow::{Elbow, ElbowPoint};
use ml_core::settings::{at_least, between, not_negative};
use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Moments, Result, blocks, ensure, seed,
    with_values,
};
pub use model::KMeansModel;
pub use start::Init;
pub(crate) use sums::Sums;

use self::lloyd::Run;

const ACCEPTS: Accepts = Accepts { sparse: true, weights: true, ..Accepts::PLAIN };
/// Kernels count centres in single precision.
const MAX_CLUSTERS: usize = 1 << 24;
/// The most values in all the centres together.
const MAX_CENTRE_VALUES: usize = 1 << 28;
/// Up to this many values and distances, a step is not worth a second thread.
const TINY: usize = 1 << 14;

ml_core::settings! {
    /// K-means: centres that minimise the squared distances from each row to its nearest.
    pub struct KMeans {
        /// The number of clusters. If unset, the elbow method chooses it.
        n_clusters: Option<usize> = None,
        /// How the first centres are chosen: `merged`, `k-means++`, `random`, or given.
        init: Init = Init::Merged,
        /// The number of starts, of which the best is kept. If unset, from 10 on small data down
        /// to 1 on large; always 10 random ones.
        n_init: Option<usize> = None,
        /// The most iterations of one start; with mini-batches, the most passes over the rows.
        max_iter: usize = 300,
        /// Stop when the centres' squared steps add up to at most this share of the mean variance
        /// of the columns. At 0, stop when no row changes cluster.
        tol: f64 = 1e-4,
        /// Learn from random batches of this many rows (mini-batch k-means), until they bring no
        /// improvement. If unset, every iteration uses all the rows.
        batch_size: Option<usize> = None,
        /// The seed of every random choice.
        seed: u64 = 0,
    }
}

impl KMeans {
    ml_core::fit_methods!(unsupervised);

    /// The best of the starts on rows without gaps, none of weight zero.
    fn best_run(&self, x: Features<'_>, k: usize, context: &Context) -> Result<Run> {
        let n_starts = match (&self.init, self.n_init) {
            (Init::Centres(_), _) => 1,
            _ if k == 1 => 1,
            (_, Some(n_init)) => n_init,
            (Init::Random, None) => 10,
            (_, None) => (15_000 / (k * (x.n_rows() + x.n_stored() / 16))).clamp(1, 10),
        };
        let least_step = match self.tol > 0.0 && self.batch_size.is_none() {
            true => self.tol * mean_variance(x),
            false => 0.0,
        };
        let run = |start: usize, context: &Context| {
            let random = &mut seed::stream(self.seed, start as u64);
            let centres = self.init.centres(x, k, random, context)?;
            match self.batch_size {
                Some(size) => lloyd::in_batches(x, centres, self.max_iter, size, random, context),
                None => lloyd::full(x, centres, self.max_iter, least_step, context),
            }
        };
        // On a thread of the pool, each parallel step starts without waking one. Tiny data has none.
        let in_pool = |work: &(dyn Fn() -> Result<Run> + Sync)| match x.n_rows() * k + x.n_stored()
        {
            ..=TINY => work(),
            _ => rayon::scope(|_| work()),
        };
        if n_starts == 1 {
            return in_pool(&|| run(0, context));
        }
        let stage = context.stage("starts", n_starts);
        // Large starts fill the threads by themselves, and side by side would multiply the memory.
        let per_task = if x.n_stored() > 1 << 18 { n_starts } else { 1 };
        let best = Mutex::new(None::<(usize, Result<Run>)>);
        let try_start = |start: usize| {
            let run = run(start, &context.quiet()).and_then(|run| stage.advance(1).map(|()| run));
            let mut best = best.lock().unwrap_or_else(PoisonError::into_inner);
            if best.as_ref().is_none_or(|best| rank(start, &run) < rank(best.0, &best.1)) {
                *best = Some((start, run));
            }
        };
        let has_failed = || best.lock().is_ok_and(|best| matches!(*best, Some((_, Err(_)))));
        in_pool(&|| {
            blocks::share(&mut vec![(); n_starts], per_task, &|first, starts| {
                (first..first + starts.len()).take_while(|_| !has_failed()).for_each(try_start);
            });
            let best = best.lock().unwrap_or_else(PoisonError::into_inner).take();
            best.expect("there is a start").1
        })
    }

    fn given_count(&self) -> Option<usize> {
        if let Init::Centres(given) = &self.init { Some(given.len()) } else { self.n_clusters }
    }

    fn check_count(&self, x: Features<'_>, k: usize) -> Result<()> {
        let n_cols = x.n_cols();
        if let Init::Centres(given) = &self.init
            && let Some(at) = given.iter().position(|centre| centre.len() != n_cols)
        {
            let len = given[at].len();
            ml_core::bail!(Shape, "expected {n_cols} values in centre {at} of init, got {len}");
        }
        ensure!(
            k * n_cols <= MAX_CENTRE_VALUES,
            Limit,
            "{k} centres of {n_cols} columns are past the limit of {MAX_CENTRE_VALUES} values"
        );
        let distinct = count_distinct(x, k);
        ensure!(
            distinct == k,
            Data,
            "{k} clusters need {k} different rows, but the data has {distinct}; lower n_clusters"
        );
        Ok(())
    }
}

impl Estimator for KMeans {
    type Target = ();
    type Model = KMeansModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        if let Init::Centres(given) = &self.init {
            let (len, k) = (given.len(), self.n_clusters.unwrap_or(given.len()));
            ensure!(len == k, Setting, "n_clusters is {k}, but init holds {len} centres");
            let finite = given.iter().flatten().all(|value| value.is_finite());
            ensure!(finite, Setting, "the centres of init must be finite");
        }
        between("n_clusters", self.given_count().unwrap_or(1), 1, MAX_CLUSTERS)?;
        between("n_init", self.n_init.unwrap_or(1), 1, 100_000)?;
        at_least("max_iter", self.max_iter, 1)?;
        at_least("batch_size", self.batch_size.unwrap_or(1), 1)?;
        not_negative("tol", self.tol)
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, all: Features<'_>, _: &(), context: &Context) -> Result<KMeansModel> {
        let copy = counted_rows(all)?;
        let x = copy.as_ref().map_or(all, FeatureMatrix::view);
        let (k, elbow) = match self.given_count() {
            Some(k) => (k, None),
            None => elbow::search(self, x, context).map(|elbow| (elbow.n_clusters, Some(elbow)))?,
        };
        self.check_count(x, k)?;
        let mut model = KMeansModel::new(self.best_run(x, k, context)?);
        model.elbow = elbow;
        if x.n_rows() < all.n_rows() {
            model.labels = model.predict(all)?;
        }
        Ok(model)
    }
}

/// An error comes first, then the least inertia, and of equals the first start.
fn rank(start: usize, run: &Result<Run>) -> (Option<f64>, usize) {
    (run.as_ref().ok().map(|run| run.inertia), start)
}

/// A copy of the rows that have weight, stored one after another, unless `x` is that already.
fn counted_rows(x: Features<'_>) -> Result<Option<FeatureMatrix>> {
    if x.weights().is_some_and(|weights| weights.contains(&0.0)) {
        return Ok(Some(x.select_rows(&x.counted_rows())));
    }
    let copy = with_values!(
        x,
        |dense| match dense.as_row_major() {
            Some(_) => return Ok(None),
            None => FeatureMatrix::row_major(dense.row_major().into(), x.n_rows(), x.n_cols())?,
        },
        |_| return Ok(None)
    );
    Ok(Some(copy.with_optional_weights(x.weights().map(<[f64]>::to_vec))))
}

/// The number of different rows, counted up to `enough`.
fn count_distinct(x: Features<'_>, enough: usize) -> usize {
    let mut seen = HashSet::new();
    for row in 0..x.n_rows() {
        let mut hasher = DefaultHasher::new();
        x.for_each_in_row(row, |col, value| {
            if value != 0.0 {
                (col, value.to_bits()).hash(&mut hasher);
            }
        });
        if seen.insert(hasher.finish()) && seen.len() == enough {
            break;
        }
    }
    seen.len()
}

fn mean_variance(x: Features<'_>) -> f64 {
    Moments::of_columns(x).iter().map(Moments::variance).sum::<f64>() / x.n_cols() as f64
}
