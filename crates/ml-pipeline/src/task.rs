//! What a model is for, and how a target column and a model's name decide it.

use std::fmt;

use ml_core::{Result, bail, ensure};
use ml_data::Column;
use ml_data::spelling::quoted;
use serde::{Deserialize, Serialize};

use crate::{
    AnyClassifier, AnyClusterer, AnyDetector, AnyRegressor, AnyTransformer, Family, ModelInfo,
};

/// Whole numbers with at most this many distinct values can be classes.
const FEW_VALUES: usize = 20;

/// What a model is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Predicting a category.
    Classification,
    /// Predicting a number.
    Regression,
    /// Making new features, without a target.
    Transformation,
    /// Scoring how strange rows are, without a target.
    Outliers,
    /// Finding groups of similar rows, without a target.
    Clustering,
}

impl Task {
    /// Every task.
    pub const ALL: [Self; 5] = [
        Self::Classification,
        Self::Regression,
        Self::Transformation,
        Self::Outliers,
        Self::Clustering,
    ];

    /// The models for this task.
    pub fn models(self) -> &'static [ModelInfo] {
        match self {
            Self::Classification => AnyClassifier::MODELS,
            Self::Regression => AnyRegressor::MODELS,
            Self::Transformation => AnyTransformer::MODELS,
            Self::Outliers => AnyDetector::MODELS,
            Self::Clustering => AnyClusterer::MODELS,
        }
    }

    /// The task of a model that predicts a target, or `None` if it can classify and regress.
    pub fn of_model(name: &str) -> Result<Option<Self>> {
        let all = || AnyClassifier::MODELS.iter().chain(AnyRegressor::MODELS);
        let mut tasks = all().filter(|model| model.name == name).map(|model| model.task);
        let Some(task) = tasks.next() else {
            ensure!(
                name != "seq2seq",
                Setting,
                "seq2seq has its own command: ml seq2seq DATA --target COL"
            );
            let mut known: Vec<&str> = all().map(|model| model.name).collect();
            known.sort_unstable();
            known.dedup();
            bail!(
                Setting,
                "there is no model {}; the models are {}",
                quoted(name),
                known.join(", ")
            );
        };
        Ok(tasks.next().is_none().then_some(task))
    }

    /// Classification for text, and for whole numbers with at most 20 distinct values, of which
    /// those that repeat fill at least half the rows. Otherwise regression.
    pub fn of_target(target: &Column) -> Self {
        let Some(values) = target.as_numbers() else { return Self::Classification };
        let mut counts: Vec<(f64, usize)> = Vec::new();
        for &value in values.iter().filter(|value| !value.is_nan()) {
            match counts.iter().position(|&(seen, _)| seen == value) {
                Some(place) => counts[place].1 += 1,
                None if value.fract() == 0.0 && counts.len() < FEW_VALUES => {
                    counts.push((value, 1))
                }
                None => return Self::Regression,
            }
        }
        let n_rows: usize = counts.iter().map(|(_, count)| count).sum();
        let n_alone = counts.iter().filter(|(_, count)| *count == 1).count();
        if 2 * n_alone <= n_rows { Self::Classification } else { Self::Regression }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
            Self::Transformation => "transformation",
            Self::Outliers => "outliers",
            Self::Clustering => "clustering",
        })
    }
}
