//! The machines against scikit-learn, their optimality conditions and the contract.

mod contract;
mod hard_cases;
mod optimality;
mod reference;

use ml_core::FeatureMatrix;

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let close = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() <= tolerance);
    assert!(close, "{actual:?} is not {expected:?}");
}

fn sparse(values: &[f64], n_cols: usize) -> FeatureMatrix {
    let offsets = (0..=values.len()).step_by(n_cols).collect();
    let columns = (0..n_cols).cycle().take(values.len()).collect();
    FeatureMatrix::sparse(n_cols, offsets, columns, values.to_vec()).unwrap()
}
