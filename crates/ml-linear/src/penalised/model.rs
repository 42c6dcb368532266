//! The fitted model that ridge, the lasso and the elastic net share.

use ml_core::{Accepts, Features, Model, Predictor, Result, Saved, ValueModel, ensure};
use serde::{Deserialize, Serialize};

use crate::passes::LinearMap;

/// How one strength did in cross-validation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AlphaScore {
    /// The strength.
    pub alpha: f64,
    /// The mean squared error on the rows that were held out.
    pub mse: f64,
}

/// A fitted ridge, lasso or elastic net.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PenalisedRegressorModel {
    pub(super) map: LinearMap<'static>,
    pub(super) alpha: f64,
    pub(super) converged: bool,
    pub(super) validation: Vec<AlphaScore>,
}

impl PenalisedRegressorModel {
    /// The coefficient of each column.
    pub fn coefficients(&self) -> &[f64] {
        &self.map.weights
    }

    /// The constant term; 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.map.offsets[0]
    }

    /// The strength of the penalty, as given or as cross-validation chose it.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// The strengths that cross-validation tried, strongest first.
    pub fn validation(&self) -> &[AlphaScore] {
        &self.validation
    }
}

impl Model for PenalisedRegressorModel {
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

impl Predictor for PenalisedRegressorModel {
    fn block_rows(&self, x: Features<'_>) -> usize {
        self.map.block_rows(x)
    }

    fn shows_bad_values(&self) -> bool {
        true
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.map.write(x, out);
    }
}

impl ValueModel for PenalisedRegressorModel {}

impl Saved for PenalisedRegressorModel {
    const KIND: &'static str = "penalised-regressor";

    fn validate(&self) -> Result<()> {
        ensure!(self.map.offsets.len() == 1, ModelFile, "it must have one intercept");
        self.map.validate()
    }
}
