//! The tests of `ml-eval`.

mod conformal;
mod curves;
mod hypothesis;
mod inspection;
mod metric_edges;
mod metric_references;
mod partitions;
mod validation;

use ml_core::rand::RngExt;

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-9;
    let agree = actual.len() == expected.len() && actual.iter().zip(expected).all(close);
    assert!(agree, "{actual:?} is not {expected:?}");
}

/// Uniform columns, and the target `3 x0 + x1` with noise that grows with the third column.
fn simulated(n_rows: usize, seed: u64) -> (Vec<[f64; 3]>, Vec<f64>) {
    let mut random = ml_core::seed::stream(seed, 0);
    let mut draw = || random.random_range(-1.0..1.0);
    let x: Vec<[f64; 3]> = (0..n_rows).map(|_| [draw(), draw(), draw()]).collect();
    let y = x.iter().map(|row| 3.0 * row[0] + row[1] + draw() * (1.0 + row[2])).collect();
    (x, y)
}
