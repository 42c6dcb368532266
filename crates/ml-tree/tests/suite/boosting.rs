use ml_core::rand::RngExt;
use ml_core::{CsrMatrix, DMatrix, Features, Predictor, file, math};
use ml_tree::*;
use serde::Deserialize;

use crate::{assert_close, column, thresholds, waves};

fn unrestrained() -> BoostingClassifier {
    BoostingClassifier::new().min_samples_leaf(1).min_child_weight(0.0)
}

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[Option<f64>; 3]>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    classifies: bool,
    settings: serde_json::Value,
    y: Vec<f64>,
    outputs: Vec<f64>,
}

#[test]
fn the_same_models_as_lightgbm_where_every_value_has_a_bin() {
    let data: Fixture = serde_json::from_str(include_str!("../fixtures/boosting.json")).unwrap();
    let x: Vec<_> = data.x.iter().map(|row| row.map(|cell| cell.unwrap_or(f64::NAN))).collect();
    for Case { classifies, settings, y, outputs } in data.cases {
        let ours = if classifies {
            let labels: Vec<u8> = y.iter().map(|&class| class as u8).collect();
            BoostingClassifier::deserialize(settings)
                .unwrap()
                .fit(&x, &labels)
                .unwrap()
                .outputs(x[..40].into())
        } else {
            BoostingRegressor::deserialize(settings).unwrap().fit(&x, &y).unwrap().predict(&x[..40])
        };
        assert_close(&ours.unwrap(), &outputs, 1e-6);
    }
}

#[test]
fn thresholds_are_exact_on_tiny_extreme_and_zero_values() {
    let fit =
        |x: Features<'_>, y: &[u8]| thresholds(&*unrestrained().n_estimators(1).fit(x, y).unwrap());
    assert_eq!(fit(column(&[0.0, 1e-12, 2e-12, 3e-12]), &[0, 0, 1, 1]), [1.5e-12]);
    for x in [
        [1.2e308, 1.6e308],
        [1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON],
        [20250300.0, 20250301.0],
    ] {
        assert!((x[0]..x[1]).contains(&fit(column(&x), &[0, 1])[0]));
    }
    let dense = DMatrix::from_column_slice(4, 1, &[-2.0, 0.0, 0.0, 3.0]);
    assert_eq!(fit((&dense).into(), &[0, 0, 0, 1]), [1.5]);
    assert_eq!(fit((&CsrMatrix::from(&dense)).into(), &[0, 0, 0, 1]), [1.5]);
}

#[test]
fn a_vanishing_hessian_leaves_the_scores_finite() {
    let (x, y) = (column(&[0.0, 0.0, 0.0, 1.0, 1.0]), [0, 0, 0, 1, 1]);
    let model = unrestrained().learning_rate(1.0).n_estimators(1000).fit(x, &y).unwrap();
    assert!(
        model.raw_scores(x).unwrap().iter().all(|score| score.is_finite() && score.abs() > 30.0)
    );
    assert_eq!(model.predict(x).unwrap(), y);
}

#[test]
fn threads_change_no_byte_even_where_sums_cancel() {
    let x: Vec<f64> = (0..40_000).map(f64::from).collect();
    let y = [1e16, 1.0, -1e16, 1.0].repeat(10_000);
    let saved = [1, 2, 7].map(|n_threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        let settings = BoostingRegressor::new().subsample(0.5).n_estimators(5);
        pool.install(|| file::to_bytes(&*settings.fit(column(&x), &y).unwrap()).unwrap())
    });
    assert!(saved[0] == saved[1] && saved[1] == saved[2]);
}

#[test]
fn early_stopping_keeps_and_saves_the_best_round() {
    let (x, _, y) = waves(400, 0);
    let settings =
        BoostingClassifier::new().learning_rate(0.9).early_stopping(true).n_iter_no_change(7);
    let model = settings.fit(&x, &y).unwrap();
    let gains: Vec<f64> = model.validation_losses().iter().map(|loss| -loss).collect();
    assert_eq!(model.n_rounds(), math::argmax(&gains));
    assert_eq!(gains.len(), model.n_rounds() + 8);
    let loaded: Classifier<BoostingClassifierModel, u8> =
        file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
    assert_eq!(loaded.predict_proba(&x).unwrap(), model.predict_proba(&x).unwrap());
}

