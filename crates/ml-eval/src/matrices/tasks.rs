//! One face for classifiers and regressors, before and after fitting.

use ml_core::{
    ClassModel, Classes, Classifier, Features, Fitted, Label, Result, Target, ValueModel,
};

use crate::{Predicted, Truth};

/// The target of a classifier or a regressor, whose model is `M` and whose user gives a `T` a row.
pub trait Supervision<M, T>: Target {
    /// The target as the estimator takes it, and as metrics do.
    fn encode(y: &[T]) -> (Self::Owned, Truth);

    /// What `model` says of the rows of `x`.
    fn predict(model: &M, x: Features<'_>) -> Result<Predicted>;
}

impl<M: ClassModel, L: Label> Supervision<M, L> for Classes {
    fn encode(y: &[L]) -> (Self, Truth) {
        let (classes, _) = Self::encode(y);
        (classes.clone(), classes.into())
    }

    fn predict(model: &M, x: Features<'_>) -> Result<Predicted> {
        Predicted::by_classifier(model, x)
    }
}

impl<M: ValueModel> Supervision<M, f64> for [f64] {
    fn encode(y: &[f64]) -> (Vec<f64>, Truth) {
        (y.to_vec(), y.to_vec().into())
    }

    fn predict(model: &M, x: Features<'_>) -> Result<Predicted> {
        Predicted::by_regressor(model, x)
    }
}

/// A fitted classifier or regressor.
pub trait Predicts: Sync {
    /// What it predicts for a row: a label or a number.
    type Value;

    /// The truth, with the model's classes first and in its order.
    fn truth(&self, y: &[Self::Value]) -> Result<Truth>;

    /// What it says of the rows of `x`.
    fn predicted(&self, x: Features<'_>) -> Result<Predicted>;
}

impl<M: ClassModel, L: Label> Predicts for Classifier<M, L> {
    type Value = L;

    fn truth(&self, y: &[L]) -> Result<Truth> {
        let (found, distinct) = Classes::encode(y);
        let mut labels = self.labels().to_vec();
        let mut place = |label: L| {
            labels.iter().position(|known| *known == label).unwrap_or_else(|| {
                labels.push(label);
                labels.len() - 1
            })
        };
        let places: Vec<usize> = distinct.into_iter().map(&mut place).collect();
        let codes = found.codes().iter().map(|&code| places[code as usize] as u32).collect();
        Ok(Classes::new(codes, Vec::from_iter(labels.iter().map(L::to_string)))?.into())
    }

    fn predicted(&self, x: Features<'_>) -> Result<Predicted> {
        Predicted::by_classifier(&**self, x)
    }
}

impl<M: ValueModel> Predicts for Fitted<M> {
    type Value = f64;

    fn truth(&self, y: &[f64]) -> Result<Truth> {
        Ok(y.to_vec().into())
    }

    fn predicted(&self, x: Features<'_>) -> Result<Predicted> {
        Predicted::by_regressor(&**self, x)
    }
}
