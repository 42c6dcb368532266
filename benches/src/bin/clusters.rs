//! DBSCAN, HDBSCAN and the linkages.

use ml_cluster::{Agglomerative, Dbscan, Divisive, Hdbscan};

fn numbers(labels: &[i32]) -> Vec<f64> {
    labels.iter().copied().map(f64::from).collect()
}

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "dbscan" => {
            let settings: Dbscan = race.settings()?;
            race.time_fit(|| settings.fit(race.x()), |model| numbers(model.labels()))
        }
        "hdbscan" => {
            let settings: Hdbscan = race.settings()?;
            race.time_fit(|| settings.fit(race.x()), |model| model.dendrogram().heights().to_vec())
        }
        "linkage" => {
            let settings: Agglomerative = race.settings()?;
            race.time_fit(|| settings.fit(race.x()), |model| model.dendrogram().heights().to_vec())
        }
        "cut" => {
            let settings: Agglomerative = race.settings()?;
            race.time_fit(|| settings.fit(race.x()), |model| numbers(model.labels()))
        }
        "divisive" => {
            let settings: Divisive = race.settings()?;
            race.time_fit(|| settings.fit(race.x()), |model| numbers(model.labels()))
        }
        _ => race.unknown(),
    })
}
