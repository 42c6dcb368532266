//! The settings that are worth tuning, for the entries that share them.

use ml_core::Moments;
use ml_data::Table;
use ml_eval::Choices::{self, Log, Uniform, Whole};

use crate::{Pipeline, TextInput};

/// Settings, each with the values that usually hold the best.
pub(crate) type Tuned = Vec<(&'static str, Choices)>;

macro_rules! list {
    ($($value:tt),*) => {
        ml_eval::Choices::List(vec![$(serde_json::json!($value)),*])
    };
}

pub(super) use list;

impl Pipeline {
    /// The settings that matter most to this model, each with the values that usually hold the
    /// best. Voting and stacking have none of their own.
    pub fn usual_choices(&self, table: &Table) -> Vec<(&'static str, Choices)> {
        let target = self.target().and_then(|name| table.numbers(name).ok());
        let spread = target.map(|values| Moments::of(&values, None).variance().sqrt());
        let spread = spread.filter(|spread| spread.is_normal()).unwrap_or(1.0);
        let entry = self.task().models().iter().find(|model| model.name == self.name());
        let mut choices = entry.map(|model| (model.tune)(spread)).unwrap_or_default();
        if !self.text.columns.is_empty() && self.text.input != TextInput::Tokens {
            choices.push(("text.ngram_range", list![[1, 1], [1, 2]]));
        }
        choices
    }
}

/// This penalty is in the target's units, and past its `spread` no coefficient is left.
pub(super) fn l1_penalty(spread: f64) -> (&'static str, Choices) {
    ("alpha", Log(spread * 1e-4, spread))
}

pub(super) fn linear_svm(_: f64) -> Tuned {
    vec![("c", Log(1e-3, 1e2))]
}

pub(super) fn svm(_: f64) -> Tuned {
    vec![("c", Log(0.1, 100.0)), ("gamma", list!["scale", 0.003, 0.01, 0.03, 0.1, 0.3, 1.0])]
}

pub(super) fn knn(_: f64) -> Tuned {
    vec![
        ("n_neighbors", list![1, 3, 5, 8, 12, 20, 30, 50]),
        ("weights", list!["uniform", "distance"]),
        ("p", list![1, 2]),
    ]
}

pub(super) fn tree(_: f64) -> Tuned {
    vec![
        ("max_depth", list![2, 3, 4, 6, 8, 12, null]),
        ("min_samples_leaf", list![1, 2, 5, 10, 20, 50]),
    ]
}

pub(super) fn forest(_: f64) -> Tuned {
    vec![
        ("max_features", list!["sqrt", 0.3, 0.5, 0.7, "all"]),
        ("min_samples_leaf", list![1, 2, 3, 5, 10, 20]),
    ]
}

pub(super) fn boosting(_: f64) -> Tuned {
    vec![
        ("learning_rate", Log(0.03, 0.2)),
        ("n_estimators", list![100, 200, 400]),
        ("max_leaf_nodes", list![4, 8, 15, 31, 63]),
        ("min_samples_leaf", list![5, 10, 20, 50]),
        ("l2_regularization", list![0, 1, 10]),
        ("max_features", list![0.3, 0.6, "all"]),
    ]
}

pub(super) fn adaboost(_: f64) -> Tuned {
    vec![("n_estimators", list![50, 100, 200, 400]), ("learning_rate", Log(0.05, 1.5))]
}

pub(super) fn bagging(_: f64) -> Tuned {
    vec![
        ("n_estimators", Whole(30, 100)),
        ("max_samples", Uniform(0.3, 0.99)),
        ("max_features", Uniform(0.4, 0.99)),
    ]
}

pub(super) fn mlp(_: f64) -> Tuned {
    vec![
        ("hidden_layer_sizes", list![[32], [100], [64, 64], [128, 64]]),
        ("learning_rate", Log(5e-4, 2e-2)),
        ("dropout", list![0.0, 0.1, 0.3]),
    ]
}
