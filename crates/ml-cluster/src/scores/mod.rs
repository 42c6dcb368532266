//! Scores of a clustering that need no known labels.
//!
//! Distances are Euclidean. Rows with a negative label are noise and are left out. A score that the
//! clustering does not define, as most do not for a single cluster, is `None`.

mod centroid;
mod pairs;

pub use centroid::{calinski_harabasz, davies_bouldin, mean_distance_to_centroid};
use ml_core::{Accepts, FeatureMatrix, Features, Result, ensure};
pub use pairs::{mean_distance_within, silhouette, silhouette_samples};

/// The rows that are not noise, sorted by cluster, in double precision if they are dense.
struct Grouped {
    x: FeatureMatrix,
    /// Where each row stood in the input.
    rows: Vec<usize>,
    /// Each row's cluster, numbered without gaps.
    labels: Vec<i32>,
    sizes: Vec<usize>,
}

impl Grouped {
    fn new(x: Features<'_>, labels: &[i32]) -> Result<Self> {
        let (n_rows, n_labels) = (x.n_rows(), labels.len());
        ensure!(n_labels == n_rows, Shape, "expected {n_rows} labels, one a row, got {n_labels}");
        x.check_for_training(Accepts { sparse: true, ..Accepts::PLAIN })?;
        let mut rows: Vec<usize> = (0..n_rows).filter(|&row| labels[row] >= 0).collect();
        rows.sort_by_key(|&row| labels[row]);
        let sizes: Vec<usize> =
            rows.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[_]>::len).collect();
        let labels = (0..).zip(&sizes).flat_map(|(label, &size)| vec![label; size]).collect();
        let mut sorted = x.select_rows(&rows);
        if !x.is_sparse() {
            sorted = FeatureMatrix::row_major(sorted.to_vec(), rows.len(), x.n_cols())?;
        }
        Ok(Self { x: sorted, rows, labels, sizes })
    }

    /// Whether there are clusters to compare, and one of them has a spread.
    fn is_comparable(&self) -> bool {
        (2..self.rows.len()).contains(&self.sizes.len())
    }

    /// The mean of one value a row in each cluster.
    fn means(&self, mut values: &[f64]) -> Vec<f64> {
        let mean = |&size: &usize| {
            values.split_off(..size).expect("a value a row").iter().sum::<f64>() / size as f64
        };
        self.sizes.iter().map(mean).collect()
    }
}

fn check_finite(distances: &[f64]) -> Result<()> {
    let finite = distances.iter().all(|distance| distance.is_finite());
    ensure!(finite, Numerical, "the squared distances overflow; scale the data down");
    Ok(())
}
