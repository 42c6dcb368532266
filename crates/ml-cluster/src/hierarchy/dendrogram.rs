//! The tree of merges, in flat arrays. Nothing recurses, so its depth does not matter.

use ml_core::{Result, Saved, ensure, file, settings};
use serde::{Deserialize, Serialize};

use crate::graph::{Edge, Sets, renumber};

/// A hierarchy of `n` rows as `n - 1` merges, laid out as in SciPy: nodes below `n` are the rows,
/// and merge `i` makes node `n + i`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dendrogram {
    children: Vec<[u32; 2]>,
    heights: Vec<f64>,
    sizes: Vec<u32>,
}

/// One step of a [`Dendrogram`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    /// The node with the lower number.
    pub left: usize,
    /// The node with the higher number.
    pub right: usize,
    /// How far apart they were.
    pub height: f64,
    /// The rows in both together.
    pub size: usize,
}

/// A range of heights in which nothing merges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The clusters that a cut in it gives.
    pub n_clusters: usize,
    /// The height of the merge below it.
    pub low: f64,
    /// The height of the merge above it.
    pub high: f64,
}

impl Dendrogram {
    /// Merges the clusters at the ends of each edge in turn. The edges span the rows.
    pub(crate) fn from_edges(edges: &[Edge]) -> Result<Self> {
        let heights: Vec<f64> = edges.iter().map(|edge| edge.height).collect();
        let fine = heights.iter().all(|height| height.is_finite());
        ensure!(fine, Numerical, "the distances overflow; rescale the data");
        let n_rows = edges.len() + 1;
        let (children, sizes) = (Vec::with_capacity(edges.len()), Vec::with_capacity(edges.len()));
        let mut tree = Self { children, heights, sizes };
        let (sets, mut nodes) = (Sets::new(n_rows), Vec::from_iter(0..n_rows as u32));
        for (edge, node) in edges.iter().zip(n_rows as u32..) {
            let [a, b] = edge.ends.map(|end| sets.root(end));
            let (left, right) = (nodes[a as usize], nodes[b as usize]);
            tree.children.push([left.min(right), left.max(right)]);
            tree.sizes.push((tree.size(left as usize) + tree.size(right as usize)) as u32);
            sets.join(a, b);
            nodes[a.min(b) as usize] = node;
        }
        Ok(tree)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.heights.len() + 1
    }

    /// The height of each merge. They never fall, except under centroid linkage.
    pub fn heights(&self) -> &[f64] {
        &self.heights
    }

    /// The merges, in order.
    pub fn merges(&self) -> impl DoubleEndedIterator<Item = Merge> + ExactSizeIterator {
        (0..self.heights.len()).map(|at| {
            let [left, right] = self.children[at].map(|child| child as usize);
            Merge { left, right, height: self.heights[at], size: self.sizes[at] as usize }
        })
    }

    /// SciPy's linkage matrix: for each merge, its two nodes, its height and its size.
    pub fn linkage_matrix(&self) -> Vec<[f64; 4]> {
        self.merges().map(|m| [m.left as f64, m.right as f64, m.height, m.size as f64]).collect()
    }

    /// The rows under a node.
    pub(crate) fn size(&self, node: usize) -> usize {
        node.checked_sub(self.n_rows()).map_or(1, |merge| self.sizes[merge] as usize)
    }

    /// For each node, the place of its first row in the leaf order.
    pub(super) fn starts(&self) -> Vec<usize> {
        let mut starts = vec![0; 2 * self.n_rows() - 1];
        for (node, Merge { left, right, .. }) in
            (self.n_rows()..starts.len()).zip(self.merges()).rev()
        {
            (starts[left], starts[right]) = (starts[node], starts[node] + self.size(left));
        }
        starts
    }

    /// The rows from left to right, in a drawing whose lines do not cross.
    pub fn leaf_order(&self) -> Vec<usize> {
        let mut order = vec![0; self.n_rows()];
        (0..self.n_rows()).zip(self.starts()).for_each(|(row, start)| order[start] = row);
        order
    }

    /// Each row's label among exactly `n_clusters`, by undoing the last merges. Clusters are numbered
    /// in the order of their first rows.
    pub fn cut(&self, n_clusters: usize) -> Result<Vec<i32>> {
        check_count(n_clusters, self.n_rows())?;
        Ok(self.labels(|merge| merge < self.n_rows() - n_clusters))
    }

    /// Each row's label among the largest clusters that hold no merge above `height`.
    pub fn cut_at(&self, height: f64) -> Result<Vec<i32>> {
        ensure!(!height.is_nan(), Setting, "the height of a cut must be a number, got NaN");
        let mut whole = vec![true; self.n_rows()];
        for merge in self.merges() {
            whole.push(merge.height <= height && whole[merge.left] && whole[merge.right]);
        }
        Ok(self.labels(|merge| whole[self.n_rows() + merge]))
    }

    /// The longest gap between successive merges, then its runner-up. Fewer, if heights do not differ.
    pub fn longest_gaps(&self) -> Vec<Gap> {
        let (mut gaps, mut low) = (Vec::<Gap>::new(), self.heights.first().copied().unwrap_or(0.0));
        for (merge, &high) in self.heights.iter().enumerate() {
            if high > low {
                // Of equal gaps, the one with fewer clusters wins.
                let rank = gaps.partition_point(|gap| gap.high - gap.low > high - low);
                gaps.insert(rank, Gap { n_clusters: self.n_rows() - merge, low, high });
                gaps.truncate(2);
                low = high;
            }
        }
        gaps
    }

    fn labels(&self, is_kept: impl Fn(usize) -> bool) -> Vec<i32> {
        let n_rows = self.n_rows();
        let (mut labels, mut n_groups) = (vec![0; 2 * n_rows - 1], 1);
        for (at, Merge { left, right, .. }) in self.merges().enumerate().rev() {
            (labels[left], labels[right]) = (labels[n_rows + at], labels[n_rows + at]);
            if !is_kept(at) {
                labels[right] = n_groups;
                n_groups += 1;
            }
        }
        labels.truncate(n_rows);
        renumber(&mut labels, n_groups as usize);
        labels
    }
}

/// Refuses a number of clusters that `n_rows` rows cannot give.
pub(super) fn check_count(n_clusters: usize, n_rows: usize) -> Result<()> {
    settings::at_least("n_clusters", n_clusters, 1)?;
    ensure!(
        n_clusters <= n_rows,
        Setting,
        "n_clusters is {n_clusters}, but there are only {n_rows} rows; lower it"
    );
    Ok(())
}

impl Saved for Dendrogram {
    const KIND: &'static str = "dendrogram";

    fn validate(&self) -> Result<()> {
        file::check_len("children", self.children.len(), self.heights.len())?;
        file::check_len("sizes", self.sizes.len(), self.heights.len())?;
        let mut used = vec![false; self.n_rows()];
        for (at, Merge { left, right, height, size }) in self.merges().enumerate() {
            let fine = left < right
                && right < used.len()
                && !(used[left] || used[right])
                && size == self.size(left) + self.size(right)
                && height >= 0.0;
            ensure!(fine, ModelFile, "merge {at} does not join two clusters that exist");
            (used[left], used[right]) = (true, true);
            used.push(false);
        }
        Ok(())
    }
}
