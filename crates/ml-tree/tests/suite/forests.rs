use ml_core::{Context, CsrMatrix, DMatrix, Estimator, Features};
use ml_tree::*;

use crate::{assert_close, waves};

#[test]
fn out_of_bag_predictions_are_right_or_absent() {
    let x = [[1.0], [2.0], [3.0], [4.0], [5.0], [6.0]];
    let forest =
        ForestRegressor::new().n_estimators(1).oob_score(true).fit(&x, &[100.0; 6]).unwrap();
    let predictions = forest.oob_predictions();
    assert!(predictions.contains(&None) && predictions.contains(&Some(&[100.0])));
    assert!(predictions.iter().flatten().all(|&prediction| prediction == [100.0]));
    assert_eq!(forest.oob_score(), None);
}

#[test]
fn the_out_of_bag_score_estimates_the_test_score_whatever_the_labels() {
    let ((x, values, y), (x_test, test_values, y_test)) = (waves(3000, 0), waves(3000, 1));
    let settings = ForestClassifier::new().n_estimators(40).oob_score(true);
    let forest = settings.fit(&x, &y).unwrap();
    assert_close(&[forest.oob_score().unwrap()], &[forest.score(&x_test, &y_test).unwrap()], 0.02);
    let relabelled: Vec<i32> = y.iter().map(|&class| i32::from(class) * 47 - 7).collect();
    assert_eq!(settings.fit(&x, &relabelled).unwrap().oob_score(), forest.oob_score());

    let forest = ForestRegressor::new().n_estimators(40).oob_score(true).fit(&x, &values).unwrap();
    let r2 = forest.score(&x_test, &test_values).unwrap().unwrap();
    assert_close(&[forest.oob_score().unwrap()], &[r2], 0.005);
    assert!(forest.feature_importances()[3..].iter().sum::<f64>() < 0.01);
}

#[test]
fn very_sparse_columns_grow_the_same_forest_as_dense_ones() {
    let (rows, values, _) = waves(2000, 2);
    let cell = |row: usize, col: usize| {
        if (row * 7 + col).is_multiple_of(11) { rows[row][col % 6] - 0.3 } else { 0.0 }
    };
    let dense = DMatrix::from_fn(2000, 30, cell);
    let forest = ForestRegressor::new().n_estimators(2).max_features(4);
    assert!(
        forest.fit(&dense, &values).unwrap()
            == forest.fit(&CsrMatrix::from(&dense), &values).unwrap()
    );
}

#[test]
fn passing_over_rare_words_changes_no_tree() {
    let has = |row: usize, col: usize| (row * row + 31 * col + row * col).is_multiple_of(9 + col);
    let cell = |row, col| match (row + col) % 7 {
        _ if !has(row, col) => 0.0,
        0 => f64::NAN,
        kind => kind as f64 - 2.0,
    };
    let dense = DMatrix::from_fn(600, 120, cell);
    let sparse = CsrMatrix::from(&dense);
    let y = Vec::from_iter((0..600).map(|row| (0..30).filter(|&col| has(row, col)).count() % 4));
    let weights = Vec::from_iter((0..600).map(|row| f64::from(row % 5) / 3.0));
    let [dense, sparse] =
        [Features::from(&dense), (&sparse).into()].map(|x| x.with_weights(&weights));
    for criterion in [ml_tree::Criterion::Gini, ml_tree::Criterion::Entropy] {
        let tree = ml_tree::TreeClassifier::new().criterion(criterion);
        assert!(tree.fit(dense, &y).unwrap() == tree.fit(sparse, &y).unwrap());
        let extra = ml_tree::ExtraTreesClassifier::new().n_estimators(3).criterion(criterion);
        assert!(extra.fit(dense, &y).unwrap() == extra.fit(sparse, &y).unwrap());
    }
    let values = Vec::from_iter((0..600).map(|row| y[row] as f64 + (row as f64).sin()));
    let forest = ForestRegressor::new().n_estimators(2);
    assert!(forest.fit(dense, &values).unwrap() == forest.fit(sparse, &values).unwrap());
}

