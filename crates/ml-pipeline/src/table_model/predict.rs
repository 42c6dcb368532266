//! Predictions for a table or for one record.

use std::fmt;

use ml_core::{
    ClassModel, FeatureMatrix, Features, OutlierModel, Precision, Predictor, Real, Result, ensure,
    math, scratch,
};
use ml_data::{Table, Value};

use super::{Learned, TableModel, with_learned};
use crate::{AnyClassifierModel, PreparedModel};

/// What a [`TableModel`] says of each row of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictions<'a> {
    /// A classifier's labels.
    Classes(ClassPredictions<'a>),
    /// A regressor's numbers.
    Values(Vec<f64>),
    /// A transformer's new features.
    Features {
        /// The name of each.
        names: Vec<String>,
        /// Their values, row after row.
        values: Vec<f64>,
    },
    /// A detector's scores.
    Outliers {
        /// One a row; higher is stranger.
        scores: Vec<f64>,
        /// Rows that score above this are outliers.
        threshold: f64,
    },
    /// The cluster of each row: a whole number from 0.
    Clusters(Vec<f64>),
    /// The text of each row, which only a [`SequenceModel`](crate::SequenceModel) gives.
    Texts(Vec<String>),
}

/// A classifier's predictions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassPredictions<'a> {
    /// The label of each class.
    pub labels: &'a [String],
    /// The class of each row.
    pub classes: Vec<u32>,
    /// One number a class, row after row; higher is likelier.
    pub scores: Vec<f64>,
    /// Whether the scores are probabilities.
    pub are_probabilities: bool,
}

/// What a [`TableModel`] says of one record.
#[derive(Clone, Debug, PartialEq)]
pub enum Prediction<'a> {
    /// A classifier's label.
    Label(&'a str),
    /// A regressor's number, a detector's score, or a cluster.
    Number(f64),
    /// A transformer's new features.
    Features(Vec<f64>),
}

impl<'a> Predictions<'a> {
    /// The label of each row, if these are a classifier's.
    pub fn labels(&self) -> Option<Vec<&'a str>> {
        let Self::Classes(ClassPredictions { labels, classes, .. }) = self else { return None };
        Some(classes.iter().map(|&class| labels[class as usize].as_str()).collect())
    }

    /// The probability of each class, row after row, if the model gives them.
    pub fn probabilities(&self) -> Option<&[f64]> {
        match self {
            Self::Classes(predictions) if predictions.are_probabilities => {
                Some(&predictions.scores)
            }
            _ => None,
        }
    }

    /// The numbers, row after row, unless these are labels or texts.
    pub fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Classes(_) | Self::Texts(_) => None,
            Self::Values(values) | Self::Clusters(values) | Self::Features { values, .. } => {
                Some(values)
            }
            Self::Outliers { scores, .. } => Some(scores),
        }
    }
}

impl<'a> Prediction<'a> {
    /// The label, if it is one.
    pub fn label(&self) -> Option<&'a str> {
        if let Self::Label(label) = *self { Some(label) } else { None }
    }

    /// The number, if it is one.
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }
}

impl fmt::Display for Prediction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => label.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Features(values) => fmt::Debug::fmt(values, f),
        }
    }
}

/// Rows before or after preprocessing.
#[derive(Clone, Copy)]
enum Rows<'a> {
    Raw(Features<'a>),
    Prepared(Features<'a>),
}

impl Rows<'_> {
    fn outputs<M: Predictor>(self, model: &PreparedModel<M>) -> Result<Vec<f64>> {
        match self {
            Self::Raw(x) => model.outputs(x),
            Self::Prepared(x) => {
                let mut outputs = model.inner().outputs(x)?;
                model.restore(&mut outputs);
                Ok(outputs)
            }
        }
    }

    /// The class is one of highest score, so only rows with a tie go through the model again.
    fn classes(
        self,
        model: &PreparedModel<AnyClassifierModel>,
        scores: &[f64],
    ) -> Result<Vec<u32>> {
        let (mut classes, mut tied) = (Vec::new(), Vec::new());
        for (row, scores) in scores.chunks_exact(model.n_outputs()).enumerate() {
            let best = math::argmax(scores);
            classes.push(best as u32);
            tied.extend(scores[best + 1..].contains(&scores[best]).then_some(row));
        }
        let settled = match self {
            Self::Raw(x) => model.classes(x.select_rows(&tied).view()),
            Self::Prepared(x) => model.inner().classes(x.select_rows(&tied).view()),
        };
        tied.into_iter().zip(settled?).for_each(|(row, class)| classes[row] = class);
        Ok(classes)
    }
}

