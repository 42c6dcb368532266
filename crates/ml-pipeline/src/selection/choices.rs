//! The settings that are worth tuning in each model.

use ml_core::Moments;
use ml_data::Table;
use ml_eval::Choices::{self, List, Log, Uniform, Whole};
use serde_json::json;

use crate::Pipeline;

macro_rules! list {
    ($($value:tt),*) => {
        List(vec![$(json!($value)),*])
    };
}

impl Pipeline {
    /// The settings that matter most to this model, each with the values that usually hold the
    /// best. Voting and stacking have none of their own.
    pub fn usual_choices(&self, table: &Table) -> Vec<(&'static str, Choices)> {
        // The lasso's penalty is in the target's units, and past its spread nothing is left.
        let lasso = || {
            let target = self.target().and_then(|name| table.numbers(name).ok());
            let spread = target.map(|values| Moments::of(&values, None).variance().sqrt());
            let spread = spread.filter(|spread| spread.is_normal()).unwrap_or(1.0);
            ("alpha", Log(spread * 1e-4, spread))
        };
        let features = ("max_features", list!["sqrt", 0.3, 0.5, 0.7, "all"]);
        let mut choices = match self.name() {
            "ols" => vec![("degree", list![2, 3])],
            "ridge" => vec![("alpha", Log(1e-3, 1e4))],
            "lasso" => vec![lasso()],
            "elastic-net" => vec![lasso(), ("l1_ratio", list![0.1, 0.5, 0.9, 0.99, 1.0])],
            "logistic" => vec![("c", Log(1e-3, 1e3))],
            "linear-svm" => vec![("c", Log(1e-3, 1e2))],
            "svm" => vec![
                ("c", Log(0.1, 100.0)),
                ("gamma", list!["scale", 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]),
            ],
            "knn" => vec![
                ("n_neighbors", list![1, 3, 5, 8, 12, 20, 30, 50]),
                ("weights", list!["uniform", "distance"]),
                ("p", list![1, 2]),
            ],
            "naive-bayes" => vec![("alpha", Log(0.01, 10.0)), ("var_smoothing", Log(1e-9, 1.0))],
            "tree" => vec![
                ("max_depth", list![2, 3, 4, 6, 8, 12, null]),
                ("min_samples_leaf", list![1, 2, 5, 10, 20, 50]),
            ],
            "forest" | "extra-trees" => {
                vec![features, ("min_samples_leaf", list![1, 2, 3, 5, 10, 20])]
            }
            "boosting" => vec![
                ("learning_rate", Log(0.03, 0.2)),
                ("n_estimators", list![100, 200, 400]),
                ("max_leaf_nodes", list![4, 8, 15, 31, 63]),
                ("min_samples_leaf", list![5, 10, 20, 50]),
                ("l2_regularization", list![0, 1, 10]),
                ("max_features", list![0.3, 0.6, "all"]),
            ],
            "adaboost" => {
                vec![("n_estimators", list![50, 100, 200, 400]), ("learning_rate", Log(0.05, 1.5))]
            }
            "bagging" => vec![
                ("n_estimators", Whole(30, 100)),
                ("max_samples", Uniform(0.3, 0.99)),
                ("max_features", Uniform(0.4, 0.99)),
            ],
            "perceptron" => {
                vec![("average", list![true, false]), ("n_iter_no_change", list![2, 5, 20])]
            }
            "mlp" => vec![
                ("hidden_layer_sizes", list![[32], [100], [64, 64], [128, 64]]),
                ("learning_rate", Log(5e-4, 2e-2)),
                ("dropout", list![0.0, 0.1, 0.3]),
            ],
            "text-cnn" => vec![("learning_rate", Log(5e-4, 5e-3)), ("dropout", list![0.2, 0.5])],
            _ => Vec::new(),
        };
        if !self.text.columns.is_empty() && self.name() != "text-cnn" {
            choices.push(("text.ngram_range", list![[1, 1], [1, 2]]));
        }
        choices
    }
}
