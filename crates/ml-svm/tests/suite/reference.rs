use ml_core::{Features, Predictor};
use ml_svm::{
    Expansion, HingeLoss, Kernel, LinearSvmClassifier, LinearSvmRegressor, OneClassSvm,
    SvmClassifier, SvmRegressor, TubeLoss,
};
use serde::Deserialize;

use crate::{assert_close, sparse};

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[f64; 3]>,
    x_test: Vec<[f64; 3]>,
    labels: Vec<u8>,
    values: Vec<f64>,
    weights: Vec<f64>,
    cases: Vec<Case>,
    defaults: Vec<f64>,
    linear: [Vec<f64>; 2],
    linear_values: [Vec<f64>; 2],
}

/// Decision values, and with a single machine its objective.
#[derive(Deserialize)]
struct Case {
    settings: serde_json::Value,
    three: Vec<f64>,
    two: (Vec<f64>, f64),
    values: (Vec<f64>, f64),
    one: (Vec<f64>, f64),
}

fn fixture() -> Fixture {
    serde_json::from_str(include_str!("../fixtures/sklearn.json")).unwrap()
}

#[test]
fn decision_values_and_objectives_match_scikit_learn() {
    let Fixture { x, x_test, labels, values, weights, cases, .. } = fixture();
    let (x, is_last) = (Features::from(&x).with_weights(&weights), labels.iter().map(|&l| l == 2));
    let is_last: Vec<bool> = is_last.collect();
    // libsvm rounds its kernel to single precision, which bounds the tight comparison.
    for (tol, allowed) in [(1e-3, 2e-2), (1e-7, 1e-3)] {
        let check =
            |model: &Expansion, decisions: &[f64], (expected, objective): &(Vec<f64>, f64)| {
                assert_close(decisions, expected, allowed);
                assert_close(
                    &[model.machines()[0].objective],
                    &[*objective],
                    1e-5 * objective.abs().max(10.0),
                );
            };
        for case in &cases {
            let svc = SvmClassifier::deserialize(&case.settings).unwrap().c(2.0).tol(tol);
            let three = svc.fit(x, &labels).unwrap().decision_function(&x_test).unwrap();
            assert_close(three.transpose().as_slice(), &case.three, allowed);
            let two = svc.fit(x, &is_last).unwrap();
            check(&two, two.decision_function(&x_test).unwrap().as_slice(), &case.two);
            let svr = SvmRegressor::deserialize(&case.settings).unwrap().c(2.0).tol(tol);
            let svr = svr.fit(x, &values).unwrap();
            check(&svr, &svr.predict(&x_test).unwrap(), &case.values);
            let one =
                OneClassSvm::deserialize(&case.settings).unwrap().nu(0.3).tol(tol).fit(x).unwrap();
            let decisions: Vec<f64> =
                one.scores(&x_test).unwrap().iter().map(|score| -score).collect();
            check(&one, &decisions, &case.one);
        }
    }
}

#[test]
fn default_gamma_and_votes_match_scikit_learn() {
    let Fixture { x, x_test, labels, defaults, .. } = fixture();
    let model = SvmClassifier::new().tol(1e-7).fit(&x, &labels).unwrap();
    assert_close(&model.outputs((&x_test).into()).unwrap(), &defaults, 1e-5);
}

#[test]
fn a_custom_kernel_gives_the_same_machine_and_cannot_be_saved() {
    let Fixture { x, x_test, values, weights, cases, .. } = fixture();
    let rbf = |a: &[f64], b: &[f64]| {
        (-0.4 * a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>()).exp()
    };
    let settings = SvmRegressor::new().kernel(Kernel::custom(rbf)).c(2.0).tol(1e-7);
    let model = settings.fit(Features::from(&x).with_weights(&weights), &values).unwrap();
    assert_close(&model.predict(&x_test).unwrap(), &cases[0].values.0, 1e-4);
    let error = ml_core::file::to_bytes(&*model).unwrap_err();
    assert!(error.to_string().contains("a custom kernel is code"), "{error}");
}

/// Dense rows take Newton's method, and these sparse ones coordinate descent.
#[test]
fn linear_weights_match_scikit_learn_with_either_solver() {
    let Fixture { x, labels, values, weights, linear, linear_values, .. } = fixture();
    let stored = sparse(x.as_flattened(), 3);
    for x in [Features::from(&x), stored.view()].map(|x| x.with_weights(&weights)) {
        for (loss, expected) in [HingeLoss::Hinge, HingeLoss::SquaredHinge].into_iter().zip(&linear)
        {
            let settings = LinearSvmClassifier::new().loss(loss).fit_intercept(false).tol(1e-10);
            let model = settings.fit(x, &labels).unwrap();
            assert_close(model.coefficients().transpose().as_slice(), expected, 1e-4);
        }
        let losses = [TubeLoss::EpsilonInsensitive, TubeLoss::SquaredEpsilonInsensitive];
        for (loss, expected) in losses.into_iter().zip(&linear_values) {
            let settings = LinearSvmRegressor::new().loss(loss).epsilon(0.2).fit_intercept(false);
            assert_close(
                &settings.tol(1e-10).fit(x, &values).unwrap().coefficients(),
                expected,
                1e-4,
            );
        }
    }
}
