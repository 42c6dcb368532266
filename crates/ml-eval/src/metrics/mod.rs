//! Metrics, by what they judge: labels, a ranking, probabilities, numbers or clusters.

mod calibration;
mod class_report;
mod confusion;
mod costs;
mod curves;
mod partition;
mod probability;
mod ranking;
mod regression;

pub use calibration::{Bins, CalibrationBin, brier_score, calibration_curve};
pub use class_report::{ClassLine, ClassReport};
pub use confusion::ConfusionMatrix;
pub use costs::{Costs, Threshold, cheapest_threshold};
pub use curves::{Curve, cap_curve, precision_recall_curve, roc_curve};
use ml_core::scores::weighted_mean;
pub use partition::{adjusted_rand, normalized_mutual_info, purity};
pub use probability::{log_loss, roc_auc_multiclass};
pub use ranking::{average_precision, roc_auc};
pub use regression::{adjusted_r2, mae, mse, rmse};

/// How a metric of one class against the rest becomes one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Average<L> {
    /// The metric of this class alone.
    Binary(L),
    /// The mean over the classes.
    Macro,
    /// The mean over the classes, each weighted by its true rows.
    Weighted,
    /// The metric of all the classes' decisions pooled.
    Micro,
}

/// The mean of `(value, weight)` pairs. It is undefined if any value with weight is.
pub(crate) fn mean_of_classes(classes: impl Iterator<Item = (Option<f64>, f64)>) -> Option<f64> {
    let (values, weights): (Vec<_>, Vec<f64>) = classes.filter(|class| class.1 > 0.0).unzip();
    let values: Vec<f64> = values.into_iter().collect::<Option<_>>()?;
    (!values.is_empty()).then(|| weighted_mean(values.len(), Some(&weights), |at| values[at]))
}
