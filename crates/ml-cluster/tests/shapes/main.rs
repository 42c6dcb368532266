//! The hierarchies and the density methods.

mod contract;
mod hard_cases;
mod naive;
mod reference;

use ml_core::rand::RngExt;
use ml_core::{DMatrix, seed};

/// Rows around four centres; on a coarse grid if `tied`, so that many distances are equal.
fn rows(seed: u64, n_rows: usize, n_cols: usize, tied: bool) -> DMatrix<f64> {
    let mut random = seed::stream(seed, 0);
    let centres = DMatrix::from_fn(4, n_cols, |_, _| random.random_range(-6.0..6.0));
    DMatrix::from_fn(n_rows, n_cols, |row, col| {
        let noise: f64 = random.random_range(-1.0..1.0) + random.random_range(-1.0..1.0);
        let value: f64 = centres[(row % 4, col)] + noise;
        if tied { value.round() } else { value }
    })
}

/// Labels renumbered by first row, with noise left as it is.
fn canonical(labels: &[i32]) -> Vec<i32> {
    let mut seen = vec![-1];
    let number = |label: &i32| {
        if !seen.contains(label) {
            seen.push(*label);
        }
        seen.iter().position(|known| known == label).unwrap() as i32 - 1
    };
    labels.iter().map(number).collect()
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}
