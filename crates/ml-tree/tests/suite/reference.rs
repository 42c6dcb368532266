//! The same trees as scikit-learn grows.

use ml_core::{Features, Predictor};
use ml_tree::{Task, TreeClassifier, TreeModel, TreeRegressor};
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[f64; 3]>,
    x_test: Vec<[f64; 3]>,
    values: Vec<f64>,
    classes: Vec<u8>,
    weights: Vec<f64>,
    classifiers: Vec<Case<TreeClassifier>>,
    regressors: Vec<Case<TreeRegressor>>,
}

#[derive(Deserialize)]
struct Case<S> {
    settings: S,
    n_leaves: usize,
    depth: usize,
    importances: Vec<f64>,
    outputs: Vec<f64>,
}

impl<S: std::fmt::Debug> Case<S> {
    fn check<T: Task>(&self, tree: &TreeModel<T>, x_test: &[[f64; 3]]) {
        assert_eq!(
            (tree.n_leaves(), tree.depth()),
            (self.n_leaves, self.depth),
            "{:?}",
            self.settings
        );
        assert_close(tree.feature_importances(), &self.importances, 1e-10);
        assert_close(&tree.outputs(x_test.into()).unwrap(), &self.outputs, 1e-10);
    }
}

#[test]
fn trees_match_scikit_learn() {
    let data: Fixture = serde_json::from_str(include_str!("../fixtures/trees.json")).unwrap();
    let x = Features::from(&data.x).with_weights(&data.weights);
    for case in &data.classifiers {
        case.check(&case.settings.fit(x, &data.classes).unwrap(), &data.x_test);
    }
    for case in &data.regressors {
        case.check(&case.settings.fit(x, &data.values).unwrap(), &data.x_test);
    }
}
