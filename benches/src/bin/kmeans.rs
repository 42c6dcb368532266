//! K-means and the silhouette.

use ml_cluster::{KMeans, scores};

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "kmeans" => {
            let settings: KMeans = race.settings()?;
            race.time(
                || settings.fit(race.x()),
                |model| model.predict(race.x_test()),
                |model, _| model.centres().transpose().as_slice().to_vec(),
            )
        }
        "silhouette" => {
            let labels = race.labels();
            race.time_fit(|| scores::silhouette(race.x(), &labels), |score| Vec::from_iter(*score))
        }
        _ => race.unknown(),
    })
}
