//! Least squares with a penalty on the coefficients: ridge, the lasso and the elastic net.
//!
//! The objectives are scikit-learn's, so `alpha` means the same. The intercept is never penalised.

mod descent;
mod gram_descent;
mod model;
mod ridge;
mod sparse_descent;
mod strength;

pub(crate) use descent::{Descent, FEW, Goal};
use ml_core::{Accepts, Context, Estimator, Features, Result, Target, settings};
pub use model::{AlphaScore, PenalisedRegressorModel};
use strength::Problem;

use crate::passes::train_unscanned;

/// Declares an estimator with the settings that all three share, after its own.
macro_rules! penalised {
    ($(#[$doc:meta])* $name:ident { $($own:tt)* } l1_ratio: $l1_ratio:expr, n_alphas: $n_alphas:literal) => {
        settings! {
            $(#[$doc])*
            pub struct $name {
                /// The strength of the penalty.
                alpha: f64 = 1.0,
                $($own)*
                /// Whether to fit a constant term.
                fit_intercept: bool = true,
                /// Choose `alpha` from `alphas` by cross-validation with this many folds.
                cv: Option<usize> = None,
                /// The strengths of a path or of cross-validation. If empty, they span the data's range.
                alphas: Vec<f64> = Vec::new(),
                /// How many strengths to try when `alphas` is empty.
                n_alphas: usize = $n_alphas,
                /// An iterative solver stops within this share of the best objective.
                tol: f64 = 1e-4,
                /// The most iterations for each strength.
                max_iter: usize = 1000,
                /// Shuffles the rows into folds.
                seed: u64 = 0,
            }
        }

        impl $name {
            ml_core::fit_methods!(regressor);

            /// A model for each of `alphas`, strongest first. Each starts from the work of the last.
            pub fn path<'a>(
                &self,
                x: impl Into<Features<'a>>,
                y: &[f64],
            ) -> Result<Vec<ml_core::Fitted<PenalisedRegressorModel>>> {
                let x = x.into();
                self.check_settings()?;
                y.check(x.n_rows())?;
                x.check_for_training(self.accepts())?;
                self.problem().path(x, y)
            }

            fn problem(&self) -> Problem<'_> {
                let Self { alpha, fit_intercept, cv, n_alphas, tol, max_iter, seed, .. } = *self;
                let (alphas, l1_ratio) = (&self.alphas[..], ($l1_ratio)(self));
                Problem { alpha, l1_ratio, fit_intercept, cv, alphas, n_alphas, tol, max_iter, seed }
            }
        }

        impl Estimator for $name {
            type Target = [f64];
            type Model = PenalisedRegressorModel;

            fn accepts(&self) -> Accepts {
                crate::ACCEPTS
            }

            fn check_settings(&self) -> Result<()> {
                self.problem().check()
            }

            fn reseed(&mut self, seed: u64) {
                self.seed = seed;
            }

            fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
                self.problem().fit(x, y, context)
            }

            fn train(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
                train_unscanned(self, x, y, context)
            }
        }
    };
}

penalised! {
    /// Ridge regression, which minimises `Σ residual² + alpha Σ coefficient²`.
    RidgeRegressor {} l1_ratio: |_| None, n_alphas: 40
}

penalised! {
    /// The lasso, which minimises `mean(residual²) / 2 + alpha Σ |coefficient|` and so sets weak
    /// coefficients to exactly zero.
    LassoRegressor {} l1_ratio: |_| Some(1.0), n_alphas: 100
}

penalised! {
    /// The elastic net, which minimises `mean(residual²) / 2` plus `alpha` times
    /// `l1_ratio Σ |coefficient| + (1 - l1_ratio) Σ coefficient² / 2`.
    ElasticNetRegressor {
        /// The lasso's share of the penalty.
        l1_ratio: f64 = 0.5,
    } l1_ratio: |net: &Self| Some(net.l1_ratio), n_alphas: 100
}
