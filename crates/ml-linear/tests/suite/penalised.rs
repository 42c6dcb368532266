use ml_core::{FeatureMatrix, Fitted, Model};
use ml_linear::{ElasticNetRegressor, LassoRegressor, PenalisedRegressorModel, RidgeRegressor};

use crate::{assert_near, column, layouts, noise, problem, weighted};

fn line(model: &PenalisedRegressorModel) -> [f64; 2] {
    assert!(model.converged());
    [model.coefficients()[0], model.intercept()]
}

/// The conditions that only the optimum of `Σ w r² / 2 + l1 |b| + l2 b² / 2` meets.
#[track_caller]
fn assert_optimal(
    model: &Fitted<PenalisedRegressorModel>,
    x: &FeatureMatrix,
    y: &[f64],
    [l1, l2]: [f64; 2],
    slack: f64,
) {
    let (x, predicted) = (x.view(), model.predict(x).unwrap());
    let (mut pulls, mut total) = (vec![0.0; x.n_cols()], 0.0);
    for row in 0..y.len() {
        let residual = x.weight(row) * (y[row] - predicted[row]);
        x.for_each_in_row(row, |col, value| pulls[col] += value * residual);
        total += residual;
    }
    assert!(model.converged() && total.abs() < slack, "the residuals sum to {total}");
    for (pull, &slope) in pulls.iter().zip(model.coefficients()) {
        let excess = if slope == 0.0 {
            pull.abs() - l1
        } else {
            (pull - l2 * slope - l1.copysign(slope)).abs()
        };
        assert!(excess < slack, "a coefficient of {slope} is pulled by {excess}");
    }
}

#[test]
fn sparse_ridge_keeps_its_intercept() {
    for (x, _) in layouts(&FeatureMatrix::row_major(vec![0.0, 0.0, 2.0, 2.0], 4, 1).unwrap()) {
        let model = RidgeRegressor::new().alpha(4.0).fit(&x, &[10.0, 10.0, 14.0, 14.0]).unwrap();
        assert_near(&line(&model), &[1.0, 11.0], 1e-7, 0.0);
    }
}

#[test]
fn the_lasso_converges_on_a_constant_target_and_without_a_penalty() {
    let x = column(&[1.0, 2.0, 3.0, 4.0]);
    assert_eq!(line(&LassoRegressor::new().fit(x, &[5.0; 4]).unwrap()), [0.0, 5.0]);
    assert_eq!(line(&LassoRegressor::new().cv(2).fit(x, &[5.0; 4]).unwrap()), [0.0, 5.0]);
    for alpha in [0.0, 1e-18] {
        let model = LassoRegressor::new().alpha(alpha).fit(x, &[1.0, 3.0, 2.0, 4.0]).unwrap();
        assert_near(&line(&model), &[0.8, 0.5], 1e-14, 0.0);
    }
}

#[test]
fn every_route_reaches_the_optimum() {
    for (n_rows, n_cols, filled) in [(600, 30, 1.0), (600, 530, 0.1), (60, 1300, 0.5)] {
        let (x, y) = problem(n_rows, n_cols, filled);
        let n = n_rows as f64;
        for (x, precision) in layouts(&weighted(x)) {
            let slack = (precision * 100.0).max(1e-5);
            let ridge = RidgeRegressor::new().alpha(2.0).tol(1e-9).fit(&x, &y).unwrap();
            assert_optimal(&ridge, &x, &y, [0.0, 2.0], slack);
            let lasso = LassoRegressor::new().alpha(0.01).tol(1e-9).fit(&x, &y).unwrap();
            assert_optimal(&lasso, &x, &y, [0.01 * n, 0.0], slack);
            let net = ElasticNetRegressor::new()
                .alpha(2.0)
                .l1_ratio(1e-3)
                .tol(1e-14)
                .fit(&x, &y)
                .unwrap();
            assert_optimal(&net, &x, &y, [0.002 * n, 1.998 * n], slack);
        }
    }
}

#[test]
fn nearly_equal_and_equal_columns_do_not_stall_the_solvers() {
    let (a, b) = (noise(200, 0), noise(200, 1));
    let cells = a.iter().zip(&b).flat_map(|(a, b)| [*a, a + b / 1024.0, *a]).collect();
    let x = FeatureMatrix::row_major::<f64>(cells, 200, 3).unwrap();
    assert_optimal(
        &LassoRegressor::new().alpha(1e-6).fit(&x, &b).unwrap(),
        &x,
        &b,
        [2e-4, 0.0],
        1e-8,
    );
    assert_optimal(
        &RidgeRegressor::new().alpha(0.0).fit(&x, &b).unwrap(),
        &x,
        &b,
        [0.0, 0.0],
        1e-8,
    );
}

#[test]
fn a_path_starts_empty_and_matches_single_fits() {
    let (x, y) = problem(80, 250, 1.0);
    let path = LassoRegressor::new().n_alphas(12).path(&x, &y).unwrap();
    assert!(path[0].coefficients().iter().all(|slope| slope.abs() < 1e-12));
    assert!(path[1].coefficients().iter().any(|slope| slope.abs() > 0.1));
    path.iter().for_each(|model| assert_optimal(model, &x, &y, [80.0 * model.alpha(), 0.0], 1e-6));
    let path = RidgeRegressor::new().alphas(vec![0.5, 9.0]).path(&x, &y).unwrap();
    assert_eq!([path[0].alpha(), path[1].alpha()], [9.0, 0.5]);
    assert_optimal(&path[1], &x, &y, [0.0, 0.5], 1e-8);
}

#[test]
fn cross_validation_scores_held_out_rows_and_keeps_the_best() {
    let (x, y) = problem(60, 40, 1.0);
    let model = LassoRegressor::new().cv(4).alphas(vec![1e-4, 0.03, 5.0]).fit(&x, &y).unwrap();
    assert_eq!(model.alpha(), 0.03);
    for score in model.validation() {
        let mut squares = 0.0;
        for fold in ml_core::split::k_fold(60, 4, 0).unwrap() {
            let targets: Vec<f64> = fold.train.iter().map(|&row| y[row]).collect();
            let lasso = LassoRegressor::new().alpha(score.alpha);
            let predicted = lasso
                .fit(&x.view().select_rows(&fold.train), &targets)
                .unwrap()
                .predict(&x)
                .unwrap();
            squares += fold.test.iter().map(|&row| (predicted[row] - y[row]).powi(2)).sum::<f64>();
        }
        assert_near(&[score.mse], &[squares / 60.0], 1e-7, 0.0);
    }
}
