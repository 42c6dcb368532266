//! Curves, calibration and thresholds against scikit-learn and against their definitions.

use std::collections::BTreeMap;

use ml_core::Result;
use ml_eval::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
struct Case {
    truth: Vec<bool>,
    scores: Vec<f64>,
    weights: Option<Vec<f64>>,
    expected: BTreeMap<String, Vec<Vec<f64>>>,
}

#[test]
fn curves_and_reports_match_scikit_learn() -> Result<()> {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../fixtures/curves.json")).unwrap();
    for Case { truth, scores, weights, expected } in &cases {
        let weights = weights.as_deref();
        let check = |name: &str, actual: &[&[f64]]| {
            assert_eq!(actual.len(), expected[name].len());
            actual.iter().zip(&expected[name]).for_each(|(a, e)| assert_close(a, e));
        };
        let roc = roc_curve(truth, scores, &true, weights)?.unwrap();
        check("roc", &[&roc.x, &roc.y, &roc.thresholds[1..]]);
        let precision = precision_recall_curve(truth, scores, &true, weights)?.unwrap();
        check("precision_recall", &[&precision.x, &precision.y]);

        let predicted: Vec<bool> = scores.iter().map(|&score| score > 0.5).collect();
        let confusion = ConfusionMatrix::new(truth, &predicted, weights)?;
        let brier = brier_score(truth, scores, &true, weights)?;
        check("scores", &[&[roc.score, precision.score, brier, confusion.balanced_accuracy()]]);
        let lines = confusion.report().classes;
        let of =
            |get: fn(&ClassLine<bool>) -> Option<f64>| Vec::from_iter(lines.iter().flat_map(get));
        let support = of(|line| Some(line.support));
        check("report", &[&of(|l| l.precision), &of(|l| l.recall), &of(|l| l.f1), &support]);

        for (name, bins) in [("uniform", Bins::Uniform(4)), ("quantile", Bins::Quantile(4))] {
            let bins = calibration_curve(truth, scores, &true, bins, weights)?;
            let (observed, predicted): (Vec<_>, Vec<_>) =
                bins.iter().map(|bin| (bin.observed, bin.predicted)).unzip();
            check(name, &[&observed, &predicted]);
        }
    }
    Ok(())
}

#[test]
fn curves_survive_tiny_scores_ties_and_one_class() -> Result<()> {
    let tiny = roc_curve(&[0, 0, 1, 1], &[1e-20, 2e-20, 3e-20, 4e-20], &1, None)?.unwrap();
    assert_eq!((tiny.y, tiny.thresholds[1]), (vec![0.0, 0.5, 1.0, 1.0, 1.0], 4e-20));
    let tied = cap_curve(&[0, 1, 0, 1], &[0.2, 0.5, 0.5, 0.9], &1, None)?.unwrap();
    assert_eq!((tied.x, tied.score), (vec![0.0, 0.25, 0.75, 1.0], 0.75));
    assert_eq!(roc_curve(&[1, 1], &[0.1, 0.2], &1, None)?, None);
    assert_eq!(cap_curve(&[1, 1], &[0.1, 0.2], &1, None)?, None);
    assert_eq!(cap_curve(&[0, 0], &[0.1, 0.2], &1, None)?, None);
    assert_eq!(precision_recall_curve(&[1, 1], &[0.1, 0.2], &1, None)?.unwrap().score, 1.0);
    let refused = calibration_curve(&[1], &[1.5], &1, Bins::Uniform(5), None).unwrap_err();
    assert!(refused.to_string().contains("row 0 is 1.5"));
    Ok(())
}

#[test]
fn a_thinned_curve_keeps_its_ends_and_its_corner() -> Result<()> {
    let scores: Vec<f64> = (0..10_000).map(f64::from).collect();
    let truth: Vec<bool> = scores.iter().map(|&score| score >= 9_900.0).collect();
    let thin = roc_curve(&truth, &scores, &true, None)?.unwrap().thinned(50);
    assert!(thin.x.len() <= 50 && (thin.x[0], thin.x.last()) == (0.0, Some(&1.0)));
    assert!(thin.x.iter().zip(&thin.y).any(|(x, y)| y - x > 0.95));
    Ok(())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_accuracy_ratio_is_twice_the_auc_less_one(
        rows in prop::collection::vec((any::<bool>(), -4..4_i8, 1..4_u8), 1..40)
    ) {
        let (truth, scores, weights) = columns(&rows);
        let auc = roc_auc(&truth, &scores, &true, Some(&weights)).unwrap();
        let cap = cap_curve(&truth, &scores, &true, Some(&weights)).unwrap();
        assert_close(cap.map(|cap| cap.score).as_slice(), auc.map(|auc| 2.0 * auc - 1.0).as_slice());
    }

    #[test]
    fn no_threshold_costs_less_than_the_cheapest(
        rows in prop::collection::vec((any::<bool>(), -4..4_i8, 1..4_u8), 1..40),
        false_negative in 0.1..10.0,
    ) {
        let (truth, scores, weights) = columns(&[&rows[..], &[(true, 0, 1), (false, 1, 1)]].concat());
        let cost = |threshold: f64| {
            let of_row = |row: usize| weights[row] * match (truth[row], scores[row] >= threshold) {
                (true, false) => false_negative,
                (false, true) => 1.0,
                _ => 0.0,
            };
            (0..truth.len()).map(of_row).sum::<f64>() / weights.iter().sum::<f64>()
        };
        let costs = Costs { false_positive: 1.0, false_negative };
        let found = cheapest_threshold(&truth, &scores, &true, costs, Some(&weights)).unwrap();
        let least = (-4..=4).map(|threshold| cost(threshold.into())).fold(f64::INFINITY, f64::min);
        assert_close(&[found.cost, cost(found.value)], &[least, least]);
    }
}

fn columns(rows: &[(bool, i8, u8)]) -> (Vec<bool>, Vec<f64>, Vec<f64>) {
    rows.iter().map(|row| (row.0, f64::from(row.1), f64::from(row.2))).collect()
}
