//! Bagging and pasting (Breiman), with random subspaces (Ho).
//!
//! A sample is a set of whole-number weights on the caller's rows wherever the member takes weights,
//! so that nothing is copied and a tree ranks its columns once for all the members.

mod model;
mod plan;

use ml_core::{
    Accepts, ClassModel, Classes, Context, Estimator, Features, Result, ValueModel, ensure,
};
pub use model::{BaggingClassifierModel, BaggingRegressorModel};
pub use plan::Amount;
use plan::Plan;

use crate::settings::{check_copies, ensemble_settings};

macro_rules! bagging {
    ($(#[$doc:meta])* $name:ident, $task:ident, $target:ty, $bound:ident, $model:ident) => {
        ensemble_settings! {
            $(#[$doc])*
            pub struct $name<E> {
                with {
                    /// What each member is.
                    estimator: E,
                }
                /// The number of members.
                n_estimators: usize = 10,
                /// The rows drawn for each member: a number, or a share such as 0.5.
                max_samples: Amount = Amount::Share(1.0),
                /// The columns drawn for each member: a number, or a share such as 0.5.
                max_features: Amount = Amount::Share(1.0),
                /// Whether rows are drawn with replacement; without, the method is called pasting.
                bootstrap: bool = true,
                /// Whether columns are drawn with replacement. One drawn twice is used once.
                bootstrap_features: bool = false,
                /// Whether to predict each training row with the members that did not draw it.
                oob_score: bool = false,
                /// The seed of every random choice, the members' included.
                seed: u64 = 0,
            }
        }

        impl<E: Estimator<Target = $target, Model: $bound> + Clone> $name<E> {
            /// An ensemble of `estimator`.
            pub fn new(estimator: E) -> Self {
                Self::with(estimator)
            }

            ml_core::fit_methods!($task);
        }

        impl<E: Estimator<Target = $target, Model: $bound> + Clone> Estimator for $name<E> {
            type Target = $target;
            type Model = $model<E::Model>;

            fn accepts(&self) -> Accepts {
                let accepts = self.estimator.accepts();
                Accepts { weights: accepts.weights || self.bootstrap, ..accepts }
            }

            fn check_settings(&self) -> Result<()> {
                check_copies(&self.estimator, self.n_estimators)?;
                self.max_samples.check("max_samples")?;
                self.max_features.check("max_features")?;
                ensure!(
                    self.bootstrap || !self.oob_score || self.max_samples != Amount::Share(1.0),
                    Setting,
                    "oob_score needs rows that are left out; set bootstrap, or lower max_samples"
                );
                Ok(())
            }

            fn reseed(&mut self, seed: u64) {
                self.seed = seed;
            }

            fn learn(&self, x: Features<'_>, y: &$target, context: &Context) -> Result<Self::Model> {
                let plan = Plan {
                    n_members: self.n_estimators,
                    n_rows: self.max_samples.of(x.counted_rows().len(), "max_samples", "rows")?,
                    n_cols: self.max_features.of(x.n_cols(), "max_features", "columns")?,
                    replace_rows: self.bootstrap,
                    replace_cols: self.bootstrap_features,
                    keep_bags: self.oob_score,
                    seed: self.seed,
                };
                let (committee, bags) = plan.fit(&self.estimator, x, y, context)?;
                $model::new(committee, bags.as_deref(), x, y)
            }
        }
    };
}

bagging! {
    /// Copies of a classifier, each fitted to a sample of the rows and columns. Their probabilities
    /// are averaged; if they give none, their votes are.
    BaggingClassifier, classifier, Classes, ClassModel, BaggingClassifierModel
}

bagging! {
    /// The mean of copies of a regressor, each fitted to a sample of the rows and columns.
    BaggingRegressor, regressor, [f64], ValueModel, BaggingRegressorModel
}
