#![doc = include_str!("../README.md")]

pub mod hypothesis;
mod metrics;

pub use metrics::{
    Average, ConfusionMatrix, adjusted_r2, adjusted_rand, average_precision, log_loss, mae, mse,
    normalized_mutual_info, purity, rmse, roc_auc, roc_auc_multiclass,
};
pub use ml_core::scores::{accuracy, r2};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/metrics.md")]
struct MetricsPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/hypothesis-tests.md")]
struct HypothesisPage;
