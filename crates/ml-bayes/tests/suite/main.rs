//! Naive Bayes against scikit-learn, worked examples and the contract.

mod behaviour;
mod contract;
mod reference;

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let close = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() <= tolerance);
    assert!(close, "{actual:?} is not {expected:?}");
}
