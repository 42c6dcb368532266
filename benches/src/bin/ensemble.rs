//! Our side of AdaBoost, bagging, voting and stacking.

use ml_ensemble::{
    AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier, BaggingRegressor, StackingClassifier,
    StackingRegressor, VotingClassifier, VotingRegressor,
};
use ml_linear::{LogisticClassifier, RidgeRegressor};
use ml_tree::{TreeClassifier, TreeRegressor};
use serde::Deserialize;

/// Two trees and a linear model, which are stacked if there are folds.
#[derive(Deserialize)]
struct Committee {
    depths: [usize; 2],
    cv: Option<usize>,
}

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "adaboost" => race.classifier::<AdaBoostClassifier<TreeClassifier>>(),
        "adaboost-regressor" => race.regressor::<AdaBoostRegressor<TreeRegressor>>(),
        "bagging" => race.classifier::<BaggingClassifier<TreeClassifier>>(),
        "bagging-regressor" => race.regressor::<BaggingRegressor<TreeRegressor>>(),
        "committee" => {
            let (Committee { depths, cv }, linear) = (race.settings()?, LogisticClassifier::new);
            let [shallow, deep] = depths.map(|depth| TreeClassifier::new().max_depth(depth));
            let members = (shallow, deep, linear());
            match cv {
                Some(cv) => race.classify(StackingClassifier::new(members, linear()).cv(cv)),
                None => race.classify(VotingClassifier::new(members)),
            }
        }
        "committee-regressor" => {
            let (Committee { depths, cv }, linear) = (race.settings()?, RidgeRegressor::new);
            let [shallow, deep] = depths.map(|depth| TreeRegressor::new().max_depth(depth));
            let members = (shallow, deep, linear());
            match cv {
                Some(cv) => race.regress(StackingRegressor::new(members, linear()).cv(cv)),
                None => race.regress(VotingRegressor::new(members)),
            }
        }
        _ => race.unknown(),
    })
}
