//! How many clusters there are, and whether they are real.

use ml_cluster::{KMeans, scores};
use ml_core::rand::RngExt;
use ml_core::{Features, seed};
use ml_linear::Pca;
use ml_plot::Page;
use ml_plot::words::{count, fixed, percent};

use super::profiles::Profiles;
use crate::report::{amount, highest, sample};
use crate::{AnyClustererModel, Clustering};

const MAX_ROWS: usize = 2_000;
const MAX_COLUMNS: usize = 100;
/// A lead over rows without groups that the luck of one draw can give.
const LUCK: f64 = 0.03;

/// The silhouette of rows without any groups, when k-means cuts them into `n_clusters`. They are
/// spread evenly along the principal axes of `x`, as the gap statistic's reference is.
fn without_groups(x: Features<'_>, n_clusters: usize) -> Option<f64> {
    let rows = x.with_optional_weights(None).select_rows(&sample(x.n_rows(), MAX_ROWS));
    let axes =
        (x.n_cols() <= MAX_COLUMNS && !x.is_sparse()).then(|| Pca::new().fit(&rows).ok())??;
    let (variances, mut random) = (axes.explained_variance(), seed::stream(0, 0));
    let spreads = variances.iter().cycle().take(rows.n_rows() * variances.len());
    let values = Vec::from_iter(spreads.map(|variance| variance.sqrt() * random.random::<f64>()));
    let even = Features::row_major(&values, rows.n_rows(), variances.len()).ok()?;
    let cut = KMeans::new().n_clusters(n_clusters).fit(even).ok()?;
    scores::silhouette(even, cut.labels()).ok()?
}

/// `x` is what was clustered.
pub(super) fn opening(
    found: &Clustering,
    x: Features<'_>,
    profiles: &Profiles<'_>,
    silhouette: Option<f64>,
) -> Page {
    let (n_rows, n_clusters) = (found.labels().len(), found.n_clusters());
    let (rows, clusters) = (count(n_rows, "row"), count(n_clusters, "cluster"));
    let n_noise = found.labels().iter().filter(|&&label| label < 0).count();
    let by_density =
        matches!(found.model(), AnyClustererModel::Dbscan(_) | AnyClustererModel::Hdbscan(_));
    let even = silhouette.filter(|_| !by_density).and_then(|_| without_groups(x, n_clusters));
    // Past that, the words follow Kaufman and Rousseeuw's scale.
    let mut page = Page::new(match (n_clusters, silhouette.filter(|_| !by_density)) {
        (0, _) => format!("No clusters were found among {rows}"),
        (1, _) => format!("No separate clusters were found among {rows}"),
        (_, None) => format!("The {rows} hold {clusters}"),
        (_, Some(mean)) if mean <= even.map_or(0.25, |even| f64::max(even + LUCK, 0.25)) => {
            format!("The {rows} were cut into {clusters}, with no clear gaps between them")
        }
        (_, Some(..=0.5)) => format!("The {rows} fall into {clusters}, which overlap"),
        (_, Some(..=0.7)) => format!("The {rows} fall into {clusters}, which are fairly distinct"),
        _ => format!("The {rows} fall into {clusters}, which stand well apart"),
    });
    let of_all = |n: usize| percent(n as f64 / n_rows as f64);
    page.tile(
        "Clusters",
        amount(n_clusters as f64),
        if found.choice().is_some() { "chosen from the data" } else { "" },
    );
    if let Some(silhouette) = silhouette.map(|mean| fixed(mean, 2)) {
        let shapes = if by_density { " It undervalues clusters that are not round." } else { "" };
        let (other, score) = match even {
            Some(even) => ("rows without groups", fixed(even, 2)),
            None => ("a random grouping", "0".into()),
        };
        page.say(format!(
            "Their silhouette is {silhouette}, against about {score} for {other} and nearly 1 for \
             clusters far apart.{shapes}"
        ));
        page.tile("Silhouette", silhouette, format!("{other}: {score}"));
    }
    let sizes = profiles.all.iter().take(n_clusters).map(|profile| profile.size);
    if let Some(&at) = highest(sizes.clone().map(|size| size as f64), 1).first() {
        let (size, traits) = (profiles.all[at].size, profiles.traits(at));
        let traits = if traits.is_empty() { traits } else { format!(", with {traits}") };
        page.say(format!("The largest cluster holds {} of the rows{traits}.", of_all(size)));
        page.tile("Largest", count(size, "row"), format!("cluster {at}"));
    }
    let large = Vec::from_iter(sizes.clone().filter(|&size| 100 * size >= n_rows));
    if (2..=n_clusters / 2).contains(&large.len()) {
        let (n_large, held) = (large.len(), of_all(large.iter().sum()));
        page.say(format!("The {n_large} largest hold {held}, and each of the others under 1%."));
    }
    if by_density {
        page.say(format!("The noise, which is in no cluster, is {} of the rows.", of_all(n_noise)));
        page.tile("Noise", count(n_noise, "row"), of_all(n_noise));
    } else if let Some((at, size)) = sizes.enumerate().min_by_key(|&(_, size)| size) {
        page.tile("Smallest", count(size, "row"), format!("cluster {at}"));
    }
    page
}