impl TableModel {
    /// Predicts each row. Columns are matched by name, and others are ignored.
    pub fn predict(&self, table: &Table) -> Result<Predictions<'_>> {
        self.predict_rows(Rows::Raw(self.encode(table)?.view()))
    }

    /// The table as the model itself sees it, after preprocessing.
    pub fn prepare(&self, table: &Table) -> Result<FeatureMatrix> {
        let raw = self.encode(table)?;
        with_learned!(&self.learned, |model| model.steps()).applied(raw)
    }

    /// The input of the learned model.
    fn encode(&self, table: &Table) -> Result<FeatureMatrix> {
        let raw = self.columns.encode(table, self.precision)?;
        match &self.text {
            Some(text) => text.encode((&self.columns, table), raw),
            None => Ok(raw),
        }
    }

    /// Predicts rows from [`prepare`](Self::prepare).
    pub fn predict_prepared<'a>(&self, x: impl Into<Features<'a>>) -> Result<Predictions<'_>> {
        self.predict_rows(Rows::Prepared(x.into()))
    }

    fn predict_rows(&self, rows: Rows<'_>) -> Result<Predictions<'_>> {
        let outputs = with_learned!(&self.learned, |model| rows.outputs(model))?;
        Ok(match &self.learned {
            Learned::Classifier { labels, model, .. } => Predictions::Classes(ClassPredictions {
                labels: labels.names(),
                classes: match self.cut() {
                    Some(cut) => outputs.chunks_exact(2).map(cut).collect(),
                    None => rows.classes(model, &outputs)?,
                },
                scores: outputs,
                are_probabilities: model.has_probabilities(),
            }),
            Learned::Regressor { .. } => Predictions::Values(outputs),
            Learned::Transformer { model } => {
                let numbered =
                    || (1..=model.n_outputs()).map(|n| format!("component_{n}")).collect();
                let names = model.inner().output_names(&self.features()).unwrap_or_else(numbered);
                Predictions::Features { names, values: outputs }
            }
            Learned::Detector { model } => {
                Predictions::Outliers { scores: outputs, threshold: model.threshold() }
            }
            Learned::Clusterer { .. } => Predictions::Clusters(outputs),
        })
    }

    /// Predicts one record, which names each of the model's columns. [`Value::Missing`] or `None`
    /// marks a missing value. Once warm, a record of numbers and known categories allocates nothing.
    pub fn predict_record(&self, record: &[(&str, Value<'_>)]) -> Result<Prediction<'_>> {
        let (mut class, mut number, mut pair) = ([0], [0.0], [0.0; 2]);
        self.with_record(record, &mut |x| match &self.learned {
            Learned::Classifier { labels, model, .. } => {
                match self.cut() {
                    Some(cut) => model.outputs_into(x, &mut pair).map(|()| class[0] = cut(&pair)),
                    None => model.classes_into(x, &mut class),
                }?;
                Ok(Prediction::Label(&labels.names()[class[0] as usize]))
            }
            Learned::Regressor { model, .. } => {
                model.outputs_into(x, &mut number).map(|()| Prediction::Number(number[0]))
            }
            Learned::Detector { model } => {
                model.outputs_into(x, &mut number).map(|()| Prediction::Number(number[0]))
            }
            Learned::Clusterer { model } => {
                model.outputs_into(x, &mut number).map(|()| Prediction::Number(number[0]))
            }
            Learned::Transformer { model } => model.outputs(x).map(Prediction::Features),
        })
    }

    /// The probability of each of the [`labels`](Self::labels) for one record.
    pub fn predict_proba_record(&self, record: &[(&str, Value<'_>)]) -> Result<Vec<f64>> {
        ensure!(
            self.has_probabilities(),
            Unsupported,
            "this {} model gives no probabilities",
            self.name()
        );
        self.with_record(record, &mut |x| with_learned!(&self.learned, |model| model.outputs(x)))
    }

    /// Whether it is a classifier that gives probabilities.
    pub fn has_probabilities(&self) -> bool {
        matches!(&self.learned, Learned::Classifier { model, .. } if model.has_probabilities())
    }

    fn with_record<R>(
        &self,
        record: &[(&str, Value<'_>)],
        read: &mut dyn FnMut(Features<'_>) -> Result<R>,
    ) -> Result<R> {
        let mut read = |row: Features<'_>| match &self.text {
            Some(text) => read(text.encode_record((&self.columns, record), row)?.view()),
            None => read(row),
        };
        match self.precision {
            Precision::F32 => read(Features::one_row(&self.encoded::<f32>(record)?)),
            Precision::F64 => read(Features::one_row(&self.encoded::<f64>(record)?)),
        }
    }

    fn encoded<T: Real>(&self, record: &[(&str, Value<'_>)]) -> Result<scratch::Scratch<T>> {
        let mut row = scratch::zeros(self.columns.matrix_fields().len());
        self.columns.encode_record(record, &mut row)?;
        Ok(row)
    }
}
