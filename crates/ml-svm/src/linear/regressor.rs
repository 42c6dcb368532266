//! Linear regression that ignores small errors.

use ml_core::{Accepts, Context, Estimator, Features, Result, Saved, ValueModel, settings};
use serde::{Deserialize, Serialize};

use super::{ACCEPTS, Design, Loss, Planes, Problem, check_settings, on_planes};
use crate::regressor::centre_and_spread;

/// What an error beyond `epsilon` costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TubeLoss {
    /// How far beyond it is, as in a kernel machine.
    #[default]
    EpsilonInsensitive,
    /// The square of that, which is quicker to fit.
    SquaredEpsilonInsensitive,
}

settings! {
    /// Linear support vector regression, for many rows or sparse text.
    pub struct LinearSvmRegressor {
        /// The cost of an error beyond `epsilon`; higher fits the training rows more closely.
        c: f64 = 1.0,
        /// Errors up to this size cost nothing.
        epsilon: f64 = 0.0,
        /// `epsilon_insensitive` or `squared_epsilon_insensitive`.
        loss: TubeLoss = TubeLoss::EpsilonInsensitive,
        /// Whether to fit an intercept. It is not penalised.
        fit_intercept: bool = true,
        /// How far above its least the objective may stay, as a share of it; a hundredth of this for a squared loss.
        tol: f64 = 1e-4,
        /// The most Newton steps, or passes over the rows.
        max_iter: usize = 1000,
        /// Chooses the order of the rows in coordinate descent.
        seed: u64 = 0,
    }
}

impl LinearSvmRegressor {
    ml_core::fit_methods!(regressor);
}

impl Estimator for LinearSvmRegressor {
    type Target = [f64];
    type Model = LinearSvmRegressorModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        settings::not_negative("epsilon", self.epsilon)?;
        check_settings(self.c, self.tol, self.max_iter)
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        let Self { epsilon, tol, max_iter, seed, .. } = *self;
        let design = &Design::new(x, self.c, self.fit_intercept)?;
        let (mean, spread) = centre_and_spread(y, x.weights())?;
        let (shift, scale) =
            if self.fit_intercept { (mean, spread) } else { (0.0, spread.hypot(mean)) };
        let scale = if scale > 0.0 { scale } else { 1.0 };
        let targets = &design.counted.iter().map(|&row| y[row] - shift).collect::<Vec<f64>>();
        let loss = Loss {
            one_sided: false,
            squared: self.loss == TubeLoss::SquaredEpsilonInsensitive,
            epsilon,
        };
        let mut plane =
            Problem { design, targets, loss, scale, tol, max_iter, seed, context }.solve()?;
        plane.weights[design.n_cols()] += shift;
        Ok(LinearSvmRegressorModel { planes: Planes::new(design, &[plane])? })
    }
}

/// A fitted [`LinearSvmRegressor`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinearSvmRegressorModel {
    planes: Planes,
}

impl LinearSvmRegressorModel {
    /// The weight of each column.
    pub fn coefficients(&self) -> Vec<f64> {
        self.planes.coefficients(0).collect()
    }

    /// The prediction for a row of zeros.
    pub fn intercept(&self) -> f64 {
        self.planes.scores.intercepts()[0]
    }
}

on_planes!(LinearSvmRegressorModel {
    fn shows_bad_values(&self) -> bool {
        true
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.planes.scores.write_plain(x, out);
    }
});

impl ValueModel for LinearSvmRegressorModel {}

impl Saved for LinearSvmRegressorModel {
    const KIND: &'static str = "linear-svm-regressor";

    fn validate(&self) -> Result<()> {
        self.planes.scores.validate(self.planes.n_features, 1)
    }
}
