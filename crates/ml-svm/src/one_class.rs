//! The one-class machine (Schölkopf et al.), which draws a boundary around most of the rows.

use ml_core::{Accepts, Context, Estimator, Features, OutlierModel, Result, Saved, settings};
use serde::{Deserialize, Serialize};

use crate::expansion::on_expansion;
use crate::training::{Common, Training, accepts, kernel_settings};
use crate::{Expansion, Gamma, Kernel};

kernel_settings! {
    /// Scores rows by how far they lie outside a boundary around the training rows.
    OneClassSvm, unsupervised, {
        /// At most this share of the training rows is left outside, and at least this share are support vectors.
        nu: f64 = 0.5,
    }
}

impl Estimator for OneClassSvm {
    type Target = ();
    type Model = OneClassSvmModel;

    fn accepts(&self) -> Accepts {
        accepts(&self.kernel)
    }

    fn check_settings(&self) -> Result<()> {
        settings::share("nu", self.nu)?;
        self.common().check()
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<Self::Model> {
        let weights = || (0..x.n_rows()).map(|row| x.weight(row));
        let mut unspent = self.nu * weights().sum::<f64>();
        // Decision values grow with the sum of the coefficients, so a small sum needs a finer tolerance.
        let tol = self.tol * unspent.min(1.0);
        let spend = |weight: f64| {
            let share = weight.min(unspent);
            unspent -= share;
            share
        };
        let start: Vec<f64> = weights().map(spend).collect();
        let training = Training::new(Common { tol, ..self.common() }, x, false)?;
        let solution =
            training.solve_all(0.0, &|row| (0.0, [0.0, x.weight(row)], start[row]), context)?;
        Ok(OneClassSvmModel { threshold: tol, expansion: training.expansion(vec![solution])? })
    }
}

/// A fitted [`OneClassSvm`]. A row's score is minus its decision value: above zero, it is outside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneClassSvmModel {
    /// The solver's tolerance, so that rows on the boundary are not outliers.
    threshold: f64,
    expansion: Expansion,
}

on_expansion!(OneClassSvmModel {
    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.expansion.write_decisions(x, out);
        out.iter_mut().for_each(|score| *score = -*score);
    }
});

impl OutlierModel for OneClassSvmModel {
    fn threshold(&self) -> f64 {
        self.threshold
    }
}

impl Saved for OneClassSvmModel {
    const KIND: &'static str = "one-class-svm";

    fn validate(&self) -> Result<()> {
        self.expansion.validate(1)
    }
}
