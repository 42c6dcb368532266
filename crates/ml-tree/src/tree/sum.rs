//! Trees whose leaf values add up: the predictor of single trees, forests and boosting alike.

use ml_core::{Dense, Features, Real, Result, ensure, scratch, simd, with_values};
use serde::{Deserialize, Serialize};

use super::walk::{Cells, Cursor, RowMajor};
use super::{Child, Tree};

/// A block's rows should stay in the second-level cache beside one tree.
const BLOCK_BYTES: usize = 384 << 10;
/// Below this many walks, a block is not worth another thread.
const MIN_BLOCK_WALKS: usize = 4096;

/// Trees over the same columns. Those with narrower leaves than `n_outputs` take the outputs in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TreeSum {
    pub(crate) n_features: usize,
    pub(crate) n_outputs: usize,
    pub(crate) trees: Vec<Tree>,
}

/// Whether a tree, by its number, counts for a row.
type Includes<'a> = &'a dyn Fn(usize, usize) -> bool;

impl TreeSum {
    pub(crate) fn validate(&self) -> Result<()> {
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
            let fits = width == self.trees[0].width && (width == n_outputs || width == 1);
            ensure!(fits, ModelFile, "the leaves of tree {index} hold {width} values");
        }
        Ok(())
    }

    /// As [`validate`](Self::validate), for at least one tree whose leaves hold every output.
    pub(crate) fn validate_whole_leaves(&self) -> Result<()> {
        let whole = self.trees.first().is_some_and(|tree| tree.width == self.n_outputs);
        ensure!(whole, ModelFile, "it has no tree of {} outputs", self.n_outputs);
        self.validate()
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
        x.n_rows().div_ceil(n_blocks)
    }

    /// Adds the leaf values of every tree to `out`.
    pub(crate) fn add_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.add_some(x, None, out);
    }

    /// Writes the mean of the trees' leaf values.
    pub(crate) fn write_means(&self, x: Features<'_>, out: &mut [f64]) {
        out.fill(0.0);
        self.add_outputs(x, out);
        out.iter_mut().for_each(|sum| *sum /= self.trees.len() as f64);
    }

    /// Adds the leaf values of those trees that `includes` admits for each row.
    pub(crate) fn add_some(
        &self,
        x: Features<'_>,
        includes: Option<Includes<'_>>,
        out: &mut [f64],
    ) {
        with_values!(x, |dense| self.add_dense(dense, includes, out), |csr| {
            self.add_cells(csr, true, includes, out)
        });
    }

    fn add_dense<T: Real>(&self, x: Dense<'_, T>, includes: Option<Includes<'_>>, out: &mut [f64]) {
        x.with_row_major(|values| {
            let cells = RowMajor { values, n_cols: x.n_cols() };
            self.add_cells(cells, any_missing(values), includes, out);
        });
    }

    fn add_cells<C: Cells>(
        &self,
        cells: C,
        any_missing: bool,
        includes: Option<Includes<'_>>,
        out: &mut [f64],
    ) {
        let (n_rows, _) = cells.shape();
        let mut cursors = scratch::zeros::<Cursor>(n_rows);
        let mut leaves = scratch::zeros::<i32>(n_rows);
        let (cursors, leaves) = (&mut *cursors, &mut *leaves);
        for (index, tree) in self.trees.iter().enumerate() {
            if let Some(includes) = includes {
                leaves.fill(0);
                let rows = (0..n_rows).filter(|&row| includes(index, row));
                tree.find_leaves(cells, any_missing, rows, cursors, leaves);
            } else {
                tree.find_leaves(cells, any_missing, 0..n_rows, cursors, leaves);
            }
            tree.add_leaves(leaves, &mut out[self.first_output(index)..], self.n_outputs);
        }
    }
}

impl Tree {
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

pub(super) fn any_missing<T: Real>(values: &[T]) -> bool {
    values.iter().fold(false, |any, value| any | value.is_nan())
}
