//! A fitted model without labels.

use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    FeatureMatrix, Features, OutlierModel, Real, Result, Saved, Transformer, ValueModel, file,
    scores,
};

/// A fitted regressor, transformer or outlier detector. It dereferences to the model `M`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fitted<M>(M);

impl<M> Fitted<M> {
    /// Wraps a model.
    pub fn new(model: M) -> Self {
        Self(model)
    }

    /// The model.
    pub fn into_inner(self) -> M {
        self.0
    }
}

impl<M: ValueModel> Fitted<M> {
    /// The value of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.0.outputs(x.into())
    }

    /// The value of one row. Once warm, it allocates nothing.
    pub fn predict_row<T: Real>(&self, row: &[T]) -> Result<f64> {
        let mut value = [0.0];
        self.0.outputs_into(Features::one_row(row), &mut value)?;
        Ok(value[0])
    }

    /// R² on `x`, under its weights; `None` if the truth is constant.
    pub fn score<'a>(&self, x: impl Into<Features<'a>>, truth: &[f64]) -> Result<Option<f64>> {
        let x = x.into();
        scores::r2(truth, &self.predict(x)?, x.weights())
    }
}

impl<M: Transformer> Fitted<M> {
    /// The new features, in the precision of `x` and with its weights.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<FeatureMatrix> {
        self.0.transformed(x.into())
    }
}

impl<M: OutlierModel> Fitted<M> {
    /// The score of each row; higher is stranger.
    pub fn scores<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.0.outputs(x.into())
    }

    /// Whether each row scores above the threshold.
    pub fn outliers<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<bool>> {
        Ok(self.scores(x)?.into_iter().map(|score| score > self.0.threshold()).collect())
    }
}

impl<M: Saved> Fitted<M> {
    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(&self.0, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path).map(Self)
    }
}

impl<M> Deref for Fitted<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.0
    }
}

impl<M> DerefMut for Fitted<M> {
    fn deref_mut(&mut self) -> &mut M {
        &mut self.0
    }
}
