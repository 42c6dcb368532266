use ml_bayes::{NaiveBayesClassifier, PartialFit};
use ml_core::{Features, Predictor};
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
struct Fixture {
    y: Vec<u8>,
    weights: Vec<f64>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    settings: NaiveBayesClassifier,
    x: Vec<[f64; 4]>,
    x_test: Vec<[f64; 4]>,
    joint: Vec<f64>,
    probabilities: Vec<f64>,
}

fn fixture() -> Fixture {
    serde_json::from_str(include_str!("../fixtures/sklearn.json")).unwrap()
}

#[test]
fn posteriors_and_marginals_match_scikit_learn() {
    let Fixture { y, weights, cases } = fixture();
    for case in cases {
        let model = case.settings.fit(Features::from(&case.x).with_weights(&weights), &y).unwrap();
        assert_close(&model.outputs((&case.x_test).into()).unwrap(), &case.probabilities, 1e-10);
        let marginal = |joint: &[f64]| joint.iter().map(|log| log.exp()).sum::<f64>().ln();
        let expected: Vec<f64> = case.joint.chunks(3).map(marginal).collect();
        assert_close(&model.explain(&case.x_test).unwrap().log_marginal, &expected, 1e-10);
    }
}

#[test]
fn batches_give_the_model_of_one_fit_even_when_classes_come_late() {
    let Fixture { y, weights, cases } = fixture();
    for case in cases.iter().filter(|case| case.settings.class_prior.is_none()) {
        let x = Features::from(&case.x).with_weights(&weights);
        let batch = |label| {
            let rows: Vec<usize> = (0..y.len()).filter(|&row| y[row] == label).collect();
            (x.select_rows(&rows), vec![label; rows.len()])
        };
        let (first, labels) = batch(2);
        let mut model = case.settings.fit(first.view().rows(0..3), &labels[..3]).unwrap();
        model.partial_fit(first.view().rows(3..labels.len()), &labels[3..]).unwrap();
        for (x, labels) in [batch(0), batch(1)] {
            model.partial_fit(&x, &labels).unwrap();
        }
        assert_close(&model.outputs((&case.x_test).into()).unwrap(), &case.probabilities, 1e-10);
    }
}
