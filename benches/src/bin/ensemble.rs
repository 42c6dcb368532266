//! Our side of AdaBoost and bagging.

use ml_ensemble::{AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier, BaggingRegressor};
use ml_tree::{TreeClassifier, TreeRegressor};

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "adaboost" => race.classifier::<AdaBoostClassifier<TreeClassifier>>(),
        "adaboost-regressor" => race.regressor::<AdaBoostRegressor<TreeRegressor>>(),
        "bagging" => race.classifier::<BaggingClassifier<TreeClassifier>>(),
        "bagging-regressor" => race.regressor::<BaggingRegressor<TreeRegressor>>(),
        _ => race.unknown(),
    })
}
