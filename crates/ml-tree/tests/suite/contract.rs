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

// Bins and the least leaf count rows, so a weight is not quite a number of copies.
#[test]
fn boosting() {
    let classifier =
        BoostingClassifier::new().n_estimators(4).min_samples_leaf(5).max_leaf_nodes(6);
    Contract::classifier(classifier.subsample(0.8).max_features(3)).samples().check();
    let regressor = BoostingRegressor::new().n_estimators(4).min_samples_leaf(5).max_leaf_nodes(6);
    for loss in [Loss::SquaredError, Loss::AbsoluteError, Loss::Huber] {
        Contract::regressor(regressor.clone().loss(loss)).samples().check();
    }
    let counts = regressor.loss(Loss::Poisson).early_stopping(true);
    Contract::regressor(counts).samples().depends_on_target_units().check();
}

#[test]
fn isolation_forest() {
    Contract::unsupervised(IsolationForest::new().n_estimators(3).contamination(0.1)).check();
}
