//! Our side of the linear models and decompositions.

use benches::{Race, Result};
use ml_core::{ClassModel, Context, Estimator};
use ml_linear::{
    DecompositionModel, ElasticNetRegressor, LassoRegressor, LogisticClassifier, OlsRegressor, Pca,
    PenalisedRegressorModel, RidgeRegressor, TruncatedSvd,
};
use serde::de::DeserializeOwned;

fn main() -> Result<()> {
    benches::run(|race| match race.job() {
        "ols" => race.regressor::<OlsRegressor>(),
        "ridge" => penalised::<RidgeRegressor>(race),
        "lasso" => penalised::<LassoRegressor>(race),
        "net" => penalised::<ElasticNetRegressor>(race),
        "logistic" => logistic(race),
        "pca" => decomposition::<Pca>(race),
        "svd" => decomposition::<TruncatedSvd>(race),
        "nist" => nist(race),
        _ => race.unknown(),
    })
}

/// The output is the coefficients, then the intercept.
fn penalised<E>(race: &Race) -> Result<()>
where
    E: Estimator<Target = [f64], Model = PenalisedRegressorModel> + DeserializeOwned,
{
    let estimator: E = race.settings()?;
    race.time(
        || estimator.train(race.x(), race.y(), &Context::new()).map(ml_core::Fitted::new),
        |model| model.predict(race.x_test()),
        |model, _| [model.coefficients(), &[model.intercept()]].concat(),
    )
}

/// The output is the coefficients of each column, then the intercepts.
fn logistic(race: &Race) -> Result<()> {
    let (estimator, y): (LogisticClassifier, _) = (race.settings()?, race.labels());
    race.time(
        || estimator.fit(race.x(), &y),
        |model| model.classes(race.x_test()),
        |model, _| model.coefficients().iter().chain(model.intercepts()).copied().collect(),
    )
}

/// The output is the singular values.
fn decomposition<E>(race: &Race) -> Result<()>
where
    E: Estimator<Target = (), Model = DecompositionModel> + DeserializeOwned,
{
    let estimator: E = race.settings()?;
    race.time(
        || estimator.train(race.x(), &(), &Context::new()).map(ml_core::Fitted::new),
        |model| model.transform(race.x_test()),
        |model, _| model.singular_values().to_vec(),
    )
}

/// The output is the coefficients of each of NIST's sets, the intercept first.
fn nist(race: &Race) -> Result<()> {
    let fit = |(set, shape): (usize, &[f64])| {
        let (x, y) = (race.matrix(&format!("x{set}")), race.vector(&format!("y{set}")));
        let ols = OlsRegressor::new().degree(shape[0] as u32).fit_intercept(shape[1] == 1.0);
        let model = ols.fit(x, y)?;
        Ok([Vec::from_iter(ols.fit_intercept.then(|| model.intercept())), model.coefficients()])
    };
    let sets = || race.vector("shapes").chunks(2).enumerate();
    race.time_fit(|| sets().map(fit).collect(), |all: &Vec<_>| all.as_flattened().concat())
}
