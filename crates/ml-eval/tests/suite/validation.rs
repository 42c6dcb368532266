//! Folds, cross-validation and search.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use ml_core::split::Partition;
use ml_core::{Classes, Context, ErrorKind, Features, Result};
use ml_eval::*;
use ml_linear::RidgeRegressor;
use ml_neighbors::{KnnClassifier, KnnRegressor, Weights};
use serde::Deserialize;

use crate::{assert_close, simulated};

#[derive(Deserialize)]
struct Reference {
    x: Vec<[f64; 3]>,
    y: Vec<f64>,
    labels: Vec<u8>,
    merits: BTreeMap<String, Vec<f64>>,
    grid: Vec<f64>,
    best_alpha: f64,
    nested: Vec<f64>,
    dependence: Vec<Vec<f64>>,
}

fn merits(scores: &Scores) -> Vec<f64> {
    scores.folds.iter().flatten().map(|&score| scores.metric.merit(score)).collect()
}

#[test]
fn validation_search_and_dependence_match_scikit_learn() -> Result<()> {
    let expected: Reference =
        serde_json::from_str(include_str!("../fixtures/validation.json")).unwrap();
    let Reference { x, y, labels, .. } = &expected;
    let how = CrossValidation::new().n_folds(3).folds(Folds::Ordered);
    let knn = KnnClassifier::new().n_neighbors(7).weights(Weights::Distance);
    for metric in Metric::all() {
        let how = how.clone().metric(metric.name().parse::<Metric>()?);
        let validated = match metric.judges_classes() {
            true => how.run(&knn, &x[..], labels),
            false => how.run(&RidgeRegressor::new(), &x[..], y),
        };
        assert_close(&merits(&validated?.scores), &expected.merits[metric.name()]);
    }

    let grid =
        Search::grid().values("alpha", [0.1, 3.0, 100.0]).values("fit_intercept", [true, false]);
    let found = grid.nested(true).run(&RidgeRegressor::new(), &x[..], y, &how)?;
    let means: Vec<f64> = found.ranked.iter().flat_map(|tried| tried.scores.mean()).collect();
    assert_close(&means, &expected.grid);
    assert_eq!(found.best.alpha, expected.best_alpha);
    assert_close(&merits(&found.nested.unwrap()), &expected.nested);

    let dependence =
        PartialDependence::new().run(&knn.fit(&x[..90], &labels[..90])?, &x[90..], 2)?;
    assert_eq!(dependence.values, [0.0, 1.0, 2.0, 3.0]);
    assert_close(&dependence.means.concat(), &expected.dependence.concat());
    Ok(())
}

/// Records every trial. Its prediction is off by the setting `error`, and it fails if that is 13.
struct Spy(Truth, Mutex<Vec<Partition>>);

impl Spy {
    fn new(n_rows: usize) -> Self {
        Self(Vec::from_iter((0..n_rows).map(|row| row as f64)).into(), Mutex::default())
    }
}

impl Experiment for Spy {
    fn truth(&self) -> &Truth {
        &self.0
    }

    fn check(&self, _: &Changes) -> Result<()> {
        Ok(())
    }

    fn trial(&self, changes: &Changes, rows: &Partition, _: &Context) -> Result<Predicted> {
        self.1.lock().unwrap().push(rows.clone());
        let error = changes.0.first().map_or(40.0, |change| change.1.as_f64().unwrap());
        ml_core::ensure!(error != 13.0, Numerical, "it diverged");
        Ok(Predicted::numbers(rows.test.iter().map(|&row| row as f64 + error).collect()))
    }
}

#[test]
fn no_fold_learns_from_its_own_test_rows_their_groups_or_their_future() -> Result<()> {
    let key = |row: usize| (row * 7 % 23) as u32;
    let keys: Vec<u32> = (0..100).map(key).collect();
    let timed = Folds::Timed(keys.iter().map(|&key| key.into()).collect());
    for folds in [Folds::Stratified, Folds::Shuffled, Folds::grouped(&keys), Folds::Ordered, timed]
    {
        let (spy, how) = (Spy::new(100), CrossValidation::new().folds(folds.clone()));
        let validated = how.run_experiment(&spy)?;
        assert!(validated.rows.is_sorted_by(|a, b| a < b));
        let expected: Vec<f64> = validated.rows.iter().map(|&row| row as f64 + 40.0).collect();
        assert_eq!(validated.predicted.outputs, expected);
        Search::grid().values("error", [1, 2]).nested(true).run_experiment(&spy, &how)?;
        for Partition { train, test } in spy.1.into_inner().unwrap() {
            assert!(!train.is_empty() && !test.is_empty());
            let apart = |a: usize, b: usize| match folds {
                Folds::Grouped(_) => key(a) != key(b),
                Folds::Timed(_) => key(a) < key(b),
                Folds::Ordered => a < b,
                _ => a != b,
            };
            assert!(train.iter().all(|&a| test.iter().all(|&b| apart(a, b))), "{folds:?}");
        }
    }
    Ok(())
}

#[test]
fn the_nested_score_of_noise_is_not_flattered_by_the_choice() -> Result<()> {
    let (mut chosen, mut nested) = (0.0, 0.0);
    for seed in 0..20 {
        let (x, y) = (simulated(60, seed).0, Vec::from_iter((0..60).map(|row| row % 2)));
        let search = Search::grid().values("n_neighbors", 1..12).nested(true);
        let found = search.run(&KnnClassifier::new(), &x[..], &y, &CrossValidation::new())?;
        chosen += found.ranked[0].scores.mean().unwrap() / 20.0;
        nested += found.nested.unwrap().mean().unwrap() / 20.0;
    }
    assert!((nested - 0.5).abs() < 0.04 && chosen > nested + 0.04, "{nested} {chosen}");
    Ok(())
}

