//! Trees whose leaf values add up: the predictor of single trees, forests and boosting alike.

use ml_core::{Csr, Dense, Features, Real, Result, ensure, math, scratch, simd, with_values};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sweep::{self, Sweeps};
use super::walk::{Cells, OneRow, OneTree, RowMajor, find_leaves};
use super::{Child, Tree};

/// A block's rows should stay in the second-level cache beside one tree.
const BLOCK_BYTES: usize = 384 << 10;
/// Below this many walks, a block is not worth another thread.
const MIN_BLOCK_WALKS: usize = 4096;

/// With fewer rows than this, more walks overlap across the trees than across the rows.
const FEW_ROWS: usize = 16;

/// Trees over the same columns. Those with narrower leaves than `n_outputs` take the outputs in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TreeSum {
    pub(crate) n_features: usize,
    pub(crate) n_outputs: usize,
    pub(crate) trees: Vec<Tree>,
    #[serde(skip)]
    sweeps: Sweeps,
}

impl TreeSum {
    pub(crate) fn new(n_features: usize, n_outputs: usize, trees: Vec<Tree>) -> Self {
        Self { n_features, n_outputs, trees, sweeps: Sweeps::default() }
    }

    /// Each leaf must hold `leaf_width` values: one, or one for each output.
    pub(crate) fn validate(&self, leaf_width: usize) -> Result<()> {
        let Self { n_features, n_outputs, .. } = *self;
        ensure!(n_features > 0 && n_outputs > 0, ModelFile, "it has no columns or no outputs");
        for (index, tree) in self.trees.iter().enumerate() {
            let Tree { n_columns, width, .. } = *tree;
            ensure!(
                n_columns <= n_features,
                ModelFile,
                "tree {index} tests column {}, but there are {n_features}",
                n_columns - 1
            );
            ensure!(
                width == leaf_width,
                ModelFile,
                "the leaves of tree {index} hold {width} values"
            );
        }
        Ok(())
    }

    /// The first output that a tree adds to.
    pub(super) fn first_output(&self, tree: usize) -> usize {
        tree * self.trees[tree].width % self.n_outputs
    }

    /// Each row is summed on its own, so this may follow the thread count without changing a bit.
    pub(crate) fn block_rows(&self, x: Features<'_>) -> usize {
        let least = MIN_BLOCK_WALKS.div_ceil(self.trees.len().max(1));
        if x.n_rows() <= least {
            return least;
        }
        let row_bytes = 4 * x.n_stored().div_ceil(x.n_rows()) + 8 * self.n_outputs;
        let most = (BLOCK_BYTES / row_bytes).clamp(256, 4096);
        let n_blocks = x.n_rows().div_ceil(most).next_multiple_of(rayon::current_num_threads());
        x.n_rows().div_ceil(n_blocks).next_multiple_of(sweep::ROWS / 4)
    }

