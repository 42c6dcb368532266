//! Scores from the distances between rows and centroids.

use ml_core::{Features, Result};

use super::{Grouped, check_finite};
use crate::kmeans::{Centres, Sums};

impl Grouped {
    /// The centroids, and each row's squared distance to its own. There must be a row.
    fn centroids(&self) -> Result<(Centres, Vec<f64>)> {
        let centroids = Sums::of(self.x.view(), &self.labels, self.sizes.len()).means(None);
        let squares = centroids.own_squares(self.x.view(), &self.labels);
        check_finite(&squares)?;
        Ok((centroids, squares))
    }

    fn radii(&self, squares: &[f64]) -> Vec<f64> {
        self.means(&squares.iter().map(|square| square.sqrt()).collect::<Vec<_>>())
    }
}

/// For each cluster, by rising label, the mean distance from its rows to its centroid.
pub fn mean_distance_to_centroid<'a>(
    x: impl Into<Features<'a>>,
    labels: &[i32],
) -> Result<Vec<f64>> {
    let groups = Grouped::new(x.into(), labels)?;
    if groups.rows.is_empty() {
        return Ok(Vec::new());
    }
    Ok(groups.radii(&groups.centroids()?.1))
}

/// The Davies-Bouldin index: the mean, over clusters, of the worst ratio of two clusters' radii to
/// the distance of their centroids. Lower is better. `None` too if two centroids coincide.
pub fn davies_bouldin<'a>(x: impl Into<Features<'a>>, labels: &[i32]) -> Result<Option<f64>> {
    let groups = Grouped::new(x.into(), labels)?;
    if !groups.is_comparable() {
        return Ok(None);
    }
    let (centroids, squares) = groups.centroids()?;
    let (radii, k) = (groups.radii(&squares), centroids.len());
    let mut worst = vec![0.0; k];
    for (a, b) in (0..k).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let ratio = (radii[a] + radii[b]) / centroids.distance(a, &centroids, b);
        if !ratio.is_finite() {
            return Ok(None);
        }
        (worst[a], worst[b]) = (ratio.max(worst[a]), ratio.max(worst[b]));
    }
    Ok(Some(worst.iter().sum::<f64>() / k as f64))
}

/// The Calinski-Harabasz index: the variance between clusters over that within them. Higher is
/// better. `None` too if no cluster has any spread.
pub fn calinski_harabasz<'a>(x: impl Into<Features<'a>>, labels: &[i32]) -> Result<Option<f64>> {
    let groups = Grouped::new(x.into(), labels)?;
    if !groups.is_comparable() {
        return Ok(None);
    }
    let (centroids, squares) = groups.centroids()?;
    let (n_rows, k) = (squares.len(), centroids.len());
    let mean = Sums::of(groups.x.view(), &vec![0; n_rows], 1).means(None);
    let between = |label| groups.sizes[label] as f64 * centroids.distance(label, &mean, 0).powi(2);
    let between = (0..k).map(between).sum::<f64>() / (k - 1) as f64;
    let within = squares.iter().sum::<f64>() / (n_rows - k) as f64;
    Ok(Some(between / within).filter(|ratio| ratio.is_finite()))
}
