//! Nearest neighbours.

use ml_neighbors::{KnnClassifier, KnnRegressor, LocalOutlierFactor, NeighborSearch};

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "classifier" => {
            let y = race.labels();
            race.time_fit(
                || KnnClassifier::new().fit(race.x(), &y)?.predict(race.x_test()),
                |labels| labels.iter().copied().map(f64::from).collect(),
            )
        }
        "regressor" => race.time_fit(
            || KnnRegressor::new().fit(race.x(), race.y())?.predict(race.x_test()),
            Vec::clone,
        ),
        "lof" => race.detector::<LocalOutlierFactor>(),
        "search" => {
            let search: NeighborSearch = race.settings()?;
            race.time_fit(
                || search.index(race.x())?.nearest(race.x_test(), 5),
                |found| found.iter().flatten().map(|neighbor| neighbor.row as f64).collect(),
            )
        }
        _ => race.unknown(),
    })
}
