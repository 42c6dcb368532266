//! Every ensemble keeps the estimator contract.

use ml_core::contract::Contract;
use ml_ensemble::*;

use crate::own::{NearestClass, NearestValue};
use crate::{tree, value_tree};

#[test]
fn voting() {
    Contract::classifier(VotingClassifier::new([tree(1), tree(3)]).weights(vec![1.0, 2.0])).check();
    Contract::classifier(VotingClassifier::new((tree(2), NearestClass, tree(1)))).check();
    Contract::regressor(VotingRegressor::new([value_tree(1), value_tree(2)])).check();
}

#[test]
fn bagging() {
    let bagged = BaggingClassifier::new(tree(3)).n_estimators(4).oob_score(true);
    Contract::classifier(bagged.clone()).samples().check();
    Contract::classifier(bagged.max_features(3).bootstrap(false).max_samples(0.6))
        .samples()
        .check();
    let copied = BaggingClassifier::new(NearestClass).n_estimators(6).max_samples(0.05);
    Contract::classifier(copied).samples().check();
    let values = BaggingRegressor::new(value_tree(2)).n_estimators(4).bootstrap_features(true);
    Contract::regressor(values).samples().check();
}

#[test]
fn adaboost() {
    Contract::classifier(AdaBoostClassifier::new(tree(1)).n_estimators(5)).check();
    Contract::regressor(AdaBoostRegressor::new(value_tree(2)).n_estimators(5)).samples().check();
}

#[test]
fn stacking() {
    let classes = StackingClassifier::new([tree(1), tree(2)], tree(2)).cv(3);
    Contract::classifier(classes.passthrough(true)).samples().check();
    let values = StackingRegressor::new((value_tree(1), NearestValue), value_tree(2)).cv(2);
    Contract::regressor(values).samples().check();
}