#[test]
fn the_loss_curve_is_the_loss_of_the_staged_predictions() {
    let (x, values, classes) = waves(500, 1);
    let y: Vec<f64> = values.iter().map(|value| 30.0 * value.abs()).collect();
    type Pointwise = fn(f64, f64) -> f64;
    let losses: [(Loss, Pointwise); 4] = [
        (Loss::SquaredError, |y, p| (y - p).powi(2)),
        (Loss::AbsoluteError, |y, p| (y - p).abs()),
        (Loss::Quantile, |y, p| (y - p).abs() / 2.0),
        (Loss::Poisson, |y, p| 2.0 * (y * (y / p).ln() - y + p)),
    ];
    for (loss, pointwise) in losses {
        let model =
            BoostingRegressor::new().loss(loss).n_estimators(6).subsample(0.7).fit(&x, &y).unwrap();
        let mean = |stage: Vec<f64>| {
            y.iter().zip(stage).map(|(&y, p)| pointwise(y, p)).sum::<f64>() / 500.0
        };
        let staged: Vec<f64> = model.staged_outputs(&x).unwrap().map(mean).collect();
        assert_close(&model.training_losses()[1..], &staged, 1e-9);
        assert!(staged.is_sorted_by(|a, b| a > b));
    }
    let model = BoostingClassifier::new().n_estimators(6).fit(&x, &classes).unwrap();
    let last = model.staged_outputs(&x).unwrap().last().unwrap();
    assert_eq!(last, model.outputs((&x).into()).unwrap());
    let log_loss = last
        .chunks(3)
        .zip(&classes)
        .map(|(row, &class)| -row[usize::from(class)].ln())
        .sum::<f64>();
    assert_close(&model.training_losses()[6..], &[log_loss / 500.0], 1e-12);
}

#[test]
fn quantiles_cover_their_share_and_huber_shrugs_off_outliers() {
    let ((x, y, _), (x_test, y_test, _)) = (waves(8000, 2), waves(4000, 3));
    let upper = BoostingRegressor::new()
        .loss(Loss::Quantile)
        .quantile(0.9)
        .max_leaf_nodes(8)
        .fit(&x, &y)
        .unwrap();
    let covered =
        upper.predict(&x_test).unwrap().iter().zip(&y_test).filter(|(p, y)| y <= p).count();
    assert_close(&[covered as f64 / 4000.0], &[0.9], 0.025);

    let spoilt: Vec<f64> =
        y.iter().enumerate().map(|(row, &y)| if row % 50 == 0 { 1e6 } else { y }).collect();
    let huber = BoostingRegressor::new().loss(Loss::Huber).fit(&x, &spoilt).unwrap();
    assert!(huber.score(&x_test, &y_test).unwrap().unwrap() > 0.98);
}

#[test]
fn monotone_constraints_hold_against_the_data() {
    let (x, y, _) = waves(3000, 4);
    for loss in [Loss::SquaredError, Loss::AbsoluteError] {
        let settings = BoostingRegressor::new().loss(loss).n_estimators(30);
        let model = settings.monotonic_cst(vec![-1, 1, 0, 0, 0, 0]).fit(&x, &y).unwrap();
        for (col, direction) in [(0, -1.0), (1, 1.0)] {
            for &(mut row) in &x[..20] {
                let line: Vec<_> =
                    (0..100).map(|step| (row[col] = f64::from(step) / 100.0, row).1).collect();
                let along = model.predict(&line).unwrap();
                assert!(
                    along.is_sorted_by(|a, b| direction * (b - a) >= 0.0) && along[0] != along[99]
                );
            }
        }
    }
}

