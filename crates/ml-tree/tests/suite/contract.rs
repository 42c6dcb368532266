use ml_core::contract::Contract;
use ml_tree::*;

#[test]
fn trees() {
    Contract::classifier(TreeClassifier::new()).check();
    let limited = TreeClassifier::new().criterion(Criterion::Entropy).max_leaf_nodes(9);
    Contract::classifier(limited.class_weight(ClassWeight::Balanced)).check();
    Contract::regressor(TreeRegressor::new()).check();
}

#[test]
fn forests() {
    Contract::classifier(ForestClassifier::new().n_estimators(3).oob_score(true)).samples().check();
    Contract::regressor(ForestRegressor::new().n_estimators(3)).samples().check();
}

#[test]
fn extra_trees() {
    Contract::classifier(ExtraTreesClassifier::new().n_estimators(3)).check();
    Contract::regressor(ExtraTreesRegressor::new().n_estimators(3)).check();
}
