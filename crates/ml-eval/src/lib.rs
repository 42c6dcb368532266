#![doc = include_str!("../README.md")]

mod conformal;
pub mod hypothesis;
mod inspection;
mod matrices;
mod metrics;
mod parallel;
mod scoring;
mod validation;

pub use conformal::{Conformal, Coverage};
pub use inspection::{Dependence, Importance, Importances, PartialDependence, Permutation, Probe};
pub use matrices::{Predicts, Supervision};
pub use metrics::{
    Average, Bins, CalibrationBin, ClassLine, ClassReport, ConfusionMatrix, Costs, Curve,
    Threshold, adjusted_r2, adjusted_rand, average_precision, brier_score, calibration_curve,
    cap_curve, cheapest_threshold, log_loss, mae, mse, normalized_mutual_info,
    precision_recall_curve, purity, rmse, roc_auc, roc_auc_multiclass, roc_curve,
};
pub use ml_core::scores::{accuracy, r2};
pub use ml_core::{self, Error, Features, Result};
pub use scoring::{Metric, Predicted, Scores, Truth};
pub use validation::{
    Candidate, Changes, Choices, CrossValidation, Experiment, Folds, Found, LearningPoint, Search,
    Validated,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/metrics.md")]
struct MetricsPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/validation.md")]
struct ValidationPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/hypothesis-tests.md")]
struct HypothesisPage;
