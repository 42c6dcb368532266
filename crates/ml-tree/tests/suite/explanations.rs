use ml_core::{Features, Predictor};
use ml_tree::*;

use crate::{assert_close, first_tree, waves};

/// The mean output of a saved tree when only the columns in the mask `known` are known.
fn expectation(tree: &serde_json::Value, node: i64, row: &[f64], known: usize) -> f64 {
    let number = |field: &str, at: i64| tree[field][at as usize].as_f64().unwrap();
    if node < 0 {
        return number("values", -1 - node);
    }
    let child = |side| expectation(tree, number("children", 2 * node + side) as i64, row, known);
    let col = number("feature", node) as usize;
    if known >> col & 1 == 1 {
        return child((row[col] > number("threshold", node)).into());
    }
    let [left, right] = [0, 1].map(|side| number("weights", 2 * node + side));
    (left * child(0) + right * child(1)) / (left + right)
}

#[test]
fn shapley_values_match_their_definition() {
    let (x, y, _) = waves(120, 0);
    let model = TreeRegressor::new().fit(&x, &y).unwrap();
    let (tree, rows) = (first_tree(&*model), waves(4, 1).0);
    let explained = model.explain(&rows).unwrap();
    let factorial = |n: u32| f64::from((1..=n).product::<u32>());
    for (index, row) in rows.iter().enumerate() {
        let worth: Vec<f64> = (0..64).map(|known| expectation(&tree, 0, row, known)).collect();
        let share = |col: usize| {
            let margin = |known: usize| {
                let size = known.count_ones();
                (worth[known | 1 << col] - worth[known]) * factorial(size) * factorial(5 - size)
                    / 720.0
            };
            (0..64).filter(|known| known >> col & 1 == 0).map(margin).sum()
        };
        assert_close(
            explained.contributions(index, 0),
            &(0..6).map(share).collect::<Vec<_>>(),
            1e-12,
        );
        assert_close(explained.base_values(), &worth[..1], 1e-12);
    }
}

#[test]
fn contributions_sum_to_the_raw_output() {
    let (mut rows, _, y) = waves(600, 2);
    for (index, row) in rows.iter_mut().enumerate() {
        row[0] = (row[0] * 9.0).floor();
        row[1] = if index % 7 == 0 { f64::NAN } else { row[1] };
    }
    let x = Features::from(&rows).with_categorical(&[0]);
    let totals = |explained: Explanations| -> Vec<f64> {
        let total = |at: usize| {
            explained.base_values()[at % 3]
                + explained.contributions(at / 3, at % 3).iter().sum::<f64>()
        };
        (0..3 * explained.n_rows()).map(total).collect()
    };
    let forest = ForestClassifier::new().n_estimators(5).fit(x, &y).unwrap();
    assert_close(
        &totals(forest.explain(x.rows(0..30)).unwrap()),
        &forest.outputs(x.rows(0..30)).unwrap(),
        1e-12,
    );
    let boosted = BoostingClassifier::new().n_estimators(9).fit(x, &y).unwrap();
    assert_close(
        &totals(boosted.explain(x.rows(0..30)).unwrap()),
        &boosted.raw_scores(x.rows(0..30)).unwrap(),
        1e-12,
    );
}
