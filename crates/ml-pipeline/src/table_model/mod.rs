//! A fitted pipeline: columns, preprocessing and model, saved as one file.

mod contributions;
mod predict;

use std::path::Path;

pub use contributions::Contributions;
use ml_core::{Model, Precision, Predictor, Result, Saved, ensure, file};
use ml_data::{Feature, Levels, NamesOutputs, Reader, Schema};
use ml_eval::Conformal;
pub use predict::{ClassPredictions, Prediction, Predictions};
use serde::{Deserialize, Serialize};

use crate::{
    AnyClassifierModel, AnyClustererModel, AnyDetectorModel, AnyRegressorModel,
    AnyTransformerModel, Cutoff, Insights, Legend, PreparedModel, Steps, Task, TextFeatures,
};

/// A model of a table's columns, which it finds again by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableModel {
    pub(crate) columns: Schema,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<TextFeatures>,
    pub(crate) precision: Precision,
    pub(crate) weight: Option<String>,
    /// For people to read; predictions do not depend on it.
    pub(crate) settings: serde_json::Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cutoff: Option<Cutoff>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conformal: Option<Conformal>,
    pub(crate) learned: Learned,
}

/// The fitted model inside a [`TableModel`], by task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Learned {
    /// Predicts a category.
    Classifier {
        /// The column that it predicts.
        target: String,
        /// The label of each class.
        labels: Levels,
        /// The model.
        model: PreparedModel<AnyClassifierModel>,
    },
    /// Predicts a number.
    Regressor {
        /// The column that it predicts.
        target: String,
        /// The model.
        model: PreparedModel<AnyRegressorModel>,
    },
    /// Makes new features.
    Transformer {
        /// The model.
        model: PreparedModel<AnyTransformerModel>,
    },
    /// Scores how strange a row is.
    Detector {
        /// The model.
        model: PreparedModel<AnyDetectorModel>,
    },
    /// Assigns a row to a cluster.
    Clusterer {
        /// The model.
        model: PreparedModel<AnyClustererModel>,
    },
}

/// Runs the same code on the model of any task.
macro_rules! with_learned {
    ($learned:expr, |$model:ident| $body:expr) => {
        match $learned {
            Learned::Classifier { model: $model, .. } => $body,
            Learned::Regressor { model: $model, .. } => $body,
            Learned::Transformer { model: $model } => $body,
            Learned::Detector { model: $model } => $body,
            Learned::Clusterer { model: $model } => $body,
        }
    };
}

use with_learned;

impl TableModel {
    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }

    /// A reader that takes the model's columns from a file, with the types they had in training,
    /// and the target and the weights if they are there.
    pub fn reader(&self) -> Reader {
        Reader::new().schema(&self.columns).optional(self.target()).optional(&self.weight)
    }

    /// The columns that it needs.
    pub fn schema(&self) -> &Schema {
        &self.columns
    }

    /// The fitted model itself.
    pub fn learned(&self) -> &Learned {
        &self.learned
    }

    /// The model's name, as `forest`.
    pub fn name(&self) -> &'static str {
        with_learned!(&self.learned, |model| model.inner().name())
    }

    /// The settings that it was fitted with, as a JSON object.
    pub fn settings(&self) -> &serde_json::Value {
        &self.settings
    }

    /// What it is for.
    pub fn task(&self) -> Task {
        match self.learned {
            Learned::Classifier { .. } => Task::Classification,
            Learned::Regressor { .. } => Task::Regression,
            Learned::Transformer { .. } => Task::Transformation,
            Learned::Detector { .. } => Task::Outliers,
            Learned::Clusterer { .. } => Task::Clustering,
        }
    }

    /// The column that it predicts, if there is one.
    pub fn target(&self) -> Option<&str> {
        match &self.learned {
            Learned::Classifier { target, .. } | Learned::Regressor { target, .. } => Some(target),
            _ => None,
        }
    }

    /// A classifier's labels, in the order of its probabilities; otherwise none.
    pub fn labels(&self) -> &[String] {
        match &self.learned {
            Learned::Classifier { labels, .. } => labels.names(),
            _ => &[],
        }
    }

    /// False if the fit stopped at its iteration limit.
    pub fn converged(&self) -> bool {
        with_learned!(&self.learned, |model| model.converged())
    }

    /// The preprocessing of the numbers and categories.
    pub fn steps(&self) -> &Steps {
        let beside_text = self.text().and_then(TextFeatures::steps);
        beside_text.unwrap_or(with_learned!(&self.learned, |model| model.steps()))
    }

    /// What it learnt of its text columns, if it has any.
    pub fn text(&self) -> Option<&TextFeatures> {
        self.text.as_ref()
    }

    /// What each column stands for after preprocessing, as the model itself sees them.
    pub fn features(&self) -> Vec<Feature> {
        match &self.text {
            Some(text) => text.features(&self.columns),
            None => self.steps().output_features(&self.columns.features()),
        }
    }

    /// What the model can tell about itself, with a tree's rules in full.
    pub fn insights(&self) -> Insights {
        self.insights_to_depth(usize::MAX)
    }

    /// As [`insights`](Self::insights), with the first `rule_depth` levels of rules.
    pub fn insights_to_depth(&self, rule_depth: usize) -> Insights {
        let (columns, features, classes) = (self.columns.fields(), &self.features(), self.labels());
        with_learned!(&self.learned, |model| {
            let target_units = model.target_units();
            let legend = Legend { columns, features, classes, target_units, rule_depth };
            let mut insights = model.inner().insights(&legend);
            insights.words.extend(legend.words_of(&insights.coefficients));
            // Beside text, the other columns are prepared once for all the members.
            for member in
                insights.members.iter_mut().filter(|one| !one.is_final && self.text.is_some())
            {
                member.steps = self.steps().clone();
            }
            insights
        })
    }
}

impl Saved for TableModel {
    const KIND: &'static str = "pipeline";

    fn validate(&self) -> Result<()> {
        let (n_features, n_outputs) = with_learned!(&self.learned, |model| {
            model.validate()?;
            let is_twice = self.text.is_some() && !model.steps().is_empty();
            ensure!(!is_twice, ModelFile, "the terms of the text have preprocessing");
            (model.n_features(), model.n_outputs())
        });
        match &self.text {
            Some(text) => text.validate(&self.columns, n_features)?,
            None => {
                file::check_len("text columns", self.columns.text_fields().len(), 0)?;
                file::check_len("columns", self.columns.fields().len(), n_features)?;
            }
        }
        self.check_decision()?;
        ensure!(n_outputs > 0, ModelFile, "the model has no outputs");
        match self.task() {
            Task::Classification => file::check_len("labels", self.labels().len(), n_outputs),
            Task::Regression | Task::Outliers => file::check_len("a prediction", n_outputs, 1),
            Task::Transformation => Ok(()),
            Task::Clustering => crate::clustering::check_assigns(self.name()),
        }
    }
}
