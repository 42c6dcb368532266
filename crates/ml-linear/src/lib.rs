#![doc = include_str!("../README.md")]

mod decomposition;
mod logistic;
mod ols;
mod passes;
mod penalised;
mod report;

pub use decomposition::{DecompositionModel, Pca, Svd, TruncatedSvd};
pub use logistic::{
    LogisticClassifier, LogisticClassifierModel, OddsRatio, Penalty, Separation, WaldTests,
};
pub use ml_core::{self, ClassWeight, Classifier, Error, Features, Fitted, Result};
pub use ols::{
    Assumption, Coefficient, Diagnostics, Eliminated, Influence, Interval, OlsRegressor,
    OlsRegressorModel, Statistic, Summary, Vif,
};
pub use penalised::{
    AlphaScore, ElasticNetRegressor, LassoRegressor, PenalisedRegressorModel, RidgeRegressor,
};
pub use report::Names;

/// What the estimators of this crate take, unless they say otherwise.
const ACCEPTS: ml_core::Accepts =
    ml_core::Accepts { sparse: true, weights: true, ..ml_core::Accepts::PLAIN };

#[cfg(doctest)]
#[doc = include_str!("../../../docs/linear.md")]
#[doc = include_str!("../../../docs/decomposition.md")]
struct Manual;