#[test]
fn batches_equal_single_rows_with_many_categories_and_gaps() {
    let mut random = ml_core::seed::stream(5, 0);
    let mut cell = |end: u32| {
        if random.random_bool(0.1) { f64::NAN } else { random.random_range(0..end).into() }
    };
    let mut x: Vec<[f64; 3]> = (0..9000).map(|_| [cell(300), cell(5), cell(1000)]).collect();
    let part = |value: f64| if value.is_nan() { 9.0 } else { value * 7.0 % 5.0 };
    let y: Vec<f64> =
        x.iter().map(|row| part(row[0]) + part(row[1]) + part((row[2] / 200.0).floor())).collect();
    let model =
        BoostingRegressor::new().fit(Features::from(&x).with_categorical(&[0, 1]), &y).unwrap();
    assert!(model.score(&x, &y).unwrap().unwrap() > 0.8);
    x[..3].copy_from_slice(&[[1e9, -1.0, -1e300], [0.5, 77.0, 1e300], [-0.0, 4.0, 199.5]]);
    let singly: Vec<f64> = x[..700].iter().map(|row| model.predict_row(row).unwrap()).collect();
    assert_eq!(model.predict(&x[..700]).unwrap(), singly);
}

#[test]
fn splits_chosen_on_a_sample_fit_as_well_and_find_a_rare_group() {
    let (mut x, mut y, _) = waves(600_000, 6);
    for (index, (row, y)) in x.iter_mut().zip(&mut y).enumerate() {
        row[5] = f64::from(index % 20_000 == 0);
        *y += 100.0 * row[5];
    }
    let settings = BoostingRegressor::new().n_estimators(3).learning_rate(1.0);
    let [sampled, whole] =
        [true, false].map(|on| settings.clone().sample_splits(on).fit(&x, &y).unwrap());
    assert_ne!(sampled, whole);
    assert!(sampled.training_losses()[3] < 1.1 * whole.training_losses()[3]);
    assert_close(&[sampled.predict_row(&x[0]).unwrap()], &[y[0]], 2.0);
}

#[test]
fn impossible_requests_are_named() {
    let (x, y) = ([[0.0, 0.0], [1.0, 1.0]], [1.0, -2.0]);
    let message = |settings: BoostingRegressor| {
        settings.fit(Features::from(&x).with_categorical(&[1]), &y).unwrap_err().to_string()
    };
    let new = BoostingRegressor::new;
    assert_eq!(
        message(new().loss(Loss::Poisson)),
        "the target of row 1 is -2, but the poisson loss needs 0 or more"
    );
    assert_eq!(message(new().quantile(0.9)), "quantile needs loss=quantile or loss=huber");
    assert_eq!(
        message(new().monotonic_cst(vec![1])),
        "monotonic_cst needs 2 entries, one a column, got 1"
    );
    assert_eq!(
        message(new().monotonic_cst(vec![0, 1])),
        "monotonic_cst constrains column 1, whose categories have no order"
    );
    assert!(
        message(new().min_samples_leaf(1).learning_rate(1e30)).starts_with("boosting diverged")
    );
}

#[test]
fn wide_sparse_rows_grow_the_same_trees_as_dense_ones() {
    let mut random = ml_core::seed::stream(8, 0);
    let dense = DMatrix::from_fn(2500, 300, |_, col| match random.random_range(0..4 + col / 10) {
        0 if col % 50 == 0 => f64::NAN,
        0 | 1 => random.random_range(-1.0..3.0),
        _ => 0.0,
    });
    let part = |row: usize, col: usize| dense[(row, col)].max(-0.5);
    let y = Vec::from_iter(
        (0..2500).map(|row| (0..300).step_by(25).map(|col| part(row, col)).sum::<f64>()),
    );
    let settings = BoostingRegressor::new().n_estimators(3);
    assert!(
        settings.fit(&dense, &y).unwrap() == settings.fit(&CsrMatrix::from(&dense), &y).unwrap()
    );
}
