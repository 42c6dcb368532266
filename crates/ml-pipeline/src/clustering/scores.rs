//! How good the clusters are: by their shapes, and against known labels.

use ml_cluster::scores;
use ml_core::rand::seq::index;
use ml_core::{Accepts, FeatureMatrix, Result, error, seed};
use ml_data::Table;
use ml_data::spelling::quoted;
use serde::Serialize;

use super::Clustering;
use crate::Design;

/// The silhouette needs every pair, so a larger table is scored on this many rows.
const MAX_ROWS: usize = 5_000;

/// The [internal scores](ml_cluster::scores) of the prepared rows, without weights or noise.
/// They are Euclidean whatever the model's metric, and undefined for rows with categories or gaps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClusterScores {
    /// The rows scored: all of them, or 5,000 drawn at random.
    pub n_rows: usize,
    /// From -1 to 1; higher is better.
    pub silhouette: Option<f64>,
    /// Lower is better.
    pub davies_bouldin: Option<f64>,
    /// Higher is better.
    pub calinski_harabasz: Option<f64>,
}

/// How well the clusters match known labels, without weights. Noise counts as one more cluster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The rows that have a known label.
    pub n_rows: usize,
    /// 1 for the same grouping, about 0 for a random one.
    pub adjusted_rand: Option<f64>,
    /// From 0 to 1.
    pub normalized_mutual_info: Option<f64>,
    /// The share of the rows that have their cluster's commonest label.
    pub purity: f64,
}

impl Clustering {
    /// Scores the clusters of the `design` that they were found in.
    pub fn scores(&self, design: &Design<'_>) -> Result<ClusterScores> {
        let n_rows = self.labels().len().min(MAX_ROWS);
        let Some((x, labels)) = self.scored_rows(design)? else {
            let (silhouette, davies_bouldin, calinski_harabasz) = (None, None, None);
            return Ok(ClusterScores { n_rows, silhouette, davies_bouldin, calinski_harabasz });
        };
        Ok(ClusterScores {
            n_rows,
            silhouette: scores::silhouette(&x, &labels)?,
            davies_bouldin: scores::davies_bouldin(&x, &labels)?,
            calinski_harabasz: scores::calinski_harabasz(&x, &labels)?,
        })
    }

    /// The rows that are scored, with their clusters, if scores are defined.
    pub(crate) fn scored_rows(
        &self,
        design: &Design<'_>,
    ) -> Result<Option<(FeatureMatrix, Vec<i32>)>> {
        let x = design.x().with_optional_weights(None);
        self.check_rows(x.n_rows())?;
        let n_rows = x.n_rows().min(MAX_ROWS);
        let rows = index::sample(&mut seed::stream(0, 0), x.n_rows(), n_rows).into_vec();
        let labels = rows.iter().map(|&row| self.labels()[row]).collect();
        let x = x.select_rows(&rows);
        // Gower's distance takes categories and missing values, between which there is no straight line.
        let is_euclidean =
            x.view().check_for_training(Accepts { sparse: true, ..Accepts::PLAIN }).is_ok();
        Ok(is_euclidean.then_some((x, labels)))
    }

    /// Compares the clusters with the column `truth` of the clustered `table`, which the pipeline
    /// should have dropped. Rows in which it is missing are left out.
    pub fn agreement(&self, table: &Table, truth: &str) -> Result<Agreement> {
        self.check_rows(table.n_rows())?;
        let known = table.column(truth)?.to_categories();
        let pairs = known.codes().iter().zip(self.labels());
        let (known, found): (Vec<u32>, Vec<i32>) =
            pairs.filter(|(code, _)| **code != ml_data::Categories::MISSING).unzip();
        if known.is_empty() {
            return Err(table.blame(error!(Data, "column {} has no labels", quoted(truth))));
        }
        Ok(Agreement {
            n_rows: known.len(),
            adjusted_rand: ml_eval::adjusted_rand(&known, &found)?,
            normalized_mutual_info: ml_eval::normalized_mutual_info(&known, &found)?,
            purity: ml_eval::purity(&known, &found)?,
        })
    }
}
