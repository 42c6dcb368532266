//! The thin generic shell through which plain estimators and matrices reach the rest of the crate.

mod copies;
mod tasks;

use std::borrow::Borrow;

use copies::{Buffers, altered, check_column};
use ml_core::split::Partition;
use ml_core::{Context, Estimator, Features, Result, Target};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use tasks::{Predicts, Supervision};

use crate::{
    Changes, Conformal, CrossValidation, Dependence, Experiment, Found, Importances, LearningPoint,
    PartialDependence, Permutation, Predicted, Search, Truth, Validated,
};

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
