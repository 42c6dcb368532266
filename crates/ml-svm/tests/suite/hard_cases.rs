use ml_core::{ClassWeight, Features, Model, Predictor, math};
use ml_svm::{
    HingeLoss, Kernel, LinearSvmClassifier, LinearSvmRegressor, OneClassSvm, SvmClassifier,
    SvmRegressor,
};

use crate::{assert_close, sparse};

fn linear() -> SvmClassifier {
    SvmClassifier::new().kernel(Kernel::Linear)
}

#[test]
fn an_offset_moves_only_the_boundary() {
    let (x, y) = ([0.0, 1.0, 3.0, 4.0].map(|value| [1e8 + value]), [0, 0, 1, 1]);
    let model = linear().fit(&x, &y).unwrap();
    assert_close(&model.coefficients(0).unwrap(), &[1.0], 1e-9);
    assert_close(&[model.machines()[0].margin], &[1.0], 1e-9);
    assert_close(model.decision_function(&[[1e8 + 2.0]]).unwrap().as_slice(), &[0.0], 1e-6);
    let model = LinearSvmClassifier::new().loss(HingeLoss::Hinge).fit(&x, &y).unwrap();
    let decisions = model.decision_function(&[[1e8 + 2.0], [1e8 + 3.0]]).unwrap();
    assert_close(decisions.as_slice(), &[0.0, 1.0], 1e-3);

    let rbf = SvmClassifier::new().gamma(0.37);
    let expected =
        rbf.fit(&[[0.0], [1.0], [3.0], [4.0]], &y).unwrap().decision_function(&[[1.0]]).unwrap();
    let moved =
        rbf.fit(&sparse(x.as_flattened(), 1), &y).unwrap().decision_function(&x[1..2]).unwrap();
    assert_close(moved.as_slice(), expected.as_slice(), 1e-9);
}

#[test]
fn a_hopeless_scale_ends_and_says_how() {
    let (x, y) = ([[1e6], [2e6], [3e6], [4e6]], [0, 1, 0, 1]);
    let model = linear().c(1000.0).fit(&x, &y).unwrap();
    // The least hinge loss is 8/3, of the line from the first row to the last.
    let optimal = (model.machines()[0].objective + 8000.0 / 3.0).abs() < 1.0;
    assert_eq!(model.converged(), optimal);
    let model = LinearSvmClassifier::new().loss(HingeLoss::Hinge).c(1000.0).fit(&x, &y).unwrap();
    assert!(model.converged());
    assert_close(
        model.decision_function(&x).unwrap().as_slice(),
        &[-1.0, -1.0 / 3.0, 1.0 / 3.0, 1.0],
        1e-2,
    );
    assert!(!SvmClassifier::new().max_iter(1).fit(&x, &y).unwrap().converged());
}

#[test]
fn predictions_follow_the_probabilities() {
    let model =
        linear().probability(true).fit(&[[-3.0], [-2.0], [2.0], [3.0]], &[0, 0, 1, 1]).unwrap();
    let queries: Vec<[f64; 1]> = (0..27).map(|step| [-4.0 + 0.3 * f64::from(step)]).collect();
    let probabilities = model.outputs((&queries).into()).unwrap();
    assert!(probabilities.chunks(2).map(math::argmax).eq(model.predict(&queries).unwrap()));
    assert!(probabilities.chunks(2).is_sorted_by(|a, b| a[1] < b[1]));
    assert!(linear().fit(&[[0.0], [1.0]], &[0, 1]).unwrap().predict_proba(&[[0.0]]).is_err());
}

/// Three classes of unit spread at -1, 0 and 1, whose true probabilities are known.
#[test]
fn probabilities_are_calibrated() {
    let noise = |row: usize| {
        (0..12).map(|k| (row * (2 * k + 1) * 7919 + k * k * 131) % 1009).sum::<usize>() as f64
            / 1009.0
            - 6.0
    };
    let y: Vec<usize> = (0..900).map(|row| row % 3).collect();
    let x: Vec<[f64; 1]> = (0..900).map(|row| [y[row] as f64 - 1.0 + noise(row)]).collect();
    let model = linear().probability(true).fit(&x, &y).unwrap();
    for query in [-1.5, 0.0, 0.7] {
        let mut truth = [-1.0, 0.0, 1.0].map(|mean: f64| -(query - mean).powi(2) / 2.0);
        math::softmax(&mut truth);
        assert_close(&model.outputs(Features::one_row(&[query])).unwrap(), &truth, 0.06);
    }
}

