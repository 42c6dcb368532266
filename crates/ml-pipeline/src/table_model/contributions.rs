//! Why a tree model gave each row its prediction.

use ml_core::{ClassModel, Features, Predictor, Result, bail};
use ml_data::Table;
use ml_tree::Explanations;

use super::{Learned, TableModel};
use crate::{AnyClassifierModel as Classifier, AnyRegressorModel as Regressor};

/// The values worked out at a time, since every feature and class is explained and few are kept.
const BATCH_VALUES: usize = 1 << 22;

/// What each column adds to each row's prediction: exact Shapley values.
///
/// A row's base and values sum to the predicted number, or to the predicted class's probability.
/// For boosting they sum to the raw score: log odds, a class's score, or a Poisson mean's logarithm.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contributions {
    /// The name of each column.
    pub columns: Vec<String>,
    /// For each row, the mean over the training rows of what is explained.
    pub base: Vec<f64>,
    /// One value a column, row after row.
    pub values: Vec<f64>,
}

impl TableModel {
    /// Explains each row's prediction, if the model is a tree, a forest or boosting.
    pub fn contributions(&self, table: &Table) -> Result<Contributions> {
        let (x, features) = (self.prepare(table)?, self.features());
        let columns: Vec<String> = self.columns.fields().iter().map(|f| f.name.clone()).collect();
        let (mut base, mut values) = (Vec::new(), vec![0.0; x.n_rows() * columns.len()]);
        let step = (BATCH_VALUES / (features.len() * self.labels().len().max(1))).clamp(2, 4096);
        for (batch, values) in values.chunks_mut(step * columns.len()).enumerate() {
            let x = x.view().rows(batch * step..x.n_rows().min((batch + 1) * step));
            let explained = self.explain(x)?;
            let classes = match (&self.learned, self.cut()) {
                (Learned::Classifier { model, .. }, None) => model.inner().classes(x)?,
                (Learned::Classifier { model, .. }, Some(cut)) => {
                    model.inner().outputs(x)?.chunks_exact(2).map(cut).collect()
                }
                _ => vec![0; x.n_rows()],
            };
            // One log odds serves two classes: the first class's is its negative.
            let is_shared = explained.base_values().len() < self.labels().len();
            for (row, (values, class)) in values.chunks_mut(columns.len()).zip(classes).enumerate()
            {
                let output = if is_shared { 0 } else { class as usize };
                let sign = if is_shared && class == 0 { -1.0 } else { 1.0 };
                base.push(sign * explained.base_values()[output]);
                for (feature, value) in features.iter().zip(explained.contributions(row, output)) {
                    values[feature.column] += sign * value;
                }
            }
        }
        Ok(Contributions { columns, base, values })
    }

    fn explain(&self, x: Features<'_>) -> Result<Explanations> {
        match &self.learned {
            Learned::Classifier { model, .. } => match model.inner() {
                Classifier::Tree(tree) => return tree.explain(x),
                Classifier::Forest(forest) | Classifier::ExtraTrees(forest) => {
                    return forest.explain(x);
                }
                Classifier::Boosting(booster) => return booster.explain(x),
                _ => {}
            },
            Learned::Regressor { model, .. } if model.target_units().is_none() => {
                match model.inner() {
                    Regressor::Tree(tree) => return tree.explain(x),
                    Regressor::Forest(forest) | Regressor::ExtraTrees(forest) => {
                        return forest.explain(x);
                    }
                    Regressor::Boosting(booster) => return booster.explain(x),
                    _ => {}
                }
            }
            _ => {}
        }
        bail!(
            Unsupported,
            "only tree, forest, extra-trees and boosting models can be explained, not {}",
            self.name()
        )
    }
}
