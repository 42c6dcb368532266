//! DBSCAN (Ester, Kriegel, Sander and Xu): rows with enough neighbours are core, and core rows
//! within reach of each other form a cluster.

use ml_core::{Accepts, Context, Estimator, Features, Result, Saved, ensure, file, settings};
use ml_neighbors::{Leaves, Metric};
use serde::{Deserialize, Serialize};

use super::reach::{k_distances, knee};
use super::spread::spread;
use crate::graph::{self, brief, search};

settings! {
    /// Finds clusters of any shape and of about equal density, and leaves sparse rows as noise.
    pub struct Dbscan {
        /// The radius of a neighbourhood; unless given, the knee of the k-distance curve.
        eps: Option<f64> = None,
        /// The rows in a core row's neighbourhood, itself included; unless given, twice the columns.
        min_samples: Option<usize> = None,
        /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
        metric: Metric = Metric::Minkowski,
        /// The power of the Minkowski distance, from 1 to 32.
        p: f64 = 2.0,
    }
}

impl Dbscan {
    ml_core::fit_methods!(unsupervised);
    graph::fit_by!();

    fn learn_on(
        &self,
        leaves: &Leaves<'_>,
        n_features: usize,
        context: &Context,
    ) -> Result<DbscanModel> {
        // Things without columns count as points in a plane.
        let usual = if n_features == 0 { 4 } else { 2 * n_features };
        let min_samples = self.min_samples.unwrap_or(usual.min(leaves.rows().len()));
        let eps = match self.eps {
            Some(eps) => eps,
            None => {
                // A row's distance to itself says nothing, so the curve reaches at least one other.
                let k = min_samples.max(leaves.rows().len().min(2));
                let mut distances = k_distances(leaves, k, context)?;
                distances.iter_mut().for_each(|value| *value = leaves.distance(*value));
                let fine = distances.iter().all(|distance| distance.is_finite());
                ensure!(fine, Numerical, "the distances overflow; rescale the data");
                knee(distances)
            }
        };
        let (labels, core, n_clusters) = spread(leaves, eps, min_samples, context)?;
        let eps_was_chosen = self.eps.is_none();
        Ok(DbscanModel { n_features, eps, eps_was_chosen, min_samples, n_clusters, labels, core })
    }
}

impl Estimator for Dbscan {
    type Target = ();
    type Model = DbscanModel;

    fn accepts(&self) -> Accepts {
        search(self.metric, self.p).accepts()
    }

    fn check_settings(&self) -> Result<()> {
        self.eps.map_or(Ok(()), |eps| settings::not_negative("eps", eps))?;
        settings::at_least("min_samples", self.min_samples.unwrap_or(1), 1)?;
        search(self.metric, self.p).check_settings()
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<DbscanModel> {
        self.learn_on(&Leaves::new(&search(self.metric, self.p), x)?, x.n_cols(), context)
    }
}

/// The part that a row plays in a [`DbscanModel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointKind {
    /// It has at least `min_samples` rows within `eps`.
    Core,
    /// It is not core, but within `eps` of a core row.
    Border,
    /// It is in no cluster.
    Noise,
}

/// A fitted [`Dbscan`]. It describes its training rows, and does not predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DbscanModel {
    n_features: usize,
    eps: f64,
    eps_was_chosen: bool,
    min_samples: usize,
    n_clusters: usize,
    labels: Vec<i32>,
    core: Vec<bool>,
}

impl DbscanModel {
    /// The cluster of each row, or -1 for noise. Clusters are in the order of their first core rows,
    /// and a border row that reaches two takes the earlier.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// The number of clusters, not counting noise.
    pub fn n_clusters(&self) -> usize {
        self.n_clusters
    }

    /// Whether each row is core, border or noise.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = PointKind> {
        self.labels.iter().zip(&self.core).map(|pair| match pair {
            (_, true) => PointKind::Core,
            (-1, _) => PointKind::Noise,
            _ => PointKind::Border,
        })
    }

    /// The radius that was used.
    pub fn eps(&self) -> f64 {
        self.eps
    }

    /// The size of neighbourhood that made a row core.
    pub fn min_samples(&self) -> usize {
        self.min_samples
    }

    /// How `eps` was chosen, if it was not given.
    pub fn choice(&self) -> Option<String> {
        self.eps_was_chosen.then(|| {
            let n_core = self.core.iter().filter(|&&core| core).count();
            format!(
                "eps {} is the knee of the k-distance curve: {n_core} of {} rows have at least \
                 min_samples = {} rows that near, and the distance rises steeply for the rest",
                brief(self.eps),
                self.core.len(),
                self.min_samples
            )
        })
    }
}

graph::describes_its_rows!(DbscanModel);

impl Saved for DbscanModel {
    const KIND: &'static str = "dbscan";

    fn validate(&self) -> Result<()> {
        file::check_len("core", self.core.len(), self.labels.len())?;
        graph::check_labels(&self.labels, self.n_clusters)
    }
}
