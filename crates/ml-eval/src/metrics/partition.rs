//! How well clusters agree with known classes, whatever either is called.

use std::collections::BTreeMap;

use ml_core::{Classes, Label, Result, ensure};

/// The rows in each class, in each cluster, and in each pair of the two that has any.
struct Overlap {
    n_rows: u64,
    classes: Vec<u64>,
    clusters: Vec<u64>,
    cells: BTreeMap<(usize, usize), u64>,
}

impl Overlap {
    fn new(truth: &[impl Label], clusters: &[impl Label]) -> Result<Self> {
        let (n_rows, got) = (truth.len(), clusters.len());
        ensure!(n_rows == got, Shape, "expected {n_rows} cluster labels, one a row, got {got}");
        ensure!(n_rows > 0, Shape, "expected at least 1 row to score, got 0");
        Ok(Self::count(&Classes::encode(truth).0, &Classes::encode(clusters).0))
    }

    fn count(truth: &Classes, found: &Classes) -> Self {
        let (mut classes, mut clusters) = (vec![0; truth.n_classes()], vec![0; found.n_classes()]);
        let mut cells = BTreeMap::new();
        for (&class, &cluster) in truth.codes().iter().zip(found.codes()) {
            classes[class as usize] += 1;
            clusters[cluster as usize] += 1;
            *cells.entry((class as usize, cluster as usize)).or_default() += 1;
        }
        Self { n_rows: truth.codes().len() as u64, classes, clusters, cells }
    }

    fn entropy<'a>(&self, counts: impl IntoIterator<Item = &'a u64>) -> f64 {
        let shares = counts.into_iter().map(|&count| count as f64 / self.n_rows as f64);
        shares.map(|share| -share * share.ln()).sum()
    }
}

/// The pairs of rows that share a group.
fn pairs<'a>(counts: impl IntoIterator<Item = &'a u64>) -> i128 {
    counts.into_iter().map(|&count| i128::from(count) * i128::from(count - 1) / 2).sum()
}

/// The adjusted Rand index (Hubert and Arabie): 1 for the same grouping, about 0 for a random one.
/// `None` if both put all the rows together, or both put each alone.
pub fn adjusted_rand(truth: &[impl Label], clusters: &[impl Label]) -> Result<Option<f64>> {
    let overlap = Overlap::new(truth, clusters)?;
    let (a, b, all) = (pairs(&overlap.classes), pairs(&overlap.clusters), pairs(&[overlap.n_rows]));
    let (gained, possible) =
        (2 * (pairs(overlap.cells.values()) * all - a * b), (a + b) * all - 2 * a * b);
    Ok((possible != 0).then(|| gained as f64 / possible as f64))
}

/// The mutual information over the mean of the two entropies, from 0 to 1. `None` if both put all
/// the rows together.
pub fn normalized_mutual_info(
    truth: &[impl Label],
    clusters: &[impl Label],
) -> Result<Option<f64>> {
    let overlap = Overlap::new(truth, clusters)?;
    let apart = overlap.entropy(&overlap.classes) + overlap.entropy(&overlap.clusters);
    let mutual = apart - overlap.entropy(overlap.cells.values());
    Ok((apart > 0.0).then(|| (2.0 * mutual / apart).clamp(0.0, 1.0)))
}

/// The share of the rows that are of their cluster's commonest class.
pub fn purity(truth: &[impl Label], clusters: &[impl Label]) -> Result<f64> {
    let overlap = Overlap::new(truth, clusters)?;
    let mut commonest = vec![0; overlap.clusters.len()];
    for (&(_, cluster), &count) in &overlap.cells {
        commonest[cluster] = count.max(commonest[cluster]);
    }
    Ok(commonest.iter().sum::<u64>() as f64 / overlap.n_rows as f64)
}
