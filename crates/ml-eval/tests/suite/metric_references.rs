//! Metrics against scikit-learn's values and against their definitions.

use std::collections::BTreeMap;

use ml_core::Features;
use ml_eval::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case<T> {
    truth: Vec<T>,
    predicted: Vec<T>,
    #[serde(default)]
    probabilities: Vec<f64>,
    weights: Option<Vec<f64>>,
    expected: BTreeMap<String, f64>,
}

fn assert_matches(actual: Vec<(String, Option<f64>)>, expected: &BTreeMap<String, f64>) {
    assert_eq!(actual.len(), expected.len());
    for (name, value) in actual {
        let (value, expected) = (value.expect(&name), expected[&name]);
        assert!((value - expected).abs() < 1e-12, "{name} is {value}, not {expected}");
    }
}

#[test]
fn classification_matches_scikit_learn() -> ml_core::Result<()> {
    let cases: Vec<Case<usize>> =
        serde_json::from_str(include_str!("../fixtures/classification.json")).unwrap();
    for Case { truth, predicted, probabilities, weights, expected } in &cases {
        let (weights, width) = (weights.as_deref(), probabilities.len() / truth.len());
        let matrix = Features::row_major(probabilities, truth.len(), width)?;
        let labels: Vec<usize> = (0..width).collect();
        let scores: Vec<f64> = (0..truth.len()).map(|row| matrix.get(row, 1)).collect();
        let confusion = ConfusionMatrix::new(truth, predicted, weights)?;
        let mut actual = Vec::from(
            [
                ("accuracy", Some(accuracy(truth, predicted, weights)?)),
                ("accuracy of the matrix", Some(confusion.accuracy())),
                ("true 0 predicted 1", Some(confusion.counts()[0][1])),
                ("mcc", confusion.mcc()),
                ("log_loss", Some(log_loss(truth, matrix, &labels, weights)?)),
                ("roc_auc", roc_auc(truth, &scores, &1, weights)?),
                ("average_precision", average_precision(truth, &scores, &1, weights)?),
            ]
            .map(|(name, value)| (name.to_string(), value)),
        );
        for (name, average) in [
            ("binary", Average::Binary(1)),
            ("macro", Average::Macro),
            ("weighted", Average::Weighted),
            ("micro", Average::Micro),
        ] {
            let auc = roc_auc_multiclass(truth, matrix, &labels, average, weights)?;
            actual.push((format!("{name} roc_auc"), auc));
            actual.push((format!("{name} precision"), confusion.precision(average)));
            actual.push((format!("{name} recall"), confusion.recall(average)));
            actual.push((format!("{name} f1"), confusion.f1(average)));
        }
        assert_matches(actual, expected);
    }
    Ok(())
}

#[test]
fn regression_matches_scikit_learn_and_statsmodels() -> ml_core::Result<()> {
    let cases: Vec<Case<f64>> =
        serde_json::from_str(include_str!("../fixtures/regression.json")).unwrap();
    for Case { truth, predicted, weights, expected, .. } in &cases {
        let weights = weights.as_deref();
        let actual = [
            ("mae", Some(mae(truth, predicted, weights)?)),
            ("mse", Some(mse(truth, predicted, weights)?)),
            ("rmse", Some(rmse(truth, predicted, weights)?)),
            ("r2", r2(truth, predicted, weights)?),
            ("adjusted_r2", adjusted_r2(truth, predicted, 3, weights)?),
        ];
        assert_matches(actual.map(|(name, value)| (name.into(), value)).into(), expected);
    }
    Ok(())
}

#[test]
fn the_parallel_sort_ranks_many_rows() {
    // Every tenth score, in scrambled order, is positive: the k-th of them beats 9 k negatives.
    let scores: Vec<f64> = (0..200_000_u64).map(|row| (row * 7919 % 200_000) as f64).collect();
    let truth: Vec<bool> = scores.iter().map(|score| score % 10.0 == 0.0).collect();
    let auc = roc_auc(&truth, &scores, &true, None).unwrap().unwrap();
    assert!((auc - 19_999.0 / 40_000.0).abs() < 1e-12);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn auc_is_the_share_of_pairs_in_order(
        rows in prop::collection::vec((any::<bool>(), 0..8_usize, 0..4_u8), 1..40)
    ) {
        let levels = [f64::NEG_INFINITY, -2.0, -1e-300, -0.0, 0.0, 5e-324, 3.0, f64::INFINITY];
        let truth: Vec<bool> = rows.iter().map(|row| row.0).collect();
        let scores: Vec<f64> = rows.iter().map(|row| levels[row.1]).collect();
        let mut weights: Vec<f64> = rows.iter().map(|row| f64::from(row.2)).collect();
        weights[0] += 1.0;
        let (mut ordered, mut pairs) = (0.0, 0.0);
        for p in (0..rows.len()).filter(|&row| truth[row]) {
            for n in (0..rows.len()).filter(|&row| !truth[row]) {
                let wins = f64::from(scores[p] > scores[n]) + f64::from(scores[p] == scores[n]) / 2.0;
                ordered += weights[p] * weights[n] * wins;
                pairs += weights[p] * weights[n];
            }
        }
        match roc_auc(&truth, &scores, &true, Some(&weights)).unwrap() {
            Some(auc) => prop_assert!((auc - ordered / pairs).abs() < 1e-12),
            None => prop_assert_eq!(pairs, 0.0),
        }
    }
}
