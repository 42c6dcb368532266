//! The thin generic shell through which plain estimators and matrices reach the rest of the crate.

mod copies;

use std::borrow::Borrow;

use copies::{Buffers, altered, check_column};
use ml_core::split::Partition;
use ml_core::{
    ClassModel, Classes, Classifier, Context, Estimator, Features, Fitted, Label, Result, Target,
    ValueModel,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Changes, Conformal, CrossValidation, Dependence, Experiment, Found, Importances, LearningPoint,
    PartialDependence, Permutation, Predicted, Search, Truth, Validated,
};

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

type Settings<'a, E> = dyn Fn(&Changes) -> Result<E> + Sync + 'a;

struct MatrixExperiment<'a, E: Estimator> {
    settings: &'a Settings<'a, E>,
    x: Features<'a>,
    y: <E::Target as Target>::Owned,
    truth: Truth,
    buffers: Buffers,
    predict: fn(&E::Model, Features<'_>) -> Result<Predicted>,
}

impl<'a, E: Estimator> MatrixExperiment<'a, E> {
    fn new<T>(settings: &'a Settings<'a, E>, x: Features<'a>, y: &[T]) -> Result<Self>
    where
        E::Target: Supervision<E::Model, T>,
    {
        let (y, truth) = E::Target::encode(y);
        // Checked whole, so that an error names the row as the user counts it.
        settings(&Changes::default())?.check(x, y.borrow())?;
        let truth = truth.for_rows(x.n_rows(), x.weights())?;
        Ok(Self { settings, x, y, truth, buffers: Buffers::default(), predict: E::Target::predict })
    }
}

impl<E: Estimator> Experiment for MatrixExperiment<'_, E> {
    fn truth(&self) -> &Truth {
        &self.truth
    }

    fn check(&self, changes: &Changes) -> Result<()> {
        (self.settings)(changes)?.check_settings()
    }

    fn trial(&self, changes: &Changes, rows: &Partition, context: &Context) -> Result<Predicted> {
        let y = Borrow::<E::Target>::borrow(&self.y).select(&rows.train);
        let estimator = (self.settings)(changes)?;
        let model = self
            .buffers
            .with_rows(self.x, &rows.train, |x| estimator.train(x, y.borrow(), context))?;
        self.buffers.with_rows(self.x, &rows.test, |x| (self.predict)(&model, x))
    }
}

impl CrossValidation {
    /// Fits `estimator` to each fold of `x` and `y`, and scores it on the rows that were left out.
    pub fn run<'a, E, T>(
        &self,
        estimator: &E,
        x: impl Into<Features<'a>>,
        y: &[T],
    ) -> Result<Validated>
    where
        E: Estimator + Clone,
        E::Target: Supervision<E::Model, T>,
    {
        self.run_experiment(&MatrixExperiment::new(&|_| Ok(estimator.clone()), x.into(), y)?)
    }

    /// As [`run`](Self::run), with each of `shares` of the training rows in turn.
    pub fn learning_curve<'a, E, T>(
        &self,
        estimator: &E,
        x: impl Into<Features<'a>>,
        y: &[T],
        shares: &[f64],
    ) -> Result<Vec<LearningPoint>>
    where
        E: Estimator + Clone,
        E::Target: Supervision<E::Model, T>,
    {
        let settings = |_: &Changes| Ok(estimator.clone());
        self.learning_curve_of(&MatrixExperiment::new(&settings, x.into(), y)?, shares)
    }
}

impl Search {
    /// Cross-validates each candidate's changes to `estimator` on `x` and `y`.
    pub fn run<'a, E, T>(
        &self,
        estimator: &E,
        x: impl Into<Features<'a>>,
        y: &[T],
        how: &CrossValidation,
    ) -> Result<Found<E>>
    where
        E: Estimator + Clone + Serialize + DeserializeOwned,
        E::Target: Supervision<E::Model, T>,
    {
        let settings = |changes: &Changes| changes.apply(estimator);
        self.run_experiment(&MatrixExperiment::new(&settings, x.into(), y)?, how)?.resolve(settings)
    }
}

impl Permutation {
    /// The importance of each column of `x` to a fitted model.
    pub fn run<'a, P: Predicts>(
        &self,
        model: &P,
        x: impl Into<Features<'a>>,
        y: &[P::Value],
    ) -> Result<Importances> {
        let x = x.into();
        let truth = model.truth(y)?.for_rows(x.n_rows(), x.weights())?;
        let names = (0..x.n_cols()).map(|col| col.to_string()).collect();
        self.run_probe(
            &|rows, col, donors| model.predicted(altered(x, rows, col, donors)?.view()),
            &truth,
            names,
        )
    }
}

impl PartialDependence {
    /// How a fitted model's outputs follow one column of `x`.
    pub fn run<'a>(
        &self,
        model: &impl Predicts,
        x: impl Into<Features<'a>>,
        column: usize,
    ) -> Result<Dependence> {
        let x = x.into();
        check_column(x, column)?;
        let values: Vec<f64> = (0..x.n_rows()).map(|row| x.get(row, column)).collect();
        self.run_probe(
            &|rows, col, donors| model.predicted(altered(x, rows, col, donors)?.view()),
            column,
            &values,
            x.categorical().contains(&column),
            x.weights(),
        )
    }
}

impl Conformal {
    /// Calibrates a fitted model on rows that it did not learn from.
    pub fn calibrate<'a, P: Predicts>(
        model: &P,
        x: impl Into<Features<'a>>,
        y: &[P::Value],
        coverage: f64,
    ) -> Result<Self> {
        let x = x.into();
        let truth = model.truth(y)?.for_rows(x.n_rows(), x.weights())?;
        Self::new(&truth, &model.predicted(x)?, coverage)
    }
}
