//! Trees against the contract, brute force, scikit-learn and the inputs that break other libraries.

mod boosting;
mod brute_force;
mod contract;
mod edges;
mod explanations;
mod forests;
mod isolation;
mod reference;

use ml_core::rand::RngExt;
use ml_core::{Features, Saved, file};

fn column(values: &[f64]) -> Features<'_> {
    Features::row_major(values, values.len(), 1).unwrap()
}

/// The first tree of a model, as it is saved.
fn first_tree(model: &impl Saved) -> serde_json::Value {
    let file: serde_json::Value = serde_json::from_slice(&file::to_bytes(model).unwrap()).unwrap();
    file["model"]["sum"]["trees"][0].clone()
}

fn thresholds(model: &impl Saved) -> Vec<f64> {
    serde_json::from_value(first_tree(model)["threshold"].take()).unwrap()
}

/// Uniform rows, with a smooth value and a noisy class that depend on the first three columns.
fn waves(n_rows: usize, seed: u64) -> (Vec<[f64; 6]>, Vec<f64>, Vec<u8>) {
    let mut random = ml_core::seed::stream(seed, 0);
    let rows: Vec<[f64; 6]> = (0..n_rows).map(|_| random.random()).collect();
    let value = |row: &[f64; 6]| {
        (6.0 * row[0]).sin() + 2.0 * row[1] * row[2] + random.random::<f64>() / 5.0
    };
    let values: Vec<f64> = rows.iter().map(value).collect();
    let classes =
        values.iter().map(|&value| u8::from(value > 0.0) + u8::from(value > 1.0)).collect();
    (rows, values, classes)
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (at, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance, "item {at} is {a}, not {e}");
    }
}
