//! The tests of the linear models, in one binary.

mod contract;
mod decomposition;
mod logistic;
mod ols;
mod penalised;
mod references;

use ml_core::rand::RngExt;
use ml_core::{FeatureMatrix, Features, seed};

/// Each value within `tolerance` of the expected one, as a share of that plus `floor`.
#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64], tolerance: f64, floor: f64) {
    assert_eq!(actual.len(), expected.len(), "the number of values");
    for (at, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance * (e.abs() + floor), "value {at} is {a:e}, not {e:e}");
    }
}

fn column(values: &[f64]) -> Features<'_> {
    Features::row_major(values, values.len(), 1).unwrap()
}

/// Multiples of 2⁻¹⁰ between -1 and 1, which `f32` holds exactly.
fn noise(len: usize, task: u64) -> Vec<f64> {
    let mut random = seed::stream(7, task);
    (0..len).map(|_| f64::from(random.random_range(-1024..=1024)) / 1024.0).collect()
}

/// Columns that lean on their neighbours, with a share `filled` of the cells not zero, and a target
/// that the first few drive.
fn problem(n_rows: usize, n_cols: usize, filled: f64) -> (FeatureMatrix, Vec<f64>) {
    let (cells, holes) = (noise(n_rows * n_cols + 1, 0), noise(n_rows * n_cols, 1));
    let cell = |(pair, hole): (&[f64], f64)| {
        f64::from(hole.abs() <= filled) * (pair[0] + pair[1] / 2.0 + 0.5)
    };
    let cells: Vec<f64> = cells.windows(2).zip(holes).map(cell).collect();
    let target = |(row, error): (&[f64], f64)| {
        row.iter().zip([3.0, -2.0, 1.0, 2.0]).map(|(x, b)| x * b).sum::<f64>() + error
    };
    let y = cells.chunks(n_cols).zip(noise(n_rows, 2)).map(target).collect();
    (FeatureMatrix::row_major(cells, n_rows, n_cols).unwrap(), y)
}

/// The same matrix by rows, by columns, sparse and in `f32`, each with the precision to expect.
fn layouts(x: &FeatureMatrix) -> [(FeatureMatrix, f64); 4] {
    let (n_rows, n_cols, cells) = (x.n_rows(), x.n_cols(), x.to_vec());
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in cells.chunks(n_cols) {
        columns.extend((0..n_cols).filter(|&col| row[col] != 0.0));
        values.extend(row.iter().filter(|&&value| value != 0.0).copied());
        offsets.push(values.len());
    }
    let single = cells.iter().map(|&value| value as f32).collect();
    let layouts = [
        (Ok(x.clone()), 1e-9),
        (FeatureMatrix::column_major(x.to_dmatrix().as_slice().to_vec(), n_rows, n_cols), 1e-9),
        (FeatureMatrix::sparse::<f64>(n_cols, offsets, columns, values), 1e-9),
        (FeatureMatrix::row_major::<f32>(single, n_rows, n_cols), 1e-4),
    ];
    let weights = x.view().weights().map(<[f64]>::to_vec);
    layouts.map(|(x, precision)| (x.unwrap().with_optional_weights(weights.clone()), precision))
}

/// The same matrix with weights of 0, 1 and 2 in turn.
fn weighted(x: FeatureMatrix) -> FeatureMatrix {
    let weights = (0..x.n_rows()).map(|row| (row % 3) as f64).collect();
    x.with_optional_weights(Some(weights))
}
