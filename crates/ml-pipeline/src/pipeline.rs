//! The settings of a fit to a table.

use ml_core::{Context, Estimator, Precision, Result};
use ml_data::Table;

use crate::text::settings::TextSettings;
use crate::{
    AnyClassifier, AnyClusterer, AnyDetector, AnyRegressor, AnyTransformer, Family, Scale,
    TableModel, Task,
};

/// A model, its target and the columns that it may use. Fitting a table gives a [`TableModel`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Pipeline {
    pub(crate) goal: Goal,
    pub(crate) weight: Option<String>,
    pub(crate) dropped: Vec<String>,
    pub(crate) kept: Vec<String>,
    pub(crate) text: TextSettings,
    pub(crate) scale: Scale,
    pub(crate) precision: Precision,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Goal {
    Classify { target: String, model: AnyClassifier },
    Regress { target: String, model: AnyRegressor },
    Transform { model: AnyTransformer },
    Detect { model: AnyDetector },
    Cluster { model: AnyClusterer },
}

/// Runs the same code on the model of any goal.
macro_rules! with_model {
    ($goal:expr, |$model:ident| $body:expr) => {
        match $goal {
            Goal::Classify { model: $model, .. } => $body,
            Goal::Regress { model: $model, .. } => $body,
            Goal::Transform { model: $model } => $body,
            Goal::Detect { model: $model } => $body,
            Goal::Cluster { model: $model } => $body,
        }
    };
}

pub(crate) use with_model;

impl Pipeline {
    /// Predicts the category in the column `target`.
    pub fn classify(target: impl Into<String>, model: impl Into<AnyClassifier>) -> Self {
        Self::new(Goal::Classify { target: target.into(), model: model.into() })
    }

    /// Predicts the number in the column `target`.
    pub fn regress(target: impl Into<String>, model: impl Into<AnyRegressor>) -> Self {
        Self::new(Goal::Regress { target: target.into(), model: model.into() })
    }

    /// Turns each row into new features.
    pub fn transform(model: impl Into<AnyTransformer>) -> Self {
        Self::new(Goal::Transform { model: model.into() })
    }

    /// Scores how strange each row is.
    pub fn detect(model: impl Into<AnyDetector>) -> Self {
        Self::new(Goal::Detect { model: model.into() })
    }

    /// Finds groups of similar rows; see [`clusters`](Self::clusters).
    pub fn cluster(model: impl Into<AnyClusterer>) -> Self {
        Self::new(Goal::Cluster { model: model.into() })
    }

    /// The model called `name`, with its default settings. Tasks without a target ignore `target`.
    pub fn named(name: &str, task: Task, target: &str) -> Result<Self> {
        let target = target.to_owned();
        let goal = match task {
            Task::Classification => {
                Family::named(name).map(|model| Goal::Classify { target, model })
            }
            Task::Regression => Family::named(name).map(|model| Goal::Regress { target, model }),
            Task::Transformation => Family::named(name).map(|model| Goal::Transform { model }),
            Task::Outliers => Family::named(name).map(|model| Goal::Detect { model }),
            Task::Clustering => Family::named(name).map(|model| Goal::Cluster { model }),
        };
        goal.map(Self::new)
    }

    fn new(goal: Goal) -> Self {
        let (dropped, kept) = (Vec::new(), Vec::new());
        let text = TextSettings::new(with_model!(&goal, |model| model.needs().text));
        Self {
            goal,
            weight: None,
            dropped,
            kept,
            text,
            scale: Scale::Auto,
            precision: Precision::F64,
        }
    }

    /// Changes one of the model's settings by name; see [`Family::set`]. A name such as
    /// `text.ngram_range` is a setting of the [`vectorizer`](Self::vectorizer).
    pub fn set(mut self, key: &str, value: &str) -> Result<Self> {
        match key.trim().to_lowercase().strip_prefix("text.") {
            Some(key) => self.text.set(key, value)?,
            None => with_model!(&mut self.goal, |model| model.set(key, value))?,
        }
        Ok(self)
    }

    /// Replaces the model's seed, if it has one.
    pub fn seed(mut self, seed: u64) -> Self {
        with_model!(&mut self.goal, |model| model.reseed(seed));
        self
    }

    /// Takes each row's weight from a column, which is then not a feature.
    pub fn weight(self, column: impl Into<String>) -> Self {
        Self { weight: Some(column.into()), ..self }
    }

    /// Leaves columns out.
    pub fn drop(mut self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.dropped.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Uses columns even if they look like identifiers.
    pub fn keep(mut self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.kept.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Overrides the scaling that the model would get.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// Sets the precision of the features; the default is `f64`.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Refuses settings that are out of range, before any data is at hand.
    pub fn check_settings(&self) -> Result<()> {
        with_model!(&self.goal, |model| {
            model.check_settings()?;
            self.text.check(model.name(), model.accepts())
        })
    }

    /// Refuses a clusterer that cannot assign new rows, and so gives no [`TableModel`].
    pub fn check_predicts(&self) -> Result<()> {
        match &self.goal {
            Goal::Cluster { model } => crate::clustering::check_assigns(model.name()),
            _ => Ok(()),
        }
    }

    /// The column to predict, if there is one.
    pub fn target(&self) -> Option<&str> {
        match &self.goal {
            Goal::Classify { target, .. } | Goal::Regress { target, .. } => Some(target),
            Goal::Transform { .. } | Goal::Detect { .. } | Goal::Cluster { .. } => None,
        }
    }

    /// Learns the columns' types, the preprocessing and the model, all from `table` alone.
    pub fn fit(&self, table: &Table) -> Result<TableModel> {
        self.fit_with(table, &Context::new())
    }

    /// As [`fit`](Self::fit), with progress and cancelling.
    pub fn fit_with(&self, table: &Table, context: &Context) -> Result<TableModel> {
        self.prepare(table)?.fit(context)
    }
}
