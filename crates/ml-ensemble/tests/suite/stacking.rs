//! Stacking learns from rows that its members have not seen.

use ml_core::Result;
use ml_ensemble::*;

use crate::own::{NearestClass, NearestValue};
use crate::{assert_error, counting, tree};

#[test]
fn no_member_predicts_its_own_training_rows() -> Result<()> {
    let y: Vec<f64> = (0..40).map(f64::from).collect();
    let model = StackingRegressor::new([NearestValue], NearestValue).fit(&counting(40), &y)?;
    let seen = &model.final_estimator().keys;
    assert!(seen.iter().zip(&y).all(|(seen, y)| seen != y && (seen - y).abs() < 4.0), "{seen:?}");
    assert_eq!(model.estimators().next().unwrap().keys, y, "the member is refitted to all rows");
    Ok(())
}

#[test]
fn a_class_of_one_row_leaves_a_fold_with_one_class() -> Result<()> {
    let stack = StackingClassifier::new([NearestClass], tree(1));
    let model = stack.fit(&counting(6), &[0, 0, 0, 0, 0, 1])?;
    assert_eq!(model.predict(&[[0.0]])?, [0]);
    Ok(())
}

#[test]
fn bad_settings_are_named() {
    let fit = |settings: StackingClassifier<_, _>| settings.fit(&counting(2), &[0, 1]);
    assert_error(fit(StackingClassifier::new([tree(1)], tree(1))), "cv: 5 folds need at least 5");
    assert_error(fit(StackingClassifier::new([tree(1)], tree(1)).cv(1)), "cv must be at least 2");
    assert_error(fit(StackingClassifier::new([tree(1)], tree(0))), "final_estimator: max_depth");
}
