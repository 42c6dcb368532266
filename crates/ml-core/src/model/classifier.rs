//! A fitted classifier with the user's labels.

use std::ops::Deref;
use std::path::Path;

use nalgebra::DMatrix;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ClassModel, Features, Label, Real, Result, Saved, ensure, file, scores};

/// A fitted classifier that predicts labels of type `L`. It dereferences to the model `M`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classifier<M, L = String> {
    labels: Vec<L>,
    model: M,
}

impl<M: ClassModel, L: Label> Classifier<M, L> {
    /// Joins a model to the label of each of its class numbers.
    pub fn new(model: M, labels: Vec<L>) -> Result<Self> {
        let (n_classes, n_labels) = (model.n_outputs(), labels.len());
        ensure!(
            n_labels == n_classes,
            Shape,
            "expected {n_classes} labels, one a class, got {n_labels}"
        );
        Ok(Self { labels, model })
    }

    /// The labels, in the order of the probability columns.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The model and its labels.
    pub fn into_parts(self) -> (M, Vec<L>) {
        (self.model, self.labels)
    }

    /// The label of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let classes = self.model.classes(x.into())?;
        Ok(classes.into_iter().map(|class| self.labels[class as usize].clone()).collect())
    }

    /// The label of one row. Once warm, it allocates nothing.
    pub fn predict_row<T: Real>(&self, row: &[T]) -> Result<&L> {
        let mut class = [0];
        self.model.classes_into(Features::one_row(row), &mut class)?;
        Ok(&self.labels[class[0] as usize])
    }

    /// The probability of each class, in columns, for each row.
    pub fn predict_proba<'a>(&self, x: impl Into<Features<'a>>) -> Result<DMatrix<f64>> {
        let x = x.into();
        let mut rows = vec![0.0; x.n_rows() * self.labels.len()];
        self.model.probabilities_into(x, &mut rows)?;
        Ok(DMatrix::from_row_slice(x.n_rows(), self.labels.len(), &rows))
    }

    /// Writes the probability of each class for one row. Once warm, it allocates nothing.
    pub fn predict_proba_row<T: Real>(&self, row: &[T], out: &mut [f64]) -> Result<()> {
        self.model.probabilities_into(Features::one_row(row), out)
    }

    /// The accuracy on `x`, under its weights.
    pub fn score<'a>(&self, x: impl Into<Features<'a>>, truth: &[L]) -> Result<f64> {
        let x = x.into();
        scores::accuracy(truth, &self.predict(x)?, x.weights())
    }
}

impl<M: ClassModel + Saved, L: Label> Classifier<M, L> {
    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()>
    where
        L: Serialize,
    {
        file::save_as(M::KIND, self, path.as_ref())
    }

    /// Reads and validates a model file. Labels saved as `&str` load as `String`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self>
    where
        L: Serialize + DeserializeOwned,
    {
        file::load(path)
    }
}

impl<M: ClassModel + Saved, L: Label + Serialize + DeserializeOwned> Saved for Classifier<M, L> {
    const KIND: &'static str = M::KIND;

    fn validate(&self) -> Result<()> {
        self.model.validate()?;
        ensure!(!self.labels.is_empty(), ModelFile, "it has no labels");
        file::check_len("labels", self.labels.len(), self.model.n_outputs())
    }
}

impl<M, L> Deref for Classifier<M, L> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}
