//! Our side of `peers/families/networks.py`.

use benches::{Race, Result};
use ml_core::Features;
use ml_nn::{
    Autoencoder, MlpClassifier, MlpRegressor, PerceptronClassifier, Seq2Seq, TextCnnClassifier,
};

fn main() -> Result<()> {
    benches::run(|race| match race.job() {
        "mlp" => race.classifier::<MlpClassifier>(),
        "mlp-regressor" => race.regressor::<MlpRegressor>(),
        "perceptron" => race.classifier::<PerceptronClassifier>(),
        "autoencoder" => {
            let settings: Autoencoder = race.settings()?;
            race.time(
                || settings.fit(race.x()),
                |model| model.reconstruct(race.x_test()),
                |_, rebuilt| rebuilt.to_vec(),
            )
        }
        "text-cnn" => race.classifier::<TextCnnClassifier>(),
        "seq2seq" => seq2seq(race),
        _ => race.unknown(),
    })
}

/// The first half of a row is its source and the second its target, each padded with zeros.
fn seq2seq(race: &Race) -> Result<()> {
    let (settings, side): (Seq2Seq, _) = (race.settings()?, race.x().n_cols() / 2);
    let half = |x: Features<'_>, first: usize| -> Vec<Vec<u32>> {
        let cells = |row| (first..first + side).map(move |col| x.get(row, col) as u32);
        (0..x.n_rows()).map(|row| cells(row).filter(|&token| token > 0).collect()).collect()
    };
    let (sources, targets, new) = (half(race.x(), 0), half(race.x(), side), half(race.x_test(), 0));
    let padded = |tokens: Vec<u32>| tokens.into_iter().chain(std::iter::repeat(0)).take(side);
    race.time(
        || settings.fit(&sources, &targets),
        |model| model.predict(&new),
        |_, outputs| outputs.into_iter().flat_map(padded).map(f64::from).collect(),
    )
}
