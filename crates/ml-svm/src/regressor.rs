//! Epsilon-insensitive support vector regression.

use ml_core::{
    Accepts, Context, Estimator, Features, Moments, Result, Saved, ValueModel, ensure, settings,
};
use serde::{Deserialize, Serialize};

use crate::expansion::on_expansion;
use crate::training::{Common, Training, accepts, kernel_settings};
use crate::{Expansion, Gamma, Kernel};

kernel_settings! {
    /// Kernel regression that ignores errors within `epsilon`.
    SvmRegressor, regressor, {
        /// The cost of an error beyond `epsilon`; higher fits the training rows more closely.
        c: f64 = 1.0,
        /// Errors up to this size cost nothing.
        epsilon: f64 = 0.1,
    }
}

impl Estimator for SvmRegressor {
    type Target = [f64];
    type Model = SvmRegressorModel;

    fn accepts(&self) -> Accepts {
        accepts(&self.kernel)
    }

    fn check_settings(&self) -> Result<()> {
        settings::positive("c", self.c)?;
        settings::not_negative("epsilon", self.epsilon)?;
        self.common().check()
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        let (mean, spread) = centre_and_spread(y, x.weights())?;
        // The tolerance is in the target's units, and must not exceed a small target's whole range.
        let common = Common { tol: self.tol * spread.min(1.0), ..self.common() };
        let training = Training::new(common, x, true)?;
        let variable =
            |row| (y[row] - mean, [-1.0, 1.0].map(|side| side * self.c * x.weight(row)), 0.0);
        let mut solution = training.solve_all(self.epsilon, &variable, context)?;
        solution.0.intercept += mean;
        Ok(SvmRegressorModel { expansion: training.expansion(vec![solution])? })
    }
}

/// The mean and standard deviation of a target.
pub(crate) fn centre_and_spread(y: &[f64], weights: Option<&[f64]>) -> Result<(f64, f64)> {
    let moments = Moments::of(y, weights);
    ensure!(
        moments.squares.is_finite(),
        Numerical,
        "the variance of the target overflows; rescale it"
    );
    Ok((moments.mean, moments.variance().sqrt()))
}

/// A fitted [`SvmRegressor`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SvmRegressorModel {
    expansion: Expansion,
}

on_expansion!(SvmRegressorModel {
    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.expansion.write_decisions(x, out);
    }
});

impl ValueModel for SvmRegressorModel {}

impl Saved for SvmRegressorModel {
    const KIND: &'static str = "svm-regressor";

    fn validate(&self) -> Result<()> {
        self.expansion.validate(1)
    }
}
