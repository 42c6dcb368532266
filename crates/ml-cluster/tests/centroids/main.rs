//! K-means and the cluster scores.

mod edges;
mod lloyd;
mod quality;
mod reference;

use ml_core::rand::RngExt;
use ml_core::{FeatureMatrix, seed};

/// Rows around `k` centres in a cube of side `side`, with noise of about unit variance. Row `i`
/// belongs to centre `i % k`.
fn blobs(n_rows: usize, n_cols: usize, k: usize, side: f64, seed: u64) -> Vec<f64> {
    let mut random = seed::stream(seed, 0);
    let centres: Vec<f64> = (0..k * n_cols).map(|_| random.random::<f64>() * side).collect();
    let mut noise = || (0..3).map(|_| random.random_range(-1.0..1.0)).sum::<f64>();
    (0..n_rows * n_cols).map(|at| centres[at % centres.len()] + noise()).collect()
}

fn dense<T: ml_core::Real>(values: &[T], n_cols: usize) -> FeatureMatrix {
    FeatureMatrix::row_major(values.to_vec(), values.len() / n_cols, n_cols).unwrap()
}

fn sparse(values: &[f64], n_cols: usize) -> FeatureMatrix {
    let stored = || values.iter().enumerate().filter(|(_, value)| **value != 0.0);
    let places: Vec<usize> = stored().map(|(at, _)| at).collect();
    let offsets =
        (0..=values.len() / n_cols).map(|row| places.partition_point(|&at| at < row * n_cols));
    let (columns, values) = stored().map(|(at, &value)| (at % n_cols, value)).unzip();
    FeatureMatrix::sparse::<f64>(n_cols, offsets.collect(), columns, values).unwrap()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance * expected.abs(), "{actual}, not {expected}");
}
