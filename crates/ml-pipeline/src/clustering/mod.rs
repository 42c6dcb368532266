//! The clusters of a table's rows, described in the table's own units.

mod profile;
mod scores;
mod words;

use ml_core::{Context, Features, Predictor, Result, bail, ensure};
use ml_data::Table;
pub use profile::{Profile, Typical};
pub use scores::{Agreement, ClusterScores};

use crate::{AnyClustererModel, Design, Learned, Pipeline, TableModel};

/// The cluster of each row of a table, and the model that found them.
#[derive(Clone, Debug)]
pub struct Clustering(pub(crate) TableModel);

impl Pipeline {
    /// Clusters the rows of `table`, if this pipeline began with [`cluster`](Self::cluster).
    pub fn clusters(&self, table: &Table) -> Result<Clustering> {
        self.prepare(table)?.clusters(&Context::new())
    }
}

impl Design<'_> {
    /// Clusters the prepared rows.
    pub fn clusters(&self, context: &Context) -> Result<Clustering> {
        let model = self.learn(context)?;
        let is_clustering = matches!(model.learned, Learned::Clusterer { .. });
        ensure!(is_clustering, Unsupported, "{} does not find clusters", model.name());
        Ok(Clustering(model))
    }
}

impl Clustering {
    /// The fitted model, which sees prepared features.
    pub fn model(&self) -> &AnyClustererModel {
        match &self.0.learned {
            Learned::Clusterer { model } => model.inner(),
            _ => unreachable!("a clustering holds a clusterer"),
        }
    }

    /// The cluster of each row, from 0; noise is -1.
    pub fn labels(&self) -> &[i32] {
        self.model().labels()
    }

    /// The number of clusters, noise apart.
    pub fn n_clusters(&self) -> usize {
        self.model().n_clusters()
    }

    /// How a count or a radius that was not given was chosen, in plain words.
    pub fn choice(&self) -> Option<String> {
        self.model().choice()
    }

    /// The settings that it was fitted with, as a JSON object.
    pub fn settings(&self) -> &serde_json::Value {
        self.0.settings()
    }

    /// The model that assigns new rows and can be saved. Only k-means has one.
    pub fn table_model(&self) -> Result<&TableModel> {
        check_assigns(self.0.name()).map(|()| &self.0)
    }

    fn check_rows(&self, n_rows: usize) -> Result<()> {
        let expected = self.labels().len();
        ensure!(n_rows == expected, Shape, "expected the {expected} clustered rows, got {n_rows}");
        Ok(())
    }
}

/// Refuses a clusterer that only describes its training rows.
pub(crate) fn check_assigns(name: &str) -> Result<()> {
    if name != "kmeans" {
        bail!(Setting, "{name} cannot assign new rows, so it has no model to save; use kmeans");
    }
    Ok(())
}

/// The one output is the row's cluster.
impl Predictor for AnyClustererModel {
    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let mut labels = ml_core::scratch::zeros::<i32>(out.len());
        // Only k-means is ever asked, and no cluster is the honest answer of the others.
        labels.fill(-1);
        if let Self::KMeans(model) = self {
            model.write_labels(x, &mut labels);
        }
        out.iter_mut().zip(labels.iter()).for_each(|(out, &label)| *out = label.into());
    }
}