    /// Adds the leaf values of every tree to `out`.
    pub(crate) fn add_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        match self.sweeps.for_block(self, x) {
            Some(sweeps) => sweeps.iter().for_each(|sweep| sweep.add_outputs(x, out)),
            None => self.add_some(x, |_, _| true, out),
        }
    }

    /// As [`add_outputs`](Self::add_outputs), for any number of checked rows.
    pub(crate) fn add_in_parallel(&self, x: Features<'_>, out: &mut [f64]) {
        self.for_each_block(x, out, |_, block, out| self.add_outputs(block, out));
    }

    /// Calls `work`, in parallel, with the first row, the rows and the outputs of each block.
    pub(crate) fn for_each_block(
        &self,
        x: Features<'_>,
        out: &mut [f64],
        work: impl Fn(usize, Features<'_>, &mut [f64]) + Sync,
    ) {
        let block_rows = self.block_rows(x);
        out.par_chunks_mut(block_rows * self.n_outputs).enumerate().for_each(|(block, out)| {
            let first = block * block_rows;
            work(first, x.rows(first..first + out.len() / self.n_outputs), out);
        });
    }

    /// Writes the mean of the trees' leaf values.
    pub(crate) fn write_means(&self, x: Features<'_>, out: &mut [f64]) {
        out.fill(0.0);
        self.add_outputs(x, out);
        if self.trees.len() > 1 {
            out.iter_mut().for_each(|sum| *sum /= self.trees.len() as f64);
        }
    }

    /// Writes the place of the largest mean. A small tree on its own, as AdaBoost's are, settles
    /// that once for each leaf.
    pub(crate) fn write_largest(&self, x: Features<'_>, out: &mut [u32]) {
        let largest_of = |rows: &[f64], out: &mut [u32]| {
            let places = rows.chunks_exact(self.n_outputs).map(math::argmax);
            out.iter_mut().zip(places).for_each(|(out, place)| *out = place as u32);
        };
        match self.trees.as_slice() {
            [tree] if tree.values.len() < out.len() * tree.width => {
                let mut of_leaf = scratch::zeros(tree.values.len() / tree.width);
                largest_of(&tree.values, &mut of_leaf);
                let leaves = ml_core::bytemuck::cast_slice_mut(out);
                with_values!(
                    x,
                    |dense| dense.with_row_major(|values| {
                        let cells = RowMajor { values, n_cols: x.n_cols() };
                        tree.write_leaves(cells, leaves);
                    }),
                    |csr| tree.write_leaves(csr, leaves)
                );
                let of_leaf = &*of_leaf;
                out.iter_mut().for_each(|out| *out = of_leaf[Child(*out as i32).leaf_row()]);
            }
            _ => {
                let mut means = scratch::zeros(out.len() * self.n_outputs);
                self.write_means(x, &mut means);
                largest_of(&means, out);
            }
        }
    }

    /// Adds the leaf values of those trees that `includes` admits, given a tree's and a row's number.
    pub(crate) fn add_some(&self, x: Features<'_>, includes: impl Includes, out: &mut [f64]) {
        with_values!(x, |dense| self.add_dense(dense, includes, out), |csr| self
            .add_sparse(csr, includes, out));
    }

    fn add_dense<T: Real>(&self, x: Dense<'_, T>, includes: impl Includes, out: &mut [f64]) {
        x.with_row_major(|values| {
            let cells = RowMajor { values, n_cols: x.n_cols() };
            if x.n_rows() >= FEW_ROWS.min(self.trees.len()) {
                return self.add_tree_by_tree(cells, includes, out);
            }
            for (row, out) in out.chunks_exact_mut(self.n_outputs).enumerate() {
                let mut leaves = scratch::zeros(self.trees.len());
                find_leaves(
                    OneRow(&self.trees, row),
                    cells,
                    |tree| includes(tree, row),
                    &mut leaves,
                );
                self.add_row(&leaves, out);
            }
        });
    }

    /// With enough walks to repay it, each row is spread out so that no cell needs a search.
    fn add_sparse<T: Real>(&self, x: Csr<'_, T>, includes: impl Includes, out: &mut [f64]) {
        let are_ladders = self.trees.iter().all(|tree| tree.is_ladder);
        let are_few = self.trees.len() < FEW_ROWS && !are_ladders;
        if are_few || x.n_rows() * self.trees.len() < x.n_cols() / 512 {
            return self.add_tree_by_tree(x, includes, out);
        }
        let mut spread = scratch::zeros::<T>(x.n_cols());
        let (values, mut leaves) = (&mut *spread, scratch::zeros(self.trees.len()));
        for (row, out) in out.chunks_exact_mut(self.n_outputs).enumerate() {
            x.for_each_in_row(row, |col, value| values[col] = value);
            if are_ladders {
                for (index, (tree, leaf)) in self.trees.iter().zip(leaves.iter_mut()).enumerate() {
                    *leaf = if includes(index, row) { tree.climb_down(values).0 } else { 0 };
                }
            } else {
                let cells = RowMajor { values, n_cols: x.n_cols() };
                find_leaves(OneRow(&self.trees, 0), cells, |tree| includes(tree, row), &mut leaves);
            }
            self.add_row(&leaves, out);
            x.for_each_in_row(row, |col, _| values[col] = T::ZERO);
        }
    }

    fn add_tree_by_tree<C: Cells>(&self, cells: C, includes: impl Includes, out: &mut [f64]) {
        let (n_rows, _) = cells.shape();
        let mut leaves = scratch::zeros(n_rows);
        for (index, tree) in self.trees.iter().enumerate() {
            if n_rows * 16 > tree.n_leaves() {
                tree.warm::<C::Value>();
            }
            let wanted = |row| includes(index, row);
            find_leaves(OneTree(tree, n_rows), cells, wanted, &mut leaves);
            tree.add_leaves(&leaves, &mut out[self.first_output(index)..], self.n_outputs);
        }
    }

    /// Adds one row's leaf of each tree to `out`. A tree without one is skipped.
    fn add_row(&self, leaves: &[i32], out: &mut [f64]) {
        let mut first = 0;
        for (tree, &leaf) in self.trees.iter().zip(leaves) {
            if leaf < 0 {
                let values = tree.leaf_values(Child(leaf));
                out[first..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            }
            first = if first + tree.width < self.n_outputs { first + tree.width } else { 0 };
        }
    }
}

/// Whether a tree counts for a row, by their numbers.
pub(crate) trait Includes: Fn(usize, usize) -> bool + Copy {}

impl<F: Fn(usize, usize) -> bool + Copy> Includes for F {}

impl Tree {
    fn write_leaves(&self, cells: impl Cells, leaves: &mut [i32]) {
        find_leaves(OneTree(self, leaves.len()), cells, |_| true, leaves);
    }

    /// Adds each row's leaf to `out`, whose rows are `stride` apart. A row without one is skipped.
    fn add_leaves(&self, leaves: &[i32], out: &mut [f64], stride: usize) {
        let rows = out.chunks_mut(stride).zip(leaves).filter(|(_, leaf)| **leaf < 0);
        let rows = rows.map(|(out, &leaf)| (out, Child(leaf)));
        match self.width {
            1 => rows.for_each(|(out, leaf)| out[0] += self.values[leaf.leaf_row()]),
            2 => rows.for_each(|(out, leaf)| {
                let [first, second] = self.values.as_chunks().0[leaf.leaf_row()];
                (out[1], out[0]) = (out[1] + second, out[0] + first);
            }),
            _ => simd::dispatch!(simd::level(), _ => {
                for (out, leaf) in rows {
                    for (sum, value) in out.iter_mut().zip(self.leaf_values(leaf)) {
                        *sum += value;
                    }
                }
            }),
        }
    }
}
