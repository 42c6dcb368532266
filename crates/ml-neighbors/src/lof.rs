//! The local outlier factor (Breunig, Kriegel, Ng and Sander): how much sparser a row's surroundings
//! are than those of its neighbours.

use ml_core::{
    Accepts, Context, Estimator, Features, OutlierModel, Result, Saved, ensure, file, math,
    settings,
};
use serde::{Deserialize, Serialize};

use crate::index::{check_count, on_index};
use crate::{Algorithm, Metric, Neighbor, NeighborIndex, NeighborSearch};

/// The threshold when no share of outliers is given, as in the paper.
const USUAL_THRESHOLD: f64 = 1.5;

settings! {
    /// Scores rows by their local outlier factor: near 1 inside a cluster, and higher outside.
    pub struct LocalOutlierFactor {
        /// How many of the nearest rows make up a row's surroundings.
        n_neighbors: usize = 20,
        /// The share of the training rows to call outliers; unless given, those that score above 1.5.
        contamination: Option<f64> = None,
        /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
        metric: Metric = Metric::Minkowski,
        /// The power of the Minkowski distance, from 1 to 32.
        p: f64 = 2.0,
        /// `auto`, `kd_tree` or `brute`.
        algorithm: Algorithm = Algorithm::Auto,
    }
}

impl LocalOutlierFactor {
    ml_core::fit_methods!(unsupervised);

    fn search(&self) -> NeighborSearch {
        NeighborSearch::new().metric(self.metric).p(self.p).algorithm(self.algorithm)
    }
}

impl Estimator for LocalOutlierFactor {
    type Target = ();
    type Model = LocalOutlierFactorModel;

    fn accepts(&self) -> Accepts {
        self.search().accepts()
    }

    fn check_settings(&self) -> Result<()> {
        settings::at_least("n_neighbors", self.n_neighbors, 1)?;
        self.contamination
            .map_or(Ok(()), |share| settings::between("contamination", share, 0.0, 0.5))?;
        self.search().check_settings()
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<Self::Model> {
        let (k, index) = (self.n_neighbors, self.search().learn(x, &(), context)?);
        let neighbors = index.nearest_others(k, context)?;
        let mut radii: Vec<f64> = neighbors.iter().map(|nearest| nearest[k - 1].distance).collect();
        ensure!(
            radii.iter().all(|r| r.is_finite()),
            Numerical,
            "the distances overflow; rescale the data"
        );
        // More than `k` copies of a row would be infinitely dense, and every row near them an outlier
        // without bound. They get the smallest radius of any other row.
        let least = radii.iter().copied().filter(|&radius| radius > 0.0).reduce(f64::min);
        radii.iter_mut().for_each(|radius| *radius = radius.max(least.unwrap_or(1.0)));
        let mut model = LocalOutlierFactorModel {
            n_neighbors: k,
            threshold: USUAL_THRESHOLD,
            radii,
            reaches: Vec::new(),
            training_scores: Vec::new(),
            index,
        };
        model.reaches =
            neighbors.iter().map(|nearest| model.reach(nearest.iter().copied())).collect();
        model.training_scores =
            neighbors.iter().map(|found| model.score(found.iter().copied())).collect();
        if let Some(share) = self.contamination {
            let mut sorted: Vec<_> =
                model.training_scores.iter().map(|&score| (score, 1.0)).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            model.threshold =
                math::weighted_quantile(&sorted, 1.0 - share).unwrap_or(USUAL_THRESHOLD);
        }
        Ok(model)
    }
}

/// A fitted [`LocalOutlierFactor`]. Its `scores` are for new rows: a training row would find itself
/// among its neighbours, so those have [`training_scores`](Self::training_scores).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalOutlierFactorModel {
    n_neighbors: usize,
    #[serde(with = "file::exact")]
    threshold: f64,
    /// Each training row's distance to its last neighbour.
    radii: Vec<f64>,
    /// Each training row's mean reachability distance: one over its density.
    reaches: Vec<f64>,
    #[serde(with = "file::exact")]
    training_scores: Vec<f64>,
    index: NeighborIndex,
}

impl LocalOutlierFactorModel {
    /// The score of each training row among the others.
    pub fn training_scores(&self) -> &[f64] {
        &self.training_scores
    }

    fn reach(&self, nearest: impl Iterator<Item = Neighbor>) -> f64 {
        nearest
            .map(|found| found.distance.max(self.radii[found.row]) / self.n_neighbors as f64)
            .sum()
    }

    fn score(&self, nearest: impl Iterator<Item = Neighbor> + Clone) -> f64 {
        let own = self.reach(nearest.clone());
        nearest.map(|found| own / self.reaches[found.row]).sum::<f64>() / self.n_neighbors as f64
    }
}

on_index!(LocalOutlierFactorModel {
    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.index.for_each_nearest(x, self.n_neighbors, |query, nearest| {
            out[query] = self.score(nearest);
        });
    }
});

impl OutlierModel for LocalOutlierFactorModel {
    fn threshold(&self) -> f64 {
        self.threshold
    }
}

impl Saved for LocalOutlierFactorModel {
    const KIND: &'static str = "local-outlier-factor";

    fn validate(&self) -> Result<()> {
        let n_rows = self.index.n_rows();
        check_count(self.n_neighbors, n_rows)?;
        file::check_len("radii", self.radii.len(), n_rows)?;
        file::check_len("reaches", self.reaches.len(), n_rows)?;
        file::check_len("training_scores", self.training_scores.len(), n_rows)
    }
}
