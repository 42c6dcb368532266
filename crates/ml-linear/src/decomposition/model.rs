//! The fitted model that PCA and truncated SVD share.

use ml_core::linalg::{product, transposed};
use ml_core::nalgebra::DMatrixView;
use ml_core::{
    Accepts, Dense, FeatureMatrix, Features, Model, Precision, Predictor, Result, Saved,
    Transformer, ensure, file,
};
use serde::{Deserialize, Serialize};

use super::routes::Found;
use crate::passes::{LinearMap, total_weight};

/// A fitted [`Pca`](super::Pca) or [`TruncatedSvd`](super::TruncatedSvd).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecompositionModel {
    map: LinearMap<'static>,
    singular_values: Vec<f64>,
    explained_variance: Vec<f64>,
    total_variance: f64,
    /// What whitening multiplies each score by: 0 for a component that is only rounding.
    whitening: Option<Vec<f64>>,
    converged: bool,
}

impl DecompositionModel {
    /// Keeps as many components as there are `variances`.
    pub(super) fn new(
        found: Found,
        x: Features<'_>,
        variances: Vec<f64>,
        total: f64,
        whiten: bool,
    ) -> Self {
        let Found { mut leading, centres, squares, converged } = found;
        let (count, n_cols) = (variances.len(), centres.len());
        leading.values.truncate(count);
        leading.vectors.truncate(count * n_cols);
        for vector in leading.vectors.chunks_mut(n_cols) {
            let sign = super::sign(vector);
            vector.iter_mut().for_each(|loading| *loading *= sign);
        }
        let rounding =
            if x.precision() == Precision::F32 { f32::EPSILON.into() } else { 4.0 * f64::EPSILON };
        let weight = total_weight(x);
        let scale = |((vector, value), variance): ((&[f64], &f64), &f64)| {
            let sizes =
                centres.iter().zip(&squares).map(|(c, squares)| c.hypot((squares / weight).sqrt()));
            let in_data: f64 =
                vector.iter().zip(sizes).map(|(loading, size)| loading.abs() * size).sum();
            let noise =
                rounding * in_data * weight.sqrt() + 64.0 * f64::EPSILON * leading.values[0];
            if *value > noise && variance.is_normal() { variance.sqrt().recip() } else { 0.0 }
        };
        let components = leading.vectors.chunks(n_cols).zip(&leading.values).zip(&variances);
        let whitening = whiten.then(|| components.map(scale).collect());
        let weights = transposed(&leading.vectors, count, n_cols);
        Self {
            map: LinearMap::new(centres, weights, vec![0.0; count]),
            singular_values: leading.values,
            explained_variance: variances,
            total_variance: total,
            whitening,
            converged,
        }
    }

    /// The components, one a row, each of unit length with its largest loading positive.
    pub fn components(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(&self.map.weights, self.n_outputs(), self.n_features())
    }

    /// What is subtracted from each column: its mean for PCA, otherwise 0.
    pub fn centre(&self) -> &[f64] {
        &self.map.centre
    }

    /// The singular value of each component, largest first.
    pub fn singular_values(&self) -> &[f64] {
        &self.singular_values
    }

    /// The variance of each component's scores before whitening. As in scikit-learn, PCA divides by
    /// one less than the number of rows, and truncated SVD by that number.
    pub fn explained_variance(&self) -> &[f64] {
        &self.explained_variance
    }

    /// Each component's share of the columns' total variance; `None` if they have none.
    pub fn explained_variance_ratio(&self) -> Option<Vec<f64>> {
        let shares = self.explained_variance.iter().map(|variance| variance / self.total_variance);
        (self.total_variance > 0.0).then(|| shares.collect())
    }

    /// The rows, within the span of the components, that have these scores; in their precision.
    pub fn inverse_transform<'a>(&self, scores: impl Into<Features<'a>>) -> Result<FeatureMatrix> {
        Inverse(self).transformed(scores.into())
    }
}

impl Model for DecompositionModel {
    fn n_features(&self) -> usize {
        self.map.n_inputs()
    }

    fn accepts(&self) -> Accepts {
        crate::ACCEPTS
    }

    fn converged(&self) -> bool {
        self.converged
    }
}

impl Predictor for DecompositionModel {
    fn n_outputs(&self) -> usize {
        self.map.offsets.len()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        self.map.block_rows(x)
    }

    fn shows_bad_values(&self) -> bool {
        true
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.map.write(x, out);
        if let Some(scales) = &self.whitening {
            out.iter_mut().zip(scales.iter().cycle()).for_each(|(score, scale)| *score *= scale);
        }
    }
}

impl Transformer for DecompositionModel {}

impl Saved for DecompositionModel {
    const KIND: &'static str = "decomposition";

    fn validate(&self) -> Result<()> {
        self.map.validate()?;
        ensure!(!self.map.centre.is_empty(), ModelFile, "it has no centre");
        let count = self.n_outputs();
        file::check_len("singular_values", self.singular_values.len(), count)?;
        file::check_len("explained_variance", self.explained_variance.len(), count)?;
        file::check_len("whitening", self.whitening.as_ref().map_or(count, Vec::len), count)
    }
}

/// From scores back to rows, as a transformer so that it gets the checks and the threads of one.
struct Inverse<'a>(&'a DecompositionModel);

impl Model for Inverse<'_> {
    fn n_features(&self) -> usize {
        self.0.n_outputs()
    }

    fn accepts(&self) -> Accepts {
        crate::ACCEPTS
    }
}

impl Predictor for Inverse<'_> {
    fn n_outputs(&self) -> usize {
        self.0.n_features()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let (count, n_cols) = (self.n_features(), self.n_outputs());
        let mut scores = vec![0.0; x.n_rows() * count];
        x.copy_to(&mut scores);
        for (score, &scale) in scores.iter_mut().zip(self.0.whitening.iter().flatten().cycle()) {
            *score = if scale > 0.0 { *score / scale } else { 0.0 };
        }
        let components = Dense::from_rows(&self.0.map.weights, n_cols, count).transpose();
        let rows = product(Dense::from_rows(&scores, x.n_rows(), count), components);
        let centred = rows.iter().zip(self.0.centre().iter().cycle());
        out.iter_mut().zip(centred).for_each(|(out, (value, centre))| *out = value + centre);
    }
}

impl Transformer for Inverse<'_> {}
