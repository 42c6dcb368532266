//! Decision trees, random forests and extra trees.

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "tree" => race.classifier::<ml_tree::TreeClassifier>(),
        "tree-regressor" => race.regressor::<ml_tree::TreeRegressor>(),
        "forest" => race.classifier::<ml_tree::ForestClassifier>(),
        "forest-regressor" => race.regressor::<ml_tree::ForestRegressor>(),
        "extra-trees" => race.classifier::<ml_tree::ExtraTreesClassifier>(),
        "extra-trees-regressor" => race.regressor::<ml_tree::ExtraTreesRegressor>(),
        _ => race.unknown(),
    })
}