#[test]
fn rows_without_weight_do_not_move_the_grid() {
    let (x, values, _) = waves(3000, 3);
    let weights: Vec<f64> = (0..3000).map(|row| f64::from(row < 2000)).collect();
    let forest = ForestRegressor::new().n_estimators(2);
    let weighted = forest.fit(Features::from(&x).with_weights(&weights), &values).unwrap();
    assert!(weighted == forest.fit(&x[..2000], &values[..2000]).unwrap());
}

#[test]
fn single_precision_grows_the_same_large_tree() {
    let (rows, y, _) = waves(70_000, 5);
    let cell = |value: f64| if value < 0.1 { f32::NAN } else { (value - 0.5) as f32 };
    let narrow: Vec<[f32; 6]> = rows.iter().map(|row| row.map(cell)).collect();
    let wide: Vec<[f64; 6]> = narrow.iter().map(|row| row.map(f64::from)).collect();
    assert!(
        TreeRegressor::new().fit(&narrow, &y).unwrap()
            == TreeRegressor::new().fit(&wide, &y).unwrap()
    );
}

#[test]
fn a_refit_equals_a_fresh_fit() {
    let (x, y, _) = waves(5000, 4);
    let weights: Vec<f64> = (0..5000).map(|row| f64::from(row % 3)).collect();
    let tree = TreeRegressor::new().max_features(3);
    let refitted = tree.refitter((&x).into(), &y).unwrap()(&weights, 9, &Context::new()).unwrap();
    assert!(refitted == *tree.seed(9).fit(Features::from(&x).with_weights(&weights), &y).unwrap());
}

#[test]
fn batches_equal_single_rows_with_few_and_many_categories() {
    let (rows, values, _) = waves(1500, 3);
    let code = |share: f64, end: f64| if share < 0.05 { f64::NAN } else { (share * end).floor() };
    for end in [60.0, 200.0] {
        let coded = |row: &[f64; 6]| [code(row[0], end), code(row[1], 5.0), row[2]];
        let mut x = Vec::from_iter(rows.iter().map(coded));
        let marked = Features::from(&x).with_categorical(&[0, 1]);
        let forest = ForestRegressor::new().n_estimators(3).fit(marked, &values).unwrap();
        x[..3].copy_from_slice(&[[1e9, -1.0, 0.1], [7.5, 66.0, 0.5], [-0.0, 1e300, f64::NAN]]);
        let singly = Vec::from_iter(x.iter().map(|row| forest.predict_row(row).unwrap()));
        assert_eq!(forest.predict(&x).unwrap(), singly);
    }
}

#[test]
fn deep_trees_over_words_predict_sparse_rows_as_dense_ones() {
    let has = |row: usize, col: usize| (row * row + 31 * col + row * col) % 101 == 7;
    let dense = DMatrix::from_fn(900, 200, |row, col| f64::from(has(row, col)) * (row % 3) as f64);
    let y = Vec::from_iter((0..900).map(|row| f64::from(row % 13)));
    let forest = ForestRegressor::new().n_estimators(4).max_features(9).fit(&dense, &y).unwrap();
    let unseen = dense.map_with_location(|row, col, cell| match (row + col) % 97 {
        0 => f64::NAN,
        1 => 0.5,
        2 => -1.0,
        _ => cell,
    });
    let sparse = CsrMatrix::from(&unseen);
    assert_eq!(forest.predict(&sparse).unwrap(), forest.predict(&unseen).unwrap());
}

#[test]
fn one_hot_columns_grow_the_same_forest_on_a_grid_as_exactly() {
    let is_set = |row: usize, col: usize| (row * row + 17 * col + row * col) % 59 < 9 + col % 20;
    let clear = |col: usize| if col % 9 == 4 { f64::NAN } else { 0.0 };
    let x = DMatrix::from_fn(700, 70, |row, col| if is_set(row, col) { 1.0 } else { clear(col) });
    let y = Vec::from_iter((0..700).map(|row| f64::from(row * row % 59 + row % 3)));
    let forest = ForestRegressor::new().n_estimators(3).max_features(12);
    assert!(forest.fit(&x, &y).unwrap() == forest.exact(true).fit(&x, &y).unwrap());
}
