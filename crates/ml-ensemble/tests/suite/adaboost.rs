//! AdaBoost at its edges.

use ml_core::rand::RngExt;
use ml_core::{Features, Predictor, Result, seed};
use ml_ensemble::*;

use crate::own::NearestClass;
use crate::{assert_error, counting, tree, value_tree};

#[test]
fn a_perfect_stump_ends_the_boosting() -> Result<()> {
    let model = AdaBoostClassifier::new(tree(1)).fit(&counting(4), &[0, 0, 1, 1])?;
    assert_eq!(model.stop_reason(), StopReason::PerfectFit);
    assert!(matches!(model.estimator_weights()[..], [weight] if weight.is_finite()));
    assert!(model.predict_proba(&[[3.0]])?[(0, 1)] > 0.999);
    Ok(())
}

#[test]
fn a_huge_learning_rate_overflows_nothing() -> Result<()> {
    let (x, settings) = (counting(5), AdaBoostClassifier::new(tree(1)).learning_rate(1000.0));
    let model = settings.fit(&x, &[0, 0, 1, 1, 0])?;
    assert_eq!(model.estimator_errors(), [0.2]);
    assert!((model.estimator_weights()[0] - 1000.0 * 4f64.ln()).abs() < 1e-9);
    assert_eq!(model.stop_reason(), StopReason::WeightsVanished);
    assert_eq!(model.predict_proba(&x)?.column(1).as_slice(), [0.0, 0.0, 1.0, 1.0, 1.0]);

    let settings = AdaBoostRegressor::new(value_tree(1)).learning_rate(1000.0);
    let y: Vec<f64> = (0..50).map(|row| f64::from(row).exp()).collect();
    assert!(settings.fit(&counting(50), &y)?.predict(&x)?.iter().all(|value| value.is_finite()));
    Ok(())
}

#[test]
fn a_member_at_chance_is_not_added() -> Result<()> {
    let settings = AdaBoostClassifier::new(tree(1));
    let model = settings.fit(&[[1.0]; 3], &["a", "a", "b"])?;
    assert_eq!(model.stop_reason(), StopReason::NoBetterThanChance);
    assert!((model.predict_proba(&[[1.0]])?[(0, 0)] - 2.0 / 3.0).abs() < 1e-12);
    assert_error(settings.fit(&[[1.0]; 2], &["a", "b"]), "no better than chance");
    Ok(())
}

#[test]
fn a_class_without_weight_changes_nothing() -> Result<()> {
    let (x, y, settings) = (counting(6), [0, 0, 1, 1, 0, 2], AdaBoostClassifier::new(tree(1)));
    let model = settings.fit(Features::from(&x).with_weights(&[1., 1., 1., 1., 1., 0.]), &y)?;
    let (with, without) = (model.predict_proba(&x)?, settings.fit(&x[..5], &y[..5])?);
    assert_eq!(with.column(2).sum(), 0.0);
    assert_eq!(with.columns(0, 2), without.predict_proba(&x)?);
    Ok(())
}

#[test]
fn a_member_without_weights_gets_rows_drawn_by_them() -> Result<()> {
    let (x, y) = (counting(60), Vec::from_iter((0..60).map(|row| row / 2 % 2)));
    let model = AdaBoostClassifier::new(NearestClass).fit(&x, &y)?;
    assert!(model.estimator_errors()[0] > 0.1);
    assert_eq!(model.score(&x, &y)?, 1.0);
    Ok(())
}

#[test]
fn the_prediction_is_the_weighted_median_found_by_sorting() -> Result<()> {
    let mut random = seed::stream(0, 0);
    let x: Vec<[f64; 2]> = (0..700).map(|_| random.random()).collect();
    let y: Vec<f64> = x.iter().map(|[a, b]| (6.0 * a).sin() + b).collect();
    let model = AdaBoostRegressor::new(value_tree(3)).fit(&x, &y)?;
    let weights = model.estimator_weights();
    assert_eq!(weights.len(), 50);
    let outputs: Vec<_> = model.estimators().map(|m| m.outputs((&x).into()).unwrap()).collect();
    for (row, predicted) in model.predict(&x)?.into_iter().enumerate() {
        let mut votes: Vec<_> = outputs.iter().map(|values| values[row]).zip(&weights).collect();
        votes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = weights.iter().sum::<f64>() / 2.0;
        let median = votes.into_iter().find(|vote| {
            left -= vote.1;
            left <= 0.0
        });
        assert_eq!(predicted, median.unwrap().0);
    }
    Ok(())
}

#[test]
fn bad_settings_are_named() {
    let fit = |settings: AdaBoostClassifier<_>| settings.fit(&counting(2), &[0, 1]);
    assert_error(fit(AdaBoostClassifier::new(tree(1)).n_estimators(0)), "n_estimators");
    assert_error(fit(AdaBoostClassifier::new(tree(1)).learning_rate(f64::NAN)), "learning_rate");
    assert_error(fit(AdaBoostClassifier::new(tree(0))), "estimator: max_depth");
}
