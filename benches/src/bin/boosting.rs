//! Gradient boosting and isolation forest.

use ml_tree::{BoostingClassifier, BoostingRegressor, IsolationForest};

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "classifier" => race.classifier::<BoostingClassifier>(),
        "regressor" => race.regressor::<BoostingRegressor>(),
        "chances" => {
            let (settings, y): (BoostingClassifier, _) = (race.settings()?, race.labels());
            race.time(
                || settings.fit(race.x(), &y),
                |model| model.predict_proba(race.x_test()),
                |_, chances| chances.column(1).iter().copied().collect(),
            )
        }
        "isolation" => race.detector::<IsolationForest>(),
        _ => race.unknown(),
    })
}