#[test]
fn grouped_and_stratified_folds_spread_the_classes() -> Result<()> {
    let groups: Vec<usize> = (0..60).map(|row| row / 4).collect();
    let labels: Vec<bool> = groups.iter().map(|&group| group < 5).collect();
    let truth = Truth::from(Classes::encode(&labels).0);
    for folds in [Folds::Stratified, Folds::grouped(&groups)] {
        for fold in CrossValidation::new().folds(folds).partitions(&truth)? {
            let n_positive = fold.test.iter().filter(|&&row| labels[row]).count();
            assert_eq!((fold.test.len(), n_positive), (12, 4));
        }
    }
    Ok(())
}

#[test]
fn halving_finds_the_best_on_fewer_rows_and_outlives_a_failure() -> Result<()> {
    let spy = Spy::new(20_000);
    let search = Search::grid().values("error", (1..=27).rev()).halving(true).or_unchanged();
    let found = search.run_experiment(&spy, &CrossValidation::new().n_folds(2))?;
    assert_eq!(found.best.to_string(), "error=1");
    assert_eq!(found.failed[0].1, "fold 1: it diverged");
    let finalists = found.ranked.iter().filter(|tried| tried.share == 1.0);
    let finalists: Vec<String> = finalists.map(|tried| tried.changes.to_string()).collect();
    assert_eq!(finalists, ["error=1", "error=2", "error=3", "unchanged"]);
    assert_eq!(found.ranked.len(), 27);
    let n_learnt: usize = spy.1.into_inner().unwrap().iter().map(|rows| rows.train.len()).sum();
    assert!(n_learnt < 28 * 20_000 * 2 / 5);
    Ok(())
}

#[test]
fn a_random_search_draws_different_values_within_their_range() -> Result<()> {
    let search = Search::random(40).vary("error", Choices::Log(0.001, 10.0));
    let found = search.run_experiment(&Spy::new(10), &CrossValidation::new())?;
    let drawn: Vec<f64> = found.ranked.iter().flat_map(|c| c.changes.0[0].1.as_f64()).collect();
    assert_eq!(BTreeSet::from_iter(drawn.iter().map(|value| value.to_bits())).len(), 40);
    assert!(drawn.is_sorted() && drawn[0] >= 0.001 && drawn[39] <= 10.0);
    assert!((0.02..0.5).contains(&drawn[20]), "{drawn:?}");
    Ok(())
}

#[test]
fn a_learning_curve_rises_on_new_rows_and_a_memory_is_perfect_on_its_own() -> Result<()> {
    let ((x, y), nearest) = (simulated(500, 0), KnnRegressor::new().n_neighbors(1));
    let curve = CrossValidation::new().learning_curve(&nearest, &x[..], &y, &[0.02, 1.0])?;
    assert_eq!([curve[0].n_rows, curve[1].n_rows], [8, 400]);
    assert!(curve.iter().all(|point| point.train.mean() == Some(1.0)));
    assert!(curve[0].test.mean() < curve[1].test.mean());
    assert_eq!(curve[1].test, CrossValidation::new().run(&nearest, &x[..], &y)?.scores);
    Ok(())
}

#[test]
fn threads_and_rows_without_weight_change_nothing() -> Result<()> {
    let ((x, mut y), ridge) = (simulated(60, 0), RidgeRegressor::new());
    let expected = CrossValidation::new().run(&ridge, &x[..50], &y[..50])?;
    y[55] = 1e9;
    let weights = [[1.0; 50].as_slice(), &[0.0; 10]].concat();
    let x = Features::from(&x[..]).with_weights(&weights);
    let run = |n_threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        pool.install(|| CrossValidation::new().run(&ridge, x, &y))
    };
    assert_close(&merits(&run(1)?.scores), &merits(&expected.scores));
    assert_eq!(run(1)?, run(7)?);
    Ok(())
}

#[test]
fn bad_requests_name_their_cause() {
    let ((x, y), ridge, new) = (simulated(8, 0), RidgeRegressor::new(), CrossValidation::new);
    let run = |how: CrossValidation| how.run(&ridge, &x[..], &y).err();
    let search = |search: Search| search.run(&ridge, &x[..], &y, &new().n_folds(2)).err();
    for (error, expected) in [
        (run(new().n_folds(1)), "from 2 to 1000"),
        (run(new().n_folds(9)), "at least 9 rows, got 8"),
        (run(new().folds(Folds::grouped(&[1, 1, 1, 1, 2, 2, 2, 2]))), "5 groups, got 2"),
        (run(new().folds(Folds::grouped(&[1]))), "expected 8 groups"),
        (run(new().folds(Folds::Timed(vec![1.0; 8]))), "6 distinct times, got 1"),
        (run(new().metric(Metric::F1)), "its metrics are r2, rmse, mae"),
        (new().run(&ridge, &x[..], &y[1..]).err(), "expected 8 targets"),
        (search(Search::grid().values("alfa", [1])), "the settings are alpha"),
        (search(Search::grid().values("alpha", [1, -1])), "alpha must be"),
        (search(Search::grid().vary("alpha", Choices::Log(1.0, 2.0))), "not a range"),
        (search(Search::random(3).vary("alpha", Choices::Log(0.0, 2.0))), "above 0"),
    ] {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
    let context = Context::new();
    context.cancel();
    assert_eq!(run(new().context(&context)).unwrap().kind(), ErrorKind::Cancelled);
}
