use ml_core::{OutlierModel, Predictor};
use ml_neighbors::{KnnClassifier, KnnRegressor, LocalOutlierFactor};
use serde::Deserialize;

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[f64; 3]>,
    x_test: Vec<[f64; 3]>,
    labels: Vec<u8>,
    values: Vec<f64>,
    /// Settings, probabilities and predicted values.
    knn: Vec<(serde_json::Value, Vec<f64>, Vec<f64>)>,
    /// Training scores, test scores and the threshold.
    lof: (Vec<f64>, Vec<f64>, f64),
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len());
    let close = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-8);
    assert!(close, "{actual:?} is not {expected:?}");
}

#[test]
fn estimators_match_scikit_learn() {
    let Fixture { x, x_test, labels, values, knn, lof } =
        serde_json::from_str(include_str!("../fixtures/sklearn.json")).unwrap();
    for (settings, probabilities, predicted) in knn {
        let classifier = KnnClassifier::deserialize(&settings).unwrap().fit(&x, &labels).unwrap();
        assert_close(&classifier.outputs((&x_test).into()).unwrap(), &probabilities);
        let regressor = KnnRegressor::deserialize(&settings).unwrap().fit(&x, &values).unwrap();
        assert_close(&regressor.predict(&x_test).unwrap(), &predicted);
    }
    let model = LocalOutlierFactor::new().n_neighbors(8).contamination(0.1).fit(&x).unwrap();
    assert_close(model.training_scores(), &lof.0);
    assert_close(&model.scores(&x_test).unwrap(), &lof.1);
    assert_close(&[model.threshold()], &[lof.2]);
}
