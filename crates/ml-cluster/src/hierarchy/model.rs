//! A hierarchy with one cut of it.

use ml_core::{Features, Result, Saved, ensure, file, settings};
use ml_neighbors::{Leaves, Metric};
use serde::{Deserialize, Serialize};

use super::dendrogram::check_count;
use super::{Dendrogram, Gap};
use crate::graph::{self, brief, search};

/// The settings that say where to cut.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) n_clusters: Option<usize>,
    pub(super) distance_threshold: Option<f64>,
}

impl Cut {
    pub(super) fn check(self, n_rows: usize) -> Result<()> {
        check_count(self.n_clusters.unwrap_or(1), n_rows)?;
        settings::not_negative("distance_threshold", self.distance_threshold.unwrap_or(0.0))?;
        ensure!(
            self.n_clusters.is_none() || self.distance_threshold.is_none(),
            Setting,
            "n_clusters and distance_threshold each say where to cut; give only one"
        );
        Ok(())
    }

    pub(super) fn apply(
        self,
        dendrogram: Dendrogram,
        n_features: usize,
        (metric, p): (Metric, f64),
    ) -> Result<HierarchyModel> {
        let at_gap = || dendrogram.longest_gaps().first().map_or(1, |gap| gap.n_clusters);
        let labels = match self.distance_threshold {
            Some(height) => dendrogram.cut_at(height.next_down())?,
            None => dendrogram.cut(self.n_clusters.unwrap_or_else(at_gap))?,
        };
        let n_clusters = labels.iter().max().map_or(0, |&last| last as usize + 1);
        let cut_was_chosen = self.n_clusters.is_none() && self.distance_threshold.is_none();
        Ok(HierarchyModel { n_features, metric, p, cut_was_chosen, n_clusters, labels, dendrogram })
    }
}

/// A fitted [`Agglomerative`](super::Agglomerative) or [`Divisive`](super::Divisive). It describes
/// its training rows, and does not predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HierarchyModel {
    n_features: usize,
    metric: Metric,
    p: f64,
    cut_was_chosen: bool,
    n_clusters: usize,
    labels: Vec<i32>,
    dendrogram: Dendrogram,
}

impl HierarchyModel {
    /// The cluster of each row, in the order of their first rows.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.n_clusters
    }

    /// The whole hierarchy, to cut in other places.
    pub fn dendrogram(&self) -> &Dendrogram {
        &self.dendrogram
    }

    /// How the number of clusters was chosen, if no cut was given.
    pub fn choice(&self) -> Option<String> {
        let words = |gap: &Gap| {
            format!("{} clusters (from {} to {})", gap.n_clusters, brief(gap.low), brief(gap.high))
        };
        let lead = "the longest gap between the heights of merges gives";
        self.cut_was_chosen.then(|| match &self.dendrogram.longest_gaps()[..] {
            [] => "no merge is higher than the first, so all the rows are one cluster".into(),
            [only] => format!("{lead} {}", words(only)),
            [best, next, ..] => format!("{lead} {}; the runner-up is {}", words(best), words(next)),
        })
    }

    /// The correlation, over all pairs of the training rows `x`, of their distance with the height at
    /// which they meet; `None` if either is constant. It takes quadratic time, but linear memory.
    pub fn cophenetic_correlation<'a>(&self, x: impl Into<Features<'a>>) -> Result<Option<f64>> {
        let (x, n_rows, n_cols) = (x.into(), self.labels.len(), self.n_features);
        ensure!(n_cols > 0, Unsupported, "pass your own distance to `cophenetic_correlation_by`");
        ensure!(
            (x.n_rows(), x.n_cols()) == (n_rows, n_cols),
            Shape,
            "expected the {n_rows} training rows of {n_cols} columns, got {} of {}",
            x.n_rows(),
            x.n_cols()
        );
        Ok(self.dendrogram.cophenetic(&Leaves::new(&search(self.metric, self.p), x)?))
    }
}

graph::describes_its_rows!(HierarchyModel);

impl Saved for HierarchyModel {
    const KIND: &'static str = "hierarchy";

    fn validate(&self) -> Result<()> {
        self.dendrogram.validate()?;
        file::check_len("labels", self.labels.len(), self.dendrogram.n_rows())?;
        graph::check_labels(&self.labels, self.n_clusters)
    }
}
