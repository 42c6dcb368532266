//! Our side of cross-validation and search.

use std::collections::BTreeMap;

use benches::{Race, Result};
use ml_core::Estimator;
use ml_eval::{Choices, CrossValidation, Folds, Search, Supervision};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Settings {
    model: String,
    #[serde(default)]
    grid: BTreeMap<String, Vec<serde_json::Value>>,
    #[serde(default)]
    halving: bool,
}

fn main() -> Result<()> {
    benches::run(|race| match race.settings::<Settings>()?.model.as_str() {
        "forest" => time(race, ml_tree::ForestClassifier::new(), &race.labels()),
        "tree" => time(race, ml_tree::TreeClassifier::new(), &race.labels()),
        "logistic" => time(race, ml_linear::LogisticClassifier::new(), &race.labels()),
        "svm" => time(race, ml_svm::SvmClassifier::new(), &race.labels()),
        "ridge" => time(race, ml_linear::RidgeRegressor::new(), race.y()),
        _ => race.unknown(),
    })
}

fn time<E, T>(race: &Race, model: E, y: &[T]) -> Result<()>
where
    E: Estimator + Clone + Serialize + DeserializeOwned,
    E::Target: Supervision<E::Model, T>,
{
    let Settings { grid, halving, .. } = race.settings()?;
    let how = CrossValidation::new()
        .folds(Folds::Grouped((0..y.len() as u32).map(|row| row % 5).collect()));
    let lists = grid.iter().map(|(key, values)| (key, Choices::List(values.clone())));
    let search = Search::grid().vary_all(lists).halving(halving);
    let best_mean = || match grid.is_empty() {
        true => Ok(how.run(&model, race.x(), y)?.scores.mean()),
        false => Ok(search.run(&model, race.x(), y, &how)?.ranked[0].scores.mean()),
    };
    race.time_fit(best_mean, |&mean| Vec::from_iter(mean))
}
