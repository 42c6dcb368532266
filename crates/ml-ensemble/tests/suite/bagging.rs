//! What the members of a bag draw, and what they say of the rows that they do not.

use std::collections::BTreeSet;

use ml_core::{Model, Predictor, Result, file};
use ml_ensemble::*;

use crate::own::{NearestClass, NearestValue};
use crate::{assert_error, counting, tree, value_tree};

#[test]
fn samples_that_miss_classes_stay_aligned() -> Result<()> {
    let (x, y) = (counting(10), ["a", "a", "a", "a", "b", "c", "c", "c", "c", "c"]);
    let trees = BaggingClassifier::new(tree(9)).n_estimators(50).max_samples(3).fit(&x, &y)?;
    let own = BaggingClassifier::new(NearestClass).n_estimators(50).max_samples(3).fit(&x, &y)?;
    assert!(own.estimators().count() < 50, "some member saw one class");
    for probabilities in [trees.predict_proba(&x)?, own.predict_proba(&x)?] {
        assert_eq!(probabilities.ncols(), 3);
        assert!(probabilities.row_iter().all(|row| (row.sum() - 1.0).abs() < 1e-12));
        assert!(probabilities[(0, 0)] > 0.5 && probabilities[(9, 2)] > 0.5);
        assert_eq!(probabilities.column(1).max(), probabilities[(4, 1)]);
    }
    Ok(())
}

#[test]
fn out_of_bag_predictions_are_absent_for_rows_that_all_drew() -> Result<()> {
    let settings = BaggingRegressor::new(value_tree(9)).n_estimators(1).oob_score(true);
    let model = settings.fit(&counting(6), &[100.0; 6])?;
    let predictions = model.oob_predictions();
    assert!(predictions.contains(&None) && predictions.contains(&Some(100.0)));
    assert!(predictions.iter().flatten().all(|&value| value == 100.0));
    assert_eq!(model.oob_score(), None);
    Ok(())
}

#[test]
fn the_out_of_bag_score_does_not_depend_on_the_labels() -> Result<()> {
    let settings = BaggingClassifier::new(tree(9)).oob_score(true);
    let score = |labels: [i32; 2]| {
        let y: Vec<i32> = (0..60).map(|row| labels[row / 10 % 2]).collect();
        settings.fit(&counting(60), &y).map(|model| model.oob_score().unwrap())
    };
    assert!(score([0, 1])? > 0.75 && score([0, 1])? < 1.0);
    assert_eq!(score([0, 1])?, score([-7, 40])?);
    Ok(())
}

#[test]
fn a_row_is_predicted_by_exactly_the_members_that_did_not_draw_it() -> Result<()> {
    let (x, y) = (counting(1100), Vec::from_iter((0..1100).map(|row| f64::from(row % 17))));
    let model = BaggingRegressor::new(NearestValue).n_estimators(4).oob_score(true).fit(&x, &y)?;
    for (row, predicted) in x.iter().zip(model.oob_predictions()) {
        let unaware = model.estimators().filter(|member| !member.keys.contains(&row[0]));
        let values: Vec<f64> = unaware.map(|m| m.outputs((&[*row]).into()).unwrap()[0]).collect();
        let mean = (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
        assert_eq!(predicted, mean);
    }
    Ok(())
}

#[test]
fn pasting_draws_each_row_once_and_bagging_does_not() -> Result<()> {
    let (x, y) = (counting(100), [0.0; 100]);
    for bootstrap in [false, true] {
        let settings = BaggingRegressor::new(NearestValue).max_samples(0.58).bootstrap(bootstrap);
        for member in settings.fit(&x, &y)?.estimators() {
            let distinct = BTreeSet::from_iter(member.keys.iter().map(|key| key.to_bits()));
            assert_eq!((member.keys.len(), distinct.len() < 58), (58, bootstrap));
        }
    }
    Ok(())
}

#[test]
fn each_member_reads_the_columns_that_it_was_fitted_on() -> Result<()> {
    let x: Vec<[f64; 3]> = (0..30).map(f64::from).map(|v| [v, -v, 100.0 + 2.0 * v]).collect();
    let y: Vec<f64> = (0..30).map(f64::from).collect();
    let settings = BaggingRegressor::new(NearestValue).bootstrap(false).max_features(1);
    let model = settings.fit(&x, &y)?;
    assert!(model.estimators().all(|member| member.n_features() == 1));
    assert_eq!(BTreeSet::from_iter(model.estimators().map(|m| m.keys[1] as i32)).len(), 3);
    assert_eq!(model.predict(&x)?, y);
    Ok(())
}

#[test]
fn sums_that_cancel_give_one_file_at_any_thread_count() {
    let y = [1e16, 1.0, -1e16, 1.0].repeat(2500);
    let saved = |n_threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        pool.install(|| {
            let bagged = BaggingRegressor::new(value_tree(4)).max_samples(0.5).oob_score(true);
            let both = VotingRegressor::new((bagged, AdaBoostRegressor::new(value_tree(3))));
            file::to_bytes(&*both.fit(&counting(10_000), &y).unwrap()).unwrap()
        })
    };
    assert!(saved(1) == saved(2) && saved(1) == saved(7));
}

#[test]
fn bad_settings_are_named() {
    let bagged = || BaggingClassifier::new(tree(1));
    let fit = |settings: BaggingClassifier<_>| settings.fit(&counting(2), &[0, 1]);
    assert_error(fit(bagged().max_samples(3)), "max_samples is 3, but there are 2 rows");
    assert_error(fit(bagged().max_features(1.5)), "max_features must be above 0 and at most 1");
    assert_error(fit(bagged().bootstrap(false).oob_score(true)), "rows that are left out");
    assert_error(fit(bagged().n_estimators(usize::MAX)), "n_estimators must be from 1 to");
}
