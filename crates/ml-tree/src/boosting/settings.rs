//! The settings of gradient boosting.

use ml_core::settings::{at_least, between, not_negative, positive, proper_share, share};
use ml_core::{Accepts, ClassWeight, Classes, Context, Estimator, Features, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::grower::Shape;
use super::rounds::{Plan, Stopping};
use super::target::Target;
use super::{BoostingClassifierModel, BoostingModel, BoostingRegressorModel};
use crate::MaxFeatures;
use crate::bins::MAX_BINS;
use crate::settings::MAX_TREES;

/// What a [`BoostingRegressor`] minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Predicts the mean.
    #[default]
    #[serde(alias = "squared")]
    SquaredError,
    /// Predicts the median.
    #[serde(alias = "absolute")]
    AbsoluteError,
    /// Squared for most rows and absolute for the farthest, so that outliers pull less.
    Huber,
    /// Predicts the quantile given by the `quantile` setting.
    Quantile,
    /// Predicts the mean of a count or a rate, which is never negative.
    Poisson,
}

macro_rules! boosting_settings {
    ($(#[$doc:meta])* $kind:ident $name:ident, $($own:tt)*) => {
        ml_core::settings! {
            $(#[$doc])*
            pub struct $name {
                $($own)*
                /// The rounds of boosting. Each adds one tree, or one a class if there are three or more.
                n_estimators: usize = 100,
                /// The share of each tree's step that is taken.
                learning_rate: f64 = 0.1,
                /// The most leaves in a tree.
                max_leaf_nodes: Option<usize> = Some(31),
                /// The most splits from the root to a leaf.
                max_depth: Option<usize> = None,
                /// The fewest rows in a leaf, counted by their share of the Hessian.
                min_samples_leaf: usize = 20,
                /// The least sum of Hessians in a leaf.
                min_child_weight: f64 = 1e-3,
                /// The L2 penalty on the values of leaves.
                l2_regularization: f64 = 0.0,
                /// The share of the rows that each tree learns from.
                subsample: f64 = 1.0,
                /// Whether, past 300,000 rows, splits are chosen on a sample that favours large gradients.
                sample_splits: bool = true,
                /// The columns tried at each split: `all`, `sqrt`, `log2`, a number or a share.
                max_features: MaxFeatures = MaxFeatures::All,
                /// The most bins of a column, from 2 to 255.
                max_bins: usize = MAX_BINS,
                /// For each column, 1 if the prediction may only rise with it, -1 only fall, 0 either.
                monotonic_cst: Vec<i8> = Vec::new(),
                /// Whether to hold rows out, stop when their loss stops falling, and keep the best round.
                early_stopping: bool = false,
                /// The share of the rows that early stopping holds out.
                validation_fraction: f64 = 0.1,
                /// How many rounds early stopping waits for a better one.
                n_iter_no_change: usize = 10,
                /// The share by which the held-out loss must fall for a round to be better.
                tol: f64 = 1e-7,
                /// The seed of every random choice.
                seed: u64 = 0,
            }
        }

        impl $name {
            ml_core::fit_methods!($kind);

            fn check_shared(&self) -> Result<()> {
                between("n_estimators", self.n_estimators, 1, MAX_TREES)?;
                positive("learning_rate", self.learning_rate)?;
                at_least("max_leaf_nodes", self.max_leaf_nodes.unwrap_or(2), 2)?;
                at_least("max_depth", self.max_depth.unwrap_or(1), 1)?;
                at_least("min_samples_leaf", self.min_samples_leaf, 1)?;
                not_negative("min_child_weight", self.min_child_weight)?;
                not_negative("l2_regularization", self.l2_regularization)?;
                share("subsample", self.subsample)?;
                between("max_bins", self.max_bins, 2, MAX_BINS)?;
                self.monotonic_cst.iter().try_for_each(|&way| between("monotonic_cst", way, -1, 1))?;
                proper_share("validation_fraction", self.validation_fraction)?;
                at_least("n_iter_no_change", self.n_iter_no_change, 1)?;
                between("tol", self.tol, 0.0, 0.5)?;
                self.max_features.check()
            }

            fn plan(&self, x: Features<'_>) -> Result<Plan> {
                let shape = Shape {
                    learning_rate: self.learning_rate,
                    max_leaf_nodes: self.max_leaf_nodes.unwrap_or(usize::MAX),
                    max_depth: self.max_depth.unwrap_or(usize::MAX),
                    min_samples_leaf: self.min_samples_leaf,
                    min_child_weight: self.min_child_weight,
                    l2: self.l2_regularization,
                    mean_weight: 1.0,
                    subsample: self.subsample,
                    sample_splits: self.sample_splits,
                    max_features: self.max_features.of(x.n_cols())?,
                    monotonic: constraints(&self.monotonic_cst, x)?,
                    unit: 1.0,
                };
                let Self { validation_fraction, n_iter_no_change, tol, max_bins, seed, .. } = *self;
                let stopping = self.early_stopping.then_some(Stopping { validation_fraction, n_iter_no_change, tol });
                Ok(Plan { n_rounds: self.n_estimators, max_bins, shape, stopping, seed })
            }
        }
    };
}

boosting_settings! {
    /// Gradient-boosted trees that predict a class, by log loss.
    classifier BoostingClassifier,
    /// How much each class counts: `none`, `balanced` or a factor for each label.
    class_weight: ClassWeight = ClassWeight::None,
}

boosting_settings! {
    /// Gradient-boosted trees that predict a number.
    regressor BoostingRegressor,
    /// `squared_error`, `absolute_error`, `huber`, `quantile` or `poisson`.
    loss: Loss = Loss::SquaredError,
    /// The quantile to predict (0.5 if unset), or the share of rows that `huber` squares (0.9).
    quantile: Option<f64> = None,
}

/// The direction of each column, or nothing if none has one.
fn constraints(directions: &[i8], x: Features<'_>) -> Result<Vec<i8>> {
    let (given, n_cols) = (directions.len(), x.n_cols());
    ensure!(
        given == 0 || given == n_cols,
        Setting,
        "monotonic_cst needs {n_cols} entries, one a column, got {given}"
    );
    if directions.iter().all(|&direction| direction == 0) {
        return Ok(Vec::new());
    }
    if let Some(col) = x.categorical().iter().find(|&&col| directions[col] != 0) {
        bail!(Setting, "monotonic_cst constrains column {col}, whose categories have no order");
    }
    Ok(directions.to_vec())
}

impl Estimator for BoostingClassifier {
    type Target = Classes;
    type Model = BoostingClassifierModel;

    fn accepts(&self) -> Accepts {
        Accepts::ALL
    }

    fn check_settings(&self) -> Result<()> {
        self.check_shared()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let (plan, n_classes) = (self.plan(x)?, y.n_classes());
        let is_free = plan.shape.monotonic.is_empty();
        ensure!(
            is_free || n_classes <= 2,
            Setting,
            "monotonic_cst needs two classes, got {n_classes}"
        );
        let weights = self.class_weight.apply(y, x.weights())?;
        let x = x.with_optional_weights(weights.as_deref());
        plan.fit(x, Target::Classes(y), context).map(BoostingModel::new)
    }
}

impl Estimator for BoostingRegressor {
    type Target = [f64];
    type Model = BoostingRegressorModel;

    fn accepts(&self) -> Accepts {
        Accepts::ALL
    }

    fn check_settings(&self) -> Result<()> {
        if let Some(quantile) = self.quantile {
            let is_used = matches!(self.loss, Loss::Quantile | Loss::Huber);
            ensure!(is_used, Setting, "quantile needs loss=quantile or loss=huber");
            proper_share("quantile", quantile)?;
        }
        self.check_shared()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        self.plan(x)?
            .fit(x, Target::Values(y, self.loss, self.quantile), context)
            .map(BoostingModel::new)
    }
}
