//! Small inputs that other libraries got wrong.

use ml_core::{Csr, ErrorKind, Features, Fitted, file};
use ml_tree::*;

use crate::{column, thresholds};

#[test]
fn tiny_values_are_split() {
    let tree =
        TreeClassifier::new().fit(column(&[0.0, 1e-12, 2e-12, 3e-12]), &[0, 0, 1, 1]).unwrap();
    assert_eq!(thresholds(&*tree), [1.5e-12]);
}

#[test]
fn thresholds_part_extreme_and_adjacent_floats() {
    let adjacent = [1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON];
    for x in
        [[1.2e308, 1.6e308], adjacent, [20250300.0, 20250301.0], [-1.6e308, 1.6e308], [0.0, 5e-324]]
    {
        let tree = TreeClassifier::new().fit(column(&x), &[0, 1]).unwrap();
        let loaded: Classifier<TreeClassifierModel, i32> =
            file::from_bytes(&file::to_bytes(&tree).unwrap()).unwrap();
        assert!((x[0]..x[1]).contains(&thresholds(&*loaded)[0]), "{x:?}");
        assert_eq!(loaded.predict(column(&x)).unwrap(), [0, 1]);
        let extra =
            ExtraTreesRegressor::new().n_estimators(9).fit(column(&x), &[0.0, 1.0]).unwrap();
        assert_eq!(extra.predict(column(&x)).unwrap(), [0.0, 1.0]);
    }
}

#[test]
fn a_very_deep_tree_needs_little_stack() {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(256 << 10).build().unwrap();
    pool.install(|| {
        let x: Vec<f64> = (0..5000).map(f64::from).collect();
        let y: Vec<i32> = (0..5000).map(|row| row % 2).collect();
        let tree = TreeClassifier::new().fit(column(&x), &y).unwrap();
        assert_eq!((tree.depth(), tree.n_leaves()), (4999, 5000));
        assert_eq!(tree.to_string().lines().count(), 2 * 4999);
        let loaded: Classifier<TreeClassifierModel, i32> =
            file::from_bytes(&file::to_bytes(&tree.clone()).unwrap()).unwrap();
        assert_eq!(loaded.predict(column(&x)).unwrap(), y);
    });
}

#[test]
fn sparse_zeros_are_zeros() {
    let y = [0, 0, 0, 1];
    for x in [
        column(&[-2.0, 0.0, -0.0, 3.0]),
        Csr::new(1, &[0, 1, 1, 1, 2], &[0, 0], &[-2.0, 3.0]).unwrap().into(),
        Csr::new(1, &[0, 1, 2, 3, 4], &[0; 4], &[-2.0, 0.0, 0.0, 3.0]).unwrap().into(),
    ] {
        assert_eq!(thresholds(&*TreeClassifier::new().fit(x, &y).unwrap()), [1.5]);
    }
}

#[test]
fn thresholds_ignore_rows_without_weight() {
    let x = column(&[0.0, 1.0, 1.2, 2.0]).with_weights(&[1.0, 1.0, 0.0, 2.0]);
    assert_eq!(thresholds(&*TreeRegressor::new().fit(x, &[0.0, 0.0, 500.0, 3.0]).unwrap()), [1.5]);
}

#[test]
fn weights_of_any_size_give_pure_leaves() {
    let (x, y) = ([0.0, 1.0, 2.0, 3.0], [0, 1, 0, 1]);
    for weights in [[1e300; 4], [1e-310; 4], [1.0, 1e-200, 1e100, 1e-30]] {
        let tree = TreeClassifier::new().fit(column(&x).with_weights(&weights), &y).unwrap();
        assert_eq!(tree.predict(column(&x)).unwrap(), y);
    }
}

#[test]
fn unseen_and_missing_categories_follow_the_heavier_side() {
    for rare in [2.0, 700.0] {
        let x = [0.0, 0.0, 1.0, 1.0, rare];
        let tree =
            TreeClassifier::new().fit(column(&x).with_categorical(&[0]), &[0, 0, 0, 0, 1]).unwrap();
        let queries = [rare, 66.0, 5.0, rare + 0.5, -1.0, f64::NAN];
        assert_eq!(tree.predict(column(&queries)).unwrap(), [1, 0, 0, 0, 0, 0]);
    }
}

#[test]
fn rules_read_as_sentences() {
    let x =
        [[1.0, 0.0], [2.0, 1.0], [2.0, 2.0], [3.0, 0.0], [8.0, 1.0], [9.0, 0.0], [f64::NAN, 2.0]];
    let y = ["cat", "cat", "hen", "cat", "dog", "dog", "dog"];
    let tree = TreeClassifier::new().fit(Features::from(&x).with_categorical(&[1]), &y).unwrap();
    let mut names = Names::default().features(["kg", "home"]).classes(tree.labels());
    names.categories = vec![vec![], ["flat", "house", "farm"].map(String::from).into()];
    let expected = "\
kg <= 5.5
|  home is farm: hen (100% of 1 row)
|  home is not farm: cat (100% of 3 rows)
kg > 5.5 or missing: dog (100% of 3 rows)
";
    assert_eq!(tree.rules(&names).to_string(), expected);
    assert!(tree.rules(&names).max_depth(1).to_string().starts_with("kg <= 5.5: ... (4 rows)\n"));
    let top = tree.rules(&names).top(1);
    let outcomes: Vec<_> = top.iter().map(|node| (node.outcome.as_str(), node.is_leaf)).collect();
    assert_eq!(outcomes[1..], [("cat (75% of 4 rows)", false), ("dog (100% of 3 rows)", true)]);
    assert!(top[0].outcome.ends_with("(43% of 7 rows)") && top[0].condition.is_none());
}

#[test]
fn damaged_trees_are_refused() {
    let tree = TreeRegressor::new().fit(&[[0.0, 0.0], [0.0, 1.0]], &[0.0, 1.0]).unwrap();
    let saved = String::from_utf8(file::to_bytes(&*tree).unwrap()).unwrap();
    let load =
        |text: &str| file::from_bytes::<TreeRegressorModel>(text.as_bytes()).map(Fitted::new);
    assert_eq!(load(&saved).unwrap(), tree);
    for (old, new) in [
        ("\"children\":[-2,", "\"children\":[99,"),
        ("\"children\":[-2,", "\"children\":[0,"),
        ("\"children\":[-2,", "\"children\":[-3,"),
        ("\"feature\":[1]", "\"feature\":[5]"),
    ] {
        assert_eq!(
            load(&saved.replace(old, new)).unwrap_err().kind(),
            ErrorKind::ModelFile,
            "{new}"
        );
    }
    assert!((0..saved.len()).all(|cut| load(&saved[..cut]).is_err()));
}

#[test]
fn bad_settings_are_named() {
    let message =
        |forest: ForestClassifier| forest.fit(&[[0.0], [1.0]], &[0, 1]).unwrap_err().to_string();
    let forest = ForestClassifier::new;
    assert_eq!(message(forest().n_estimators(0)), "n_estimators must be from 1 to 1000000, got 0");
    assert_eq!(message(forest().max_features(3)), "max_features is 3, but there are 1 columns");
    assert_eq!(message(forest().max_depth(0)), "max_depth must be at least 1, got 0");
    assert_eq!(
        message(forest().bootstrap(false).oob_score(true)),
        "oob_score and max_samples need bootstrap=true"
    );
}
