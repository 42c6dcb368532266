//! A model's scores on a table.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use ml_core::math::rounded;
use ml_core::{Features, Result, bail};
use ml_data::{Levels, Table};
use ml_eval::{Average, ConfusionMatrix};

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
        let weight = self.weight.as_ref().filter(|name| table.column(name).is_ok());
        let weights = weight.map(|name| targets::weights(table, name)).transpose()?;
        let weights = weights.as_deref();
        match (&self.learned, predictions) {
            (Learned::Classifier { target, labels, .. }, Predictions::Classes(predicted)) => {
                let (classes, truth) = true_classes(table, target, labels)?;
                ClassScores::new(&classes, &truth, predicted, weights).map(Evaluation::Classes)
            }
            (Learned::Regressor { target, .. }, Predictions::Values(predicted)) => {
                let truth = targets::values(table, target)?;
                Ok(Evaluation::Values(ValueScores {
                    r2: ml_eval::r2(&truth, predicted, weights)?,
                    rmse: ml_eval::rmse(&truth, predicted, weights)?,
                    mae: ml_eval::mae(&truth, predicted, weights)?,
                }))
            }
            _ => bail!(
                Unsupported,
                "only a classifier's or a regressor's own predictions can be scored"
            ),
        }
    }
}

/// The model's classes followed by the table's others, and the class of each row.
fn true_classes(table: &Table, target: &str, labels: &Levels) -> Result<(Vec<Class>, Vec<u32>)> {
    let categories = targets::complete(table, target)?.to_categories();
    let mut names: Vec<&String> = labels.names().iter().collect();
    let class_of = |(level, count)| {
        labels.code(String::as_str(level)).unwrap_or_else(|| {
            names.extend((count > 0).then_some(level));
            names.len() as u32 - 1
        })
    };
    let class_of: Vec<u32> =
        categories.levels().iter().zip(categories.counts()).map(class_of).collect();
    let classes = (0..).zip(names).map(|(code, name)| Class(code, name.as_str().into())).collect();
    Ok((classes, categories.codes().iter().map(|&code| class_of[code as usize]).collect()))
}

impl ClassScores {
    fn new(
        classes: &[Class],
        truth: &[u32],
        predicted: &ClassPredictions<'_>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let name = |&code: &u32| classes.get(code as usize).cloned();
        let named = |codes: &[u32]| codes.iter().filter_map(name).collect::<Vec<_>>();
        let confusion = ConfusionMatrix::with_labels(
            &named(truth),
            &named(&predicted.classes),
            classes,
            weights,
        )?;
        let codes: Vec<u32> = (0..predicted.labels.len() as u32).collect();
        let scores = Features::row_major(&predicted.scores, truth.len(), codes.len())?;
        let log_loss =
            predicted.are_probabilities.then(|| ml_eval::log_loss(truth, scores, &codes, weights));
        let average = if classes.len() == 2 { Average::Binary(1) } else { Average::Macro };
        let totals = || confusion.counts().iter().map(|row| row.iter().sum::<f64>());
        Ok(Self {
            accuracy: confusion.accuracy(),
            baseline: totals().fold(0.0, f64::max) / totals().sum::<f64>(),
            log_loss: log_loss.transpose()?,
            roc_auc: ml_eval::roc_auc_multiclass(truth, scores, &codes, average, weights)?,
            confusion,
        })
    }

    fn write_classes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let matrix = &self.confusion;
        let describe = |(class, counts): (&Class, &Vec<f64>)| {
            let this = || Average::Binary(class.clone());
            let scores = [matrix.precision(this()), matrix.recall(this()), matrix.f1(this())];
            (class.to_string().replace(char::is_control, " "), scores, counts.iter().sum::<f64>())
        };
        let mut rows: Vec<_> = matrix.labels().iter().zip(matrix.counts()).map(describe).collect();
        let hidden = rows.len().saturating_sub(MAX_SHOWN);
        if hidden > 0 {
            rows.sort_by(|a, b| a.1[2].unwrap_or(2.0).total_cmp(&b.1[2].unwrap_or(2.0)));
            rows.truncate(MAX_SHOWN);
        }
        let width = rows.iter().map(|row| row.0.chars().count()).fold(5, usize::max);
        write!(f, "{:width$}  precision  recall     F1     rows", "class")?;
        for (name, scores, n_rows) in rows {
            let [precision, recall, f1] =
                scores.map(|score| score.map_or("-".into(), |score| format!("{score:.3}")));
            write!(
                f,
                "\n{name:width$}  {precision:>9}  {recall:>6}  {f1:>5}  {:>7}",
                rounded(n_rows, 4)
            )?;
        }
        match hidden {
            0 => write!(f, "\n\n{matrix}"),
            _ => write!(f, "\nand {hidden} classes with a higher F1"),
        }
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
