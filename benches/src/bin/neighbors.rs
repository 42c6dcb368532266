//! Nearest neighbours.

use ml_neighbors::{KnnClassifier, NeighborSearch};

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "classifier" => race.classifier::<KnnClassifier>(),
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
