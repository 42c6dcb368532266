//! A model's scores on a table.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use ml_core::math::rounded;
use ml_core::{Classes, Result, bail};
use ml_data::{Levels, Table};
use ml_eval::{ConfusionMatrix, Metric, Predicted, Truth};

use crate::design::targets;
use crate::{ClassPredictions, Learned, Predictions, TableModel};

/// With more classes than this, only the hardest are printed, and no matrix.
const MAX_SHOWN: usize = 12;

/// How well a model predicts a table's target. It prints as a short report.
#[derive(Clone, Debug, PartialEq)]
pub enum Evaluation {
    /// The scores of a classifier.
    Classes(ClassScores),
    /// The scores of a regressor.
    Values(ValueScores),
}

/// The scores of a classifier. `None` means undefined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassScores {
    /// The share of predictions that are right.
    pub accuracy: f64,
    /// The accuracy of always predicting these rows' commonest class.
    pub baseline: f64,
    /// The log loss, if the model gives probabilities.
    pub log_loss: Option<f64>,
    /// The ROC AUC; with more than two classes, the mean of each against the rest.
    pub roc_auc: Option<f64>,
    /// The model's classes, and then any that it never saw.
    pub confusion: ConfusionMatrix<Class>,
}

/// A label that sorts in its model's order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class(u32, Arc<str>);

/// The scores of a regressor. `None` means undefined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueScores {
    /// The share of the target's variance that is explained.
    pub r2: Option<f64>,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
}

impl Evaluation {
    /// The accuracy or the R².
    pub fn score(&self) -> Option<f64> {
        match self {
            Self::Classes(scores) => Some(scores.accuracy),
            Self::Values(scores) => scores.r2,
        }
    }
}

impl TableModel {
    /// Scores the model on a table that has its target, under the weight column if it has that too.
    /// A label that the model never saw counts as a mistake.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        self.evaluate_predictions(table, &self.predict(table)?)
    }

    /// As [`evaluate`](Self::evaluate), with the table's predictions already made.
    pub fn evaluate_predictions(
        &self,
        table: &Table,
        predictions: &Predictions<'_>,
    ) -> Result<Evaluation> {
        let (truth, predicted) = (self.truth(table)?, predictions.clone().into_predicted()?);
        let score = |metric: Metric| metric.score(&truth, &predicted);
        let Some(classes) = truth.classes() else {
            let [rmse, mae] =
                [score(Metric::Rmse)?, score(Metric::Mae)?].map(Option::unwrap_or_default);
            return Ok(Evaluation::Values(ValueScores { r2: score(Metric::R2)?, rmse, mae }));
        };
        let roc_auc = score(Metric::RocAuc)?;
        let log_loss = if predicted.are_probabilities { score(Metric::LogLoss)? } else { None };
        let confusion = confusion(classes, &predicted.classes, truth.weights())?;
        let totals = classes.totals(truth.weights());
        let baseline = totals.iter().copied().fold(0.0, f64::max) / totals.iter().sum::<f64>();
        let accuracy = confusion.accuracy();
        Ok(Evaluation::Classes(ClassScores { accuracy, baseline, log_loss, roc_auc, confusion }))
    }

    /// The table's target, with its weights if it has them. The model's classes come first, in
    /// their order, and then any that it never saw.
    pub fn truth(&self, table: &Table) -> Result<Truth> {
        let truth: Truth = match &self.learned {
            Learned::Classifier { target, labels, .. } => {
                true_classes(table, target, labels)?.into()
            }
            Learned::Regressor { target, .. } => targets::values(table, target)?.into(),
            _ => bail!(Unsupported, "only a classifier or a regressor can be scored"),
        };
        truth.for_rows(table.n_rows(), self.weights(table)?.as_deref())
    }

    /// The weights, if the model was fitted with some and the table has their column.
    pub(crate) fn weights(&self, table: &Table) -> Result<Option<Vec<f64>>> {
        let weight = self.weight.as_ref().filter(|name| table.column(name).is_ok());
        weight.map(|name| targets::weights(table, name)).transpose()
    }
}

impl Predictions<'_> {
    /// A classifier's or a regressor's predictions, as [`Metric::score`] takes them.
    pub fn into_predicted(self) -> Result<Predicted> {
        match self {
            Self::Classes(ClassPredictions { classes, scores, are_probabilities, .. }) => {
                Ok(Predicted::labels(classes, scores, are_probabilities))
            }
            Self::Values(values) => Ok(Predicted::numbers(values)),
            _ => bail!(Unsupported, "only a classifier or a regressor can be scored"),
        }
    }
}

fn true_classes(table: &Table, target: &str, labels: &Levels) -> Result<Classes> {
    let categories = targets::complete(table, target)?.to_categories();
    let mut names = labels.names().to_vec();
    let class_of = |(level, count): (&String, usize)| {
        labels.code(level).unwrap_or_else(|| {
            names.extend((count > 0).then(|| level.clone()));
            names.len() as u32 - 1
        })
    };
    let class_of: Vec<u32> =
        categories.levels().iter().zip(categories.counts()).map(class_of).collect();
    Classes::new(categories.codes().iter().map(|&code| class_of[code as usize]).collect(), names)
}

fn confusion(
    truth: &Classes,
    predicted: &[u32],
    weights: Option<&[f64]>,
) -> Result<ConfusionMatrix<Class>> {
    let classes: Vec<Class> =
        (0..).zip(truth.names()).map(|(code, name)| Class(code, name.as_str().into())).collect();
    let name = |&code: &u32| classes.get(code as usize).cloned();
    let named = |codes: &[u32]| codes.iter().filter_map(name).collect::<Vec<_>>();
    ConfusionMatrix::with_labels(&named(truth.codes()), &named(predicted), &classes, weights)
}

impl ClassScores {
    fn write_classes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut report = self.confusion.report();
        let hidden = report.classes.len().saturating_sub(MAX_SHOWN);
        if hidden == 0 {
            return write!(f, "{report}\n\n{}", self.confusion);
        }
        report.classes.sort_by(|a, b| a.f1.unwrap_or(2.0).total_cmp(&b.f1.unwrap_or(2.0)));
        report.classes.truncate(MAX_SHOWN);
        write!(f, "{report}\nand {hidden} classes with a higher F1")
    }
}

impl Display for Class {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.1.fmt(f)
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let share =
            |score: Option<f64>| score.map_or("undefined".into(), |score| format!("{score:.4}"));
        match self {
            Self::Classes(scores) => {
                let ClassScores { accuracy, baseline, .. } = scores;
                writeln!(f, "accuracy  {accuracy:.4}  (the commonest class alone: {baseline:.4})")?;
                writeln!(f, "balanced  {:.4}", scores.confusion.balanced_accuracy())?;
                writeln!(f, "MCC       {}", share(scores.confusion.mcc()))?;
                writeln!(f, "ROC AUC   {}", share(scores.roc_auc))?;
                if let Some(loss) = scores.log_loss {
                    writeln!(f, "log loss  {loss:.4}")?;
                }
                writeln!(f)?;
                scores.write_classes(f)
            }
            Self::Values(ValueScores { r2, rmse, mae }) => {
                write!(
                    f,
                    "R²    {}\nRMSE  {}\nMAE   {}",
                    share(*r2),
                    rounded(*rmse, 5),
                    rounded(*mae, 5)
                )
            }
        }
    }
}
