//! HDBSCAN (Campello, Moulavi and Sander): DBSCAN at every radius at once, keeping the clusters that
//! last longest. It is single linkage in which no edge is shorter than the k-distance of its ends.

use ml_core::{Accepts, Context, Estimator, Features, Result, Saved, file, settings};
use ml_neighbors::{Leaves, Metric};
use serde::{Deserialize, Serialize};

use super::condense::Condensed;
use super::reach::k_distances;
use crate::Dendrogram;
use crate::graph::{self, search, spanning_tree};

/// The least that `min_cluster_size` is chosen to be, and then the value of `min_samples`.
const FEW: usize = 5;

/// Which clusters of the hierarchy are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    /// Excess of mass: those that last longest.
    #[default]
    Eom,
    /// Those that split no further.
    Leaf,
}

settings! {
    /// Finds clusters of any shape and of different densities, and leaves sparse rows as noise.
    pub struct Hdbscan {
        /// The fewest rows in a cluster; unless given, half the square root of the rows, at least 5.
        min_cluster_size: Option<usize> = None,
        /// The rows that measure a row's density, itself included; unless given, the
        /// `min_cluster_size` that was given, or else 5.
        min_samples: Option<usize> = None,
        /// `eom` keeps the clusters that last longest, `leaf` the finest.
        cluster_selection_method: Selection = Selection::Eom,
        /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
        metric: Metric = Metric::Minkowski,
        /// The power of the Minkowski distance, from 1 to 32.
        p: f64 = 2.0,
    }
}

impl Hdbscan {
    ml_core::fit_methods!(unsupervised);
    graph::fit_by!();

    fn learn_on(
        &self,
        leaves: &Leaves<'_>,
        n_features: usize,
        context: &Context,
    ) -> Result<HdbscanModel> {
        let n_rows = leaves.rows().len();
        let min_cluster_size = self.min_cluster_size.unwrap_or((n_rows.isqrt() / 2).max(FEW));
        let min_samples =
            self.min_samples.unwrap_or(self.min_cluster_size.unwrap_or(FEW).min(n_rows));
        let cores = k_distances(leaves, min_samples, context)?;
        let dendrogram = Dendrogram::from_edges(&spanning_tree(leaves, &cores, context)?)?;
        let (mut labels, probabilities) =
            Condensed::new(&dendrogram, min_cluster_size).select(self.cluster_selection_method);
        Ok(HdbscanModel {
            n_features,
            min_cluster_size,
            size_was_chosen: self.min_cluster_size.is_none(),
            min_samples,
            n_clusters: graph::renumber(&mut labels, n_rows),
            labels,
            probabilities,
            dendrogram,
        })
    }
}

impl Estimator for Hdbscan {
    type Target = ();
    type Model = HdbscanModel;

    fn accepts(&self) -> Accepts {
        search(self.metric, self.p).accepts()
    }

    fn check_settings(&self) -> Result<()> {
        settings::at_least("min_cluster_size", self.min_cluster_size.unwrap_or(FEW), 2)?;
        settings::at_least("min_samples", self.min_samples.unwrap_or(FEW), 1)?;
        search(self.metric, self.p).check_settings()
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<HdbscanModel> {
        self.learn_on(&Leaves::new(&search(self.metric, self.p), x)?, x.n_cols(), context)
    }
}

/// A fitted [`Hdbscan`]. It describes its training rows, and does not predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HdbscanModel {
    n_features: usize,
    min_cluster_size: usize,
    size_was_chosen: bool,
    min_samples: usize,
    n_clusters: usize,
    labels: Vec<i32>,
    probabilities: Vec<f64>,
    dendrogram: Dendrogram,
}

impl HdbscanModel {
    /// The cluster of each row, in the order of their first rows, or -1 for noise.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// The number of clusters, not counting noise.
    pub fn n_clusters(&self) -> usize {
        self.n_clusters
    }

    /// How firmly each row belongs: 1 at the heart of its cluster, and 0 for noise.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The hierarchy from which the clusters were selected.
    pub fn dendrogram(&self) -> &Dendrogram {
        &self.dendrogram
    }

    /// The fewest rows that could make a cluster.
    pub fn min_cluster_size(&self) -> usize {
        self.min_cluster_size
    }

    /// The rows that measured a row's density.
    pub fn min_samples(&self) -> usize {
        self.min_samples
    }

    /// How `min_cluster_size` was chosen, if it was not given.
    pub fn choice(&self) -> Option<String> {
        self.size_was_chosen.then(|| {
            format!(
                "min_cluster_size {} is half the square root of the {} rows, or {FEW} if that is \
                 more; smaller groups are noise or part of a larger cluster",
                self.min_cluster_size,
                self.labels.len()
            )
        })
    }
}

graph::describes_its_rows!(HdbscanModel);

impl Saved for HdbscanModel {
    const KIND: &'static str = "hdbscan";

    fn validate(&self) -> Result<()> {
        self.dendrogram.validate()?;
        file::check_len("labels", self.labels.len(), self.dendrogram.n_rows())?;
        file::check_len("probabilities", self.probabilities.len(), self.labels.len())?;
        graph::check_labels(&self.labels, self.n_clusters)
    }
}
