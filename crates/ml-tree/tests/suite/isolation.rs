use ml_core::OutlierModel;
use ml_tree::IsolationForest;
use serde::Deserialize;

use crate::{assert_close, waves};

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[f64; 2]>,
    scores: Vec<f64>,
}

#[test]
fn scores_converge_to_scikit_learn_s() {
    let data: Fixture = serde_json::from_str(include_str!("../fixtures/isolation.json")).unwrap();
    let forest = IsolationForest::new().n_estimators(3000).max_samples(32).fit(&data.x).unwrap();
    assert_close(&forest.scores(&data.x).unwrap(), &data.scores, 0.012);
}

#[test]
fn contamination_sets_the_share_of_outliers() {
    let (mut x, ..) = waves(1000, 0);
    x[7] = [3.0; 6];
    let forest = IsolationForest::new().contamination(0.02).fit(&x).unwrap();
    let outliers = forest.outliers(&x).unwrap();
    assert_eq!(outliers.iter().filter(|&&is_outlier| is_outlier).count(), 20);
    assert_eq!(ml_core::math::argmax(&forest.scores(&x).unwrap()), 7);
    assert!(forest.threshold() > 0.5);
}

#[test]
fn by_default_evenly_spread_rows_are_usual_and_far_ones_are_not() {
    let (mut x, ..) = waves(1000, 1);
    let flagged = |x: &Vec<[f64; 6]>| IsolationForest::new().fit(x).unwrap().outliers(x).unwrap();
    assert!(flagged(&x).iter().filter(|&&is_outlier| is_outlier).count() < 20);
    x[..50].iter_mut().flatten().for_each(|value| *value = 12.0 * *value - 6.0);
    assert_eq!(flagged(&x), [vec![true; 50], vec![false; 950]].concat());
}

#[test]
fn equal_rows_are_not_outliers() {
    let x = [[1.0, 2.0]; 50];
    assert_eq!(IsolationForest::new().fit(&x).unwrap().outliers(&x).unwrap(), [false; 50]);
}
