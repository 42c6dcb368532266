//! The tests of `ml-ensemble`.

mod adaboost;
mod bagging;
mod contract;
mod own;
mod reference;
mod stacking;
mod voting;

use ml_tree::{TreeClassifier, TreeRegressor};

fn tree(depth: usize) -> TreeClassifier {
    TreeClassifier::new().max_depth(depth)
}

fn value_tree(depth: usize) -> TreeRegressor {
    TreeRegressor::new().max_depth(depth)
}

/// One column that counts the rows.
fn counting(n_rows: usize) -> Vec<[f64; 1]> {
    (0..n_rows).map(|row| [row as f64]).collect()
}

fn assert_error<T>(result: ml_core::Result<T>, expected: &str) {
    let message = result.err().expect(expected).to_string();
    assert!(message.contains(expected), "{message}");
}
