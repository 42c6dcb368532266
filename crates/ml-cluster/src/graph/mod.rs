//! What the hierarchies and the density methods share: rows in the leaves of ml-neighbors' tree,
//! sets of them, and their spanning tree.

pub(crate) mod all_pairs;
mod sets;
mod spanning;

use std::sync::OnceLock;

use ml_core::{Result, bail, ensure};
pub(crate) use ml_neighbors::places;
use ml_neighbors::{Leaves, Metric, NeighborSearch};
pub(crate) use sets::{Runs, Sets};
pub(crate) use spanning::{nearest_others, spanning_tree};

pub(crate) const LEAF: usize = Leaves::LEN;

/// A link between two rows.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) ends: [u32; 2],
    pub(crate) height: f64,
}

/// The search that stands for a model's `metric` and `p`.
pub(crate) fn search(metric: Metric, p: f64) -> NeighborSearch {
    NeighborSearch::new().metric(metric).p(p)
}

/// Runs `work` on rows under the user's own distance, and refuses a value that is no distance.
pub(crate) fn under_own_distance<T>(
    n_rows: usize,
    distance: &(dyn Fn(usize, usize) -> f64 + Sync),
    work: impl FnOnce(&Leaves<'_>) -> Result<T>,
) -> Result<T> {
    ensure!(n_rows > 0, Shape, "expected at least 1 row to fit, got 0");
    ensure!(n_rows <= i32::MAX as usize, Limit, "{n_rows} rows are past the limit of {}", i32::MAX);
    let fault = OnceLock::new();
    let result = work(&Leaves::by(n_rows, |a, b| match distance(a, b) {
        value if (0.0..f64::INFINITY).contains(&value) => value.abs(),
        value => {
            fault.get_or_init(|| (a, b, value));
            0.0
        }
    }));
    if let Some((a, b, value)) = fault.get() {
        bail!(Data, "rows {a} and {b} are {value} apart; a distance must be finite and 0 or more");
    }
    result
}

/// Writes `fit_by` for settings with a method `learn_on(leaves, n_features, context)`.
macro_rules! fit_by {
    () => {
        /// Clusters `n_rows` things of any kind under a distance of your own, in place of `metric`.
        /// It is given two row numbers, the lower first, and may be asked for a pair many times.
        pub fn fit_by(
            &self,
            n_rows: usize,
            distance: impl Fn(usize, usize) -> f64 + Sync,
            context: &ml_core::Context,
        ) -> ml_core::Result<ml_core::Fitted<<Self as ml_core::Estimator>::Model>> {
            ml_core::Estimator::check_settings(self)?;
            $crate::graph::under_own_distance(n_rows, &distance, |leaves| {
                self.learn_on(leaves, 0, context).map(ml_core::Fitted::new)
            })
        }
    };
}
pub(crate) use fit_by;

/// Implements `Model` for a clustering with the field `n_features`.
macro_rules! describes_its_rows {
    ($model:ty) => {
        impl ml_core::Model for $model {
            fn n_features(&self) -> usize {
                self.n_features
            }

            fn accepts(&self) -> ml_core::Accepts {
                ml_core::Accepts::PLAIN
            }
        }
    };
}
pub(crate) use describes_its_rows;

/// Numbers groups from 0 in the order of their first rows, in place. Groups are below `n_groups`,
/// and -1 stays. Returns how many there are.
pub(crate) fn renumber(groups: &mut [i32], n_groups: usize) -> usize {
    let (mut numbers, mut count) = (vec![0; n_groups], 0);
    for group in groups.iter_mut().filter(|group| **group >= 0) {
        let number = &mut numbers[*group as usize];
        if *number == 0 {
            count += 1;
            *number = count;
        }
        *group = *number - 1;
    }
    count as usize
}

/// For `Saved::validate`: refuses labels that are not noise or below `n_clusters`.
pub(crate) fn check_labels(labels: &[i32], n_clusters: usize) -> Result<()> {
    let fine = n_clusters <= labels.len()
        && labels.iter().all(|&label| label == -1 || (label as usize) < n_clusters);
    ensure!(fine, ModelFile, "the labels do not match {n_clusters} clusters");
    Ok(())
}

/// A distance to four significant digits, for a sentence.
pub(crate) fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Whether these settings mean the straight line.
pub(crate) fn is_euclidean(metric: Metric, p: f64) -> bool {
    matches!(metric, Metric::Minkowski | Metric::Euclidean) && p == 2.0
}
