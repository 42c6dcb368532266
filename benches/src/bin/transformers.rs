//! Scalers, imputers, encoders and polynomial features.

use benches::{Race, Result};
use ml_core::{Context, Estimator, Transformer};
use serde::de::DeserializeOwned;

fn main() -> Result<()> {
    benches::run(|race| match race.job() {
        "standardise" => time::<ml_data::StandardScaler>(race),
        "min-max" => time::<ml_data::MinMaxScaler>(race),
        "robust" => time::<ml_data::RobustScaler>(race),
        "impute" => time::<ml_data::Imputer>(race),
        "one-hot" => time::<ml_data::OneHotEncoder>(race),
        "ordinal" => time::<ml_data::OrdinalEncoder>(race),
        "polynomial" => time::<ml_data::PolynomialFeatures>(race),
        _ => race.unknown(),
    })
}

fn time<E>(race: &Race) -> Result<()>
where
    E: Estimator<Target = (), Model: Transformer> + DeserializeOwned,
{
    let estimator: E = race.settings()?;
    race.time(
        || estimator.train(race.x(), &(), &Context::new()),
        |model| model.transformed(race.x_test()),
        |_, new| new.to_vec(),
    )
}
