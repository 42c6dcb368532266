//! The fitted model.

use ml_core::{
    Accepts, DMatrix, Features, Model, Predictor, Real, Result, Saved, Transformer, ensure,
};
use serde::{Deserialize, Serialize};

use super::centres::Centres;
use super::elbow::Elbow;
use super::lloyd::Run;
use super::{ACCEPTS, MAX_CLUSTERS};

/// A fitted [`KMeans`](super::KMeans). Its `transform` gives the distance to each centre.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KMeansModel {
    centres: Centres,
    inertia: f64,
    n_iter: usize,
    converged: bool,
    #[serde(skip)]
    pub(super) labels: Vec<i32>,
    #[serde(skip)]
    pub(super) elbow: Option<Elbow>,
}

impl KMeansModel {
    pub(super) fn new(Run { centres, labels, inertia, n_iter, converged }: Run) -> Self {
        Self { centres, inertia, n_iter, converged, labels, elbow: None }
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.centres.len()
    }

    /// The centres, one a row.
    pub fn centres(&self) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.n_clusters(), self.centres.n_cols, &self.centres.values)
    }

    /// The cluster of each training row. A model file leaves them out.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// The within-cluster sum of squares (WCSS): each training row's weight times its squared
    /// distance to its centre.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// The iterations of the best start; with mini-batches, its passes over the rows.
    pub fn n_iter(&self) -> usize {
        self.n_iter
    }

    /// The search that chose the number of clusters, if none was given. A model file leaves it out.
    pub fn elbow(&self) -> Option<&Elbow> {
        self.elbow.as_ref()
    }

    /// How the number of clusters was chosen, in plain words, if none was given.
    pub fn choice(&self) -> Option<String> {
        self.elbow.as_ref().map(|elbow| elbow.reason.clone())
    }

    /// The nearest centre of each row; of equals, the first.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<i32>> {
        let x = x.into();
        let mut labels = vec![0; x.n_rows()];
        self.labels_into(x, &mut labels)?;
        Ok(labels)
    }

    /// The nearest centre of one row. Once warm, it allocates nothing.
    pub fn predict_row<T: Real>(&self, row: &[T]) -> Result<i32> {
        let mut label = [0];
        self.labels_into(Features::one_row(row), &mut label)?;
        Ok(label[0])
    }

    /// The WCSS of other rows about their nearest centres, under their weights.
    pub fn inertia_of<'a>(&self, x: impl Into<Features<'a>>) -> Result<f64> {
        let x = x.into();
        x.weights().map(|weights| ml_core::check_weights(weights, x.n_rows())).transpose()?;
        Ok(self.centres.inertia(x, &self.predict(x)?))
    }

    /// Writes the nearest centre of each row of a checked block, on the calling thread.
    pub fn write_labels(&self, x: Features<'_>, out: &mut [i32]) {
        self.centres.write_labels(x, out);
    }

    fn labels_into(&self, x: Features<'_>, out: &mut [i32]) -> Result<()> {
        if x.is_sparse() {
            return self.map_blocks(x, 1, out, |block, out| self.write_labels(block, out));
        }
        self.map_unchecked_blocks(x, 1, out, |block, out| self.centres.write_labels(block, out))
    }
}

impl Model for KMeansModel {
    fn n_features(&self) -> usize {
        self.centres.n_cols
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn converged(&self) -> bool {
        self.converged
    }
}

impl Predictor for KMeansModel {
    fn n_outputs(&self) -> usize {
        self.n_clusters()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        self.centres.block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.centres.write_squares(x, out);
        out.iter_mut().for_each(|square| *square = square.sqrt());
    }
}

impl Transformer for KMeansModel {}

impl Saved for KMeansModel {
    const KIND: &'static str = "k-means";

    fn validate(&self) -> Result<()> {
        let (len, n_cols) = (self.centres.values.len(), self.centres.n_cols);
        let whole = len > 0 && len.is_multiple_of(n_cols) && self.n_clusters() <= MAX_CLUSTERS;
        ensure!(whole, ModelFile, "{len} values do not make centres of {n_cols} columns");
        Ok(())
    }
}
