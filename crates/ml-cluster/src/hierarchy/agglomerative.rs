//! The settings of agglomerative clustering, and the choice of method for each linkage.

use ml_core::{Accepts, Context, Estimator, Features, Result, bail, ensure, settings};
use ml_neighbors::{Leaves, Metric};
use serde::{Deserialize, Serialize};

use super::model::Cut;
use super::{Dendrogram, HierarchyModel, centroids, pairs};
use crate::graph::{self, Edge, search, spanning_tree};

/// Up to this many rows for each column, all pairs take at most eight times the memory of the
/// centroids, and Ward's linkage is much quicker from them.
const WIDE: usize = 16;

/// How far apart two clusters are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Linkage {
    /// As far as their nearest rows.
    Single,
    /// As far as their farthest rows.
    Complete,
    /// The mean distance between their rows.
    Average,
    /// As far as their centroids. A merge can be lower than an earlier one.
    Centroid,
    /// The square root of twice what merging them adds to the sum of squares.
    #[default]
    Ward,
}

settings! {
    /// Builds a hierarchy by merging the two nearest clusters until one is left, and cuts it.
    pub struct Agglomerative {
        /// The number of clusters; with no `distance_threshold` either, the cut is at the longest gap.
        n_clusters: Option<usize> = None,
        /// Cuts so that clusters this far apart, or more, are not merged.
        distance_threshold: Option<f64> = None,
        /// `ward`, `centroid`, `single`, `average` or `complete`. The first two are Euclidean only.
        linkage: Linkage = Linkage::Ward,
        /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
        metric: Metric = Metric::Minkowski,
        /// The power of the Minkowski distance, from 1 to 32.
        p: f64 = 2.0,
    }
}

impl Agglomerative {
    ml_core::fit_methods!(unsupervised);
    graph::fit_by!();

    fn cut(&self) -> Cut {
        Cut { n_clusters: self.n_clusters, distance_threshold: self.distance_threshold }
    }

    fn has_centroids(&self) -> bool {
        matches!(self.linkage, Linkage::Ward | Linkage::Centroid)
    }

    fn learn_on(
        &self,
        leaves: &Leaves<'_>,
        n_features: usize,
        context: &Context,
    ) -> Result<HierarchyModel> {
        let n_rows = leaves.rows().len();
        self.cut().check(n_rows)?;
        let edges = match self.linkage {
            Linkage::Single => spanning_tree(leaves, &[], context)?,
            Linkage::Complete | Linkage::Average => {
                ensure!(
                    n_rows <= pairs::MAX_ROWS,
                    Limit,
                    "{n_rows} rows are past the limit of {} for complete and average linkage, \
                     which keep all pairs; use ward, centroid or single linkage, or a sample",
                    pairs::MAX_ROWS
                );
                pairs::merges(leaves, self.linkage, context)?
            }
            Linkage::Ward | Linkage::Centroid => bail!(Setting, "{ONLY_EUCLIDEAN}"),
        };
        self.finish(edges, n_features)
    }

    fn finish(&self, mut edges: Vec<Edge>, n_features: usize) -> Result<HierarchyModel> {
        if self.linkage != Linkage::Centroid {
            edges.sort_by_key(|edge| edge.height.to_bits());
        }
        self.cut().apply(Dendrogram::from_edges(&edges)?, n_features, (self.metric, self.p))
    }
}

const ONLY_EUCLIDEAN: &str = "ward and centroid linkage need the Euclidean distance; use single, average or complete linkage";

impl Estimator for Agglomerative {
    type Target = ();
    type Model = HierarchyModel;

    fn accepts(&self) -> Accepts {
        if self.has_centroids() { Accepts::PLAIN } else { search(self.metric, self.p).accepts() }
    }

    fn check_settings(&self) -> Result<()> {
        self.cut().check(usize::MAX)?;
        let euclidean = graph::is_euclidean(self.metric, self.p);
        ensure!(euclidean || !self.has_centroids(), Setting, "{ONLY_EUCLIDEAN}");
        search(self.metric, self.p).check_settings()
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<HierarchyModel> {
        let leaves = Leaves::new(&search(self.metric, self.p), x)?;
        if !self.has_centroids() {
            return self.learn_on(&leaves, x.n_cols(), context);
        }
        self.cut().check(x.n_rows())?;
        if self.linkage == Linkage::Ward && x.n_rows() <= pairs::MAX_ROWS.min(WIDE * x.n_cols()) {
            return self.finish(pairs::ward_merges(&leaves, context)?, x.n_cols());
        }
        let rows = leaves.rows().to_vec();
        drop(leaves);
        self.finish(
            centroids::merges(x, &rows, self.linkage == Linkage::Ward, context)?,
            x.n_cols(),
        )
    }
}
