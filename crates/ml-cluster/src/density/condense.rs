//! HDBSCAN's condensed tree: going down the hierarchy, a cluster sheds pieces that are too small, and
//! ends where it splits into two or more that are not.
//!
//! Merges at one height count as a single split, so the clusters do not depend on the order of the rows.

use super::Selection;
use crate::Dendrogram;

/// Densities are the inverses of heights, in units that keep them at most 1.
struct Cluster {
    parent: usize,
    born: f64,
    /// The density at which its last rows leave.
    ended: f64,
    /// The sum, over its rows, of how long they stay.
    stability: f64,
}

/// Where a node of the hierarchy stands.
#[derive(Clone, Copy, Default)]
struct Standing {
    cluster: u32,
    /// How many large pieces come of the split that it is part of.
    n_large: u32,
    /// The density at which it was shed from its cluster.
    shed: Option<f64>,
}

pub(super) struct Condensed {
    /// Parents come first, and the first holds every row.
    clusters: Vec<Cluster>,
    rows: Vec<Standing>,
}

impl Condensed {
    pub(super) fn new(tree: &Dendrogram, min_size: usize) -> Self {
        let (n_rows, heights) = (tree.n_rows(), tree.heights());
        // Copies would be infinitely dense. They count as half as far apart as the nearest others.
        let least = heights.iter().find(|&&height| height > 0.0).map_or(1.0, |height| height / 2.0);
        let is_tied = |child: usize, height| child >= n_rows && heights[child - n_rows] == height;
        let mut nodes = vec![Standing::default(); 2 * n_rows - 1];
        for (node, merge) in (n_rows..).zip(tree.merges()) {
            let n_large = |child| match is_tied(child, merge.height) {
                true => nodes[child].n_large,
                false => u32::from(tree.size(child) >= min_size),
            };
            nodes[node].n_large = n_large(merge.left) + n_large(merge.right);
        }
        let mut clusters = vec![Cluster { parent: 0, born: 0.0, ended: 0.0, stability: 0.0 }];
        for (node, merge) in (n_rows..nodes.len()).zip(tree.merges()).rev() {
            let (own, density) = (nodes[node], (least / merge.height).min(1.0));
            let parent = own.cluster as usize;
            for child in [merge.left, merge.right] {
                if own.shed.is_some() || is_tied(child, merge.height) {
                    nodes[child] = own;
                    continue;
                }
                nodes[child].cluster = own.cluster;
                let size = tree.size(child);
                if size < min_size {
                    nodes[child].shed = Some(density);
                } else if own.n_large > 1 {
                    nodes[child].cluster = clusters.len() as u32;
                    clusters.push(Cluster {
                        parent,
                        born: density,
                        ended: density,
                        stability: 0.0,
                    });
                } else {
                    continue;
                }
                let left = &mut clusters[parent];
                left.stability += (density - left.born) * size as f64;
                left.ended = density;
            }
        }
        nodes.truncate(n_rows);
        Self { clusters, rows: nodes }
    }

    /// Each row's selected cluster or -1, and how firmly it belongs.
    pub(super) fn select(&self, method: Selection) -> (Vec<i32>, Vec<f64>) {
        // First, whether a cluster beats those below it; then, the highest such cluster above it.
        let mut below = vec![None; self.clusters.len()];
        let mut selected = vec![None; self.clusters.len()];
        for (at, cluster) in self.clusters.iter().enumerate().skip(1).rev() {
            let better =
                below[at].filter(|&sum| method == Selection::Leaf || sum > cluster.stability);
            selected[at] = better.is_none().then_some(at);
            *below[cluster.parent].get_or_insert(0.0) += better.unwrap_or(cluster.stability);
        }
        for (at, cluster) in self.clusters.iter().enumerate() {
            selected[at] = selected[cluster.parent].or(selected[at]);
        }
        let outcome = |row: &Standing| match (selected[row.cluster as usize], row.shed) {
            (Some(at), Some(shed)) => (at as i32, (shed / self.clusters[at].ended).min(1.0)),
            _ => (-1, 0.0),
        };
        self.rows.iter().map(outcome).unzip()
    }
}
