//! Metrics chosen at run time.

use std::fmt;
use std::str::FromStr;

use ml_core::math::rounded;
use ml_core::{Classes, Error, Features, Result, ensure, error};

use super::{Predicted, Truth};
use crate::metrics::mean_of_classes;
use crate::{Average, ConfusionMatrix};

/// A metric to choose models by. Those of one class are about the [positive](Truth::positive) one
/// or, if there is none, are the mean over the classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The share of predictions that are right.
    Accuracy,
    /// The mean recall of the classes.
    BalancedAccuracy,
    /// The share of a class's predictions that are right.
    Precision,
    /// The share of a class's rows that are found.
    Recall,
    /// The harmonic mean of precision and recall.
    F1,
    /// Matthews' correlation coefficient.
    Mcc,
    /// The area under the ROC curve.
    RocAuc,
    /// The mean precision at each positive row.
    AveragePrecision,
    /// The mean of minus the logarithm of the true class's probability.
    LogLoss,
    /// The share of the variance that is explained.
    R2,
    /// The root of the mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
}

/// Each metric, in the order of the enum, with its name for programs and for people.
const NAMES: [(Metric, &str, &str); 12] = [
    (Metric::Accuracy, "accuracy", "accuracy"),
    (Metric::BalancedAccuracy, "balanced_accuracy", "balanced accuracy"),
    (Metric::Precision, "precision", "precision"),
    (Metric::Recall, "recall", "recall"),
    (Metric::F1, "f1", "F1"),
    (Metric::Mcc, "mcc", "MCC"),
    (Metric::RocAuc, "roc_auc", "ROC AUC"),
    (Metric::AveragePrecision, "average_precision", "average precision"),
    (Metric::LogLoss, "log_loss", "log loss"),
    (Metric::R2, "r2", "R²"),
    (Metric::Rmse, "rmse", "RMSE"),
    (Metric::Mae, "mae", "MAE"),
];

impl Metric {
    /// Every metric.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|entry| entry.0)
    }

    /// The metric that was `asked` for, if it suits the truth. The default is accuracy or R².
    pub fn for_truth(asked: Option<Self>, truth: &Truth) -> Result<Self> {
        let has_classes = truth.classes().is_some();
        let metric = asked.unwrap_or(if has_classes { Self::Accuracy } else { Self::R2 });
        ensure!(
            metric.judges_classes() == has_classes,
            Setting,
            "{} does not judge a {}; its metrics are {}",
            metric.name(),
            if has_classes { "classification" } else { "regression" },
            list(Self::all().filter(|other| other.judges_classes() == has_classes))
        );
        Ok(metric)
    }

    /// The name that [`parse`](str::parse) reads, as `roc_auc`.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Whether it is for classifiers, and not for regressors.
    pub fn judges_classes(self) -> bool {
        !matches!(self, Self::R2 | Self::Rmse | Self::Mae)
    }

    /// Whether it judges one class against the rest.
    pub fn is_of_one_class(self) -> bool {
        matches!(
            self,
            Self::Precision | Self::Recall | Self::F1 | Self::RocAuc | Self::AveragePrecision
        )
    }

    /// False for losses and errors.
    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::LogLoss | Self::Rmse | Self::Mae)
    }

    /// A score with its sign turned, if need be, so that higher is better.
    pub fn merit(self, score: f64) -> f64 {
        if self.higher_is_better() { score } else { 0.0 - score }
    }

    /// A score for people.
    pub fn show(self, score: Option<f64>) -> String {
        match score {
            None => "undefined".into(),
            Some(score) if matches!(self, Self::Rmse | Self::Mae) || score.abs() >= 1e3 => {
                rounded(score, 5)
            }
            Some(score) => format!("{score:.4}"),
        }
    }

    /// Scores predictions; `None` if the metric is undefined for them.
    pub fn score(self, truth: &Truth, predicted: &Predicted) -> Result<Option<f64>> {
        Self::for_truth(Some(self), truth)?;
        truth.check(predicted)?;
        if let Some(classes) = truth.classes() {
            return self.score_classes(classes, truth, predicted);
        }
        let (values, weights) = (truth.values().unwrap_or_default(), truth.weights());
        match self {
            Self::Rmse => crate::rmse(values, &predicted.outputs, weights).map(Some),
            Self::Mae => crate::mae(values, &predicted.outputs, weights).map(Some),
            _ => crate::r2(values, &predicted.outputs, weights),
        }
    }

    fn score_classes(self, y: &Classes, truth: &Truth, said: &Predicted) -> Result<Option<f64>> {
        let (codes, weights) = (y.codes(), truth.weights());
        let average = truth.positive().map_or(Average::Macro, Average::Binary);
        let confusion = || ConfusionMatrix::new(codes, &said.classes, weights);
        let matrix = Features::row_major(&said.outputs, codes.len(), said.width)?;
        let columns: Vec<u32> = (0..said.width as u32).collect();
        let precision_of = |class: u32| {
            crate::average_precision(codes, &said.column(class as usize), &class, weights)
        };
        Ok(match self {
            Self::BalancedAccuracy => Some(confusion()?.balanced_accuracy()),
            Self::Precision => confusion()?.precision(average),
            Self::Recall => confusion()?.recall(average),
            Self::F1 => confusion()?.f1(average),
            Self::Mcc => confusion()?.mcc(),
            Self::RocAuc => crate::roc_auc_multiclass(codes, matrix, &columns, average, weights)?,
            Self::AveragePrecision => match truth.positive() {
                Some(class) => precision_of(class)?,
                None => {
                    let all = (0..y.n_classes() as u32).map(precision_of);
                    let all = all.collect::<Result<Vec<_>>>()?;
                    mean_of_classes(all.into_iter().flatten().map(|score| (Some(score), 1.0)))
                }
            },
            Self::LogLoss => {
                let fine = said.are_probabilities;
                ensure!(fine, Unsupported, "this model gives no probabilities for the log loss");
                Some(crate::log_loss(codes, matrix, &columns, weights)?)
            }
            _ => Some(crate::accuracy(codes, &said.classes, weights)?),
        })
    }
}

fn list(metrics: impl Iterator<Item = Metric>) -> String {
    metrics.map(Metric::name).collect::<Vec<_>>().join(", ")
}

impl FromStr for Metric {
    type Err = Error;

    /// Reads a name in any letter case, with hyphens, spaces or underscores. `auc` is `roc_auc`.
    fn from_str(text: &str) -> Result<Self> {
        let bare = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "").replace('²', "2");
        let wanted = bare(if text.eq_ignore_ascii_case("auc") { "roc_auc" } else { text });
        Self::all().find(|metric| bare(metric.name()) == wanted).ok_or_else(|| {
            error!(Setting, "there is no metric {text:?}; the metrics are {}", list(Self::all()))
        })
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].2)
    }
}