#[test]
fn a_class_without_weight_keeps_its_column() {
    let (rows, y) = ([[0.0], [1.0], [5.0], [6.0], [10.0], [11.0]], ["a", "a", "b", "b", "c", "c"]);
    let x = Features::from(&rows).with_weights(&[1.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    let by_class = linear().class_weight(ClassWeight::by_label([("b", 0.0)]));
    for model in [linear().probability(true).fit(x, &y), by_class.probability(true).fit(&rows, &y)]
    {
        let model = model.unwrap();
        assert_eq!((model.pairs(), model.support_rows()), (vec![(0, 2)], &[1, 4][..]));
        assert_close(model.decision_function(&[[5.5]]).unwrap().as_slice(), &[0.0], 1e-9);
        assert_eq!(model.predict_proba(&[[5.5]]).unwrap()[(0, 1)], 0.0);
    }
    let model = LinearSvmClassifier::new().fit(x, &y).unwrap();
    assert_eq!(model.predict(&[[5.0], [6.0]]).unwrap(), ["a", "c"]);
}

#[test]
fn regression_ignores_a_row_without_weight() {
    let x = Features::from(&[[0.0], [1.0], [2.0], [3.0]]).with_weights(&[1.0, 1.0, 1.0, 0.0]);
    let y = [0.0, 1.0, 2.0, 100.0];
    let model = SvmRegressor::new().kernel(Kernel::Linear).c(100.0).fit(x, &y).unwrap();
    assert_close(
        &[model.coefficients(0).unwrap()[0], model.machines()[0].intercept],
        &[0.9, 0.1],
        1e-9,
    );
    let model = LinearSvmRegressor::new().epsilon(0.1).c(100.0).fit(x, &y).unwrap();
    assert_close(&[model.coefficients()[0], model.intercept()], &[0.9, 0.1], 1e-3);
}

#[test]
fn the_intercept_is_not_penalised() {
    let (rows, y) = ([[1.0], [2.0], [3.0], [4.0]], [1, 1, 0, 1]);
    for x in [Features::from(&rows), sparse(rows.as_flattened(), 1).view()] {
        assert_close(
            LinearSvmClassifier::new().c(1e-9).fit(x, &y).unwrap().intercepts(),
            &[0.5],
            1e-2,
        );
    }
}

/// The whole kernel matrix would take 28.8 GB.
#[test]
fn many_rows_need_no_kernel_matrix() {
    let x: Vec<[f64; 1]> = (0..60_000).map(|row| [if row < 30_000 { -1.0 } else { 1.0 }]).collect();
    let y: Vec<bool> = x.iter().map(|row| row[0] > 0.0).collect();
    let model = SvmClassifier::new().cache_size(1.0).fit(&x, &y).unwrap();
    assert_close(
        model.decision_function(&[[-1.0], [0.0], [1.0]]).unwrap().as_slice(),
        &[-1.0, 0.0, 1.0],
        1e-3,
    );
}

#[test]
fn rows_on_the_boundary_are_not_outliers() {
    let model = OneClassSvm::new().fit(&[[0.3]; 9]).unwrap();
    assert_eq!(model.outliers(&[[0.3], [2.0]]).unwrap(), [false, true]);
}

#[test]
fn very_wide_rows_give_the_same_machines_dense_and_sparse() {
    let (n_rows, n_cols) = (70, 2100);
    let values = Vec::from_iter((0..n_rows * n_cols).map(|at| (at * at % 1009 % 7) as f64));
    let y = Vec::from_iter((0..n_rows).map(|row| row % 3));
    let decisions = |x: Features<'_>| {
        SvmClassifier::new().tol(1e-9).fit(x, &y).unwrap().decision_function(x).unwrap()
    };
    let dense = decisions(Features::row_major(&values, n_rows, n_cols).unwrap());
    assert_close(dense.as_slice(), decisions(sparse(&values, n_cols).view()).as_slice(), 1e-6);
}
