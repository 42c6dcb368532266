//! Building the tree by median splits. Equal values are split by the next widest column, which keeps
//! the boxes of rounded data small, and then by row number, so any data gives a balanced tree in
//! `n log n` time.

use ml_core::{Dense, Real, simd};
use rayon::prelude::*;

use super::line::Columns;
use super::{LEAF, NO_AXIS, Node, Span, Tree};

/// Fewer rows than this are split on one thread.
const PARALLEL_ROWS: usize = 1 << 13;
/// The rows from which the widest column is judged.
const SAMPLE: usize = 24;
/// How many rows ahead a value is asked for, since the rows of a node lie far apart.
const AHEAD: usize = 48;

/// A value, the leading half of a second one, and the row number, as an integer of the same order.
type Key = u128;

impl<T: Real> Tree<T> {
    pub(crate) fn new(x: Dense<'_, T>) -> Self {
        Self::widened(x)
    }

    /// `T` is at least as wide as `U`.
    pub(super) fn widened<U: Real>(x: Dense<'_, U>) -> Self {
        let (n_cols, n_leaves) = (x.n_cols(), x.n_rows().div_ceil(LEAF));
        let mut nodes = vec![Node::default(); 2 * n_leaves - 1];
        let rows: Vec<u32> = {
            let keys = (0..x.n_rows()).into_par_iter().with_min_len(8 * PARALLEL_ROWS);
            let mut keys: Vec<Key> = keys.map(|row| row as Key).collect();
            split(x, &mut keys, &mut nodes);
            keys.par_iter().with_min_len(8 * PARALLEL_ROWS).map(|&key| key as u32).collect()
        };
        let mut values = Columns::zeros(n_leaves * n_cols);
        let leaves = values.par_chunks_mut(n_cols).zip(rows.par_chunks(LEAF));
        leaves.with_min_len(PARALLEL_ROWS / LEAF).for_each(|(columns, rows)| {
            for (col, column) in columns.iter_mut().enumerate() {
                column[rows.len()..].fill(T::from_f64(f64::INFINITY));
                for (out, &row) in column.iter_mut().zip(rows) {
                    *out = T::from_f64(x.get(row as usize, col).to_f64());
                }
            }
        });
        let mut boxes = ml_core::bytemuck::zeroed_vec(nodes.len() * n_cols);
        enclose(&values, rows.len(), &mut boxes);
        let first_rows = rows.chunks(LEAF).map(|rows| rows.iter().fold(!0, |a, &b| b.min(a)));
        let (first_rows, leaf_boxes) = (first_rows.collect(), Vec::new());
        let mut tree = Self { n_cols, nodes, boxes, leaf_boxes, first_rows, values, rows };
        tree.leaf_boxes.resize(2 * n_cols * (n_leaves + LEAF), T::ZERO);
        tree.copy_leaf_boxes(tree.root());
        tree
    }

    fn copy_leaf_boxes(&mut self, span: Span) {
        if span.n_leaves > 1 {
            self.copy_leaf_boxes(span.child(false));
            return self.copy_leaf_boxes(span.child(true));
        }
        let ends = self.boxes[span.node as usize * self.n_cols..].as_flattened();
        for (out, &end) in self.leaf_boxes.chunks_mut(self.first_rows.len() + LEAF).zip(ends) {
            out[span.first_leaf as usize] = end;
        }
    }
}

fn both(n_rows: usize, left: impl FnOnce() + Send, right: impl FnOnce() + Send) {
    if n_rows >= PARALLEL_ROWS {
        rayon::join(left, right);
    } else {
        left();
        right();
    }
}

fn split<T: Real>(x: Dense<'_, T>, keys: &mut [Key], nodes: &mut [Node]) {
    let (node, below) = nodes.split_first_mut().expect("a node for each subtree");
    if below.is_empty() {
        node.first_row = keys.iter().map(|&key| key as u32).min().unwrap_or(0);
        return;
    }
    let (n_rows, half) = (keys.len(), keys.len().div_ceil(LEAF) / 2);
    let axes = widest(x, keys, n_rows.div_ceil(SAMPLE)).or_else(|| widest(x, keys, 1));
    let [axis, next] = axes.unwrap_or_default();
    let value = |key: Key, col| x.get(key as u32 as usize, col).to_f64();
    let rekey = |keys: &mut [Key]| {
        let (first, row_stride, col_stride) = x.raw_parts();
        for at in 0..keys.len() {
            if let Some(&later) = keys.get(at + AHEAD) {
                let cell = later as u32 as usize * row_stride + axis * col_stride;
                simd::prefetch(first.wrapping_add(cell));
            }
            let key = &mut keys[at];
            let low = ordered(value(*key, next)) >> 32 << 32 | u64::from(*key as u32);
            *key = Key::from(ordered(value(*key, axis))) << 64 | Key::from(low);
        }
    };
    let (left, right) = keys.split_at_mut(half * LEAF);
    both(n_rows / 16, || rekey(left), || rekey(right));
    let split_at = value(*keys.select_nth_unstable(half * LEAF).1, axis);
    let (left, right) = keys.split_at_mut(half * LEAF);
    let (left_nodes, right_nodes) = below.split_at_mut(2 * half - 1);
    both(n_rows, || split(x, left, left_nodes), || split(x, right, right_nodes));
    let first_row = left_nodes[0].first_row.min(right_nodes[0].first_row);
    *node = Node { split: split_at, axis: axes.map_or(NO_AXIS, |_| axis as u32), first_row };
}

/// An integer in the order of the value.
fn ordered(value: f64) -> u64 {
    // Adding zero makes one value of the two zeros.
    ml_core::math::ordered_bits(value + 0.0)
}

/// The two columns of widest range among every `step`th row, unless those are all the same.
fn widest<T: Real>(x: Dense<'_, T>, keys: &[Key], step: usize) -> Option<[usize; 2]> {
    let [mut first, mut second] = [(0.0, 0); 2];
    for col in 0..x.n_cols() {
        let [low, high] =
            ends(keys.iter().step_by(step).map(|&key| x.get(key as u32 as usize, col)));
        let own = (high.to_f64() - low.to_f64(), col);
        if own.0 > first.0 {
            (first, second) = (own, first);
        } else if own.0 > second.0 {
            second = own;
        }
    }
    (first.0 > 0.0).then_some([first.1, second.1])
}

fn ends<T: Real>(values: impl Iterator<Item = T>) -> [T; 2] {
    let none = [T::from_f64(f64::INFINITY), T::from_f64(f64::NEG_INFINITY)];
    values.fold(none, |[low, high], v| {
        [if v < low { v } else { low }, if v > high { v } else { high }]
    })
}

/// Writes the boxes of a subtree, from its leaves up.
fn enclose<T: Real>(values: &[[T; LEAF]], n_rows: usize, boxes: &mut [[T; 2]]) {
    let n_leaves = n_rows.div_ceil(LEAF);
    let (n_cols, half) = (values.len() / n_leaves, n_leaves / 2);
    let (own, below) = boxes.split_at_mut(n_cols);
    if n_leaves == 1 {
        let leaf = own.iter_mut().zip(values);
        return leaf.for_each(|(own, column)| *own = ends(column[..n_rows].iter().copied()));
    }
    let (left_values, right_values) = values.split_at(half * n_cols);
    let (left, right) = below.split_at_mut((2 * half - 1) * n_cols);
    both(
        n_rows,
        || enclose(left_values, half * LEAF, left),
        || enclose(right_values, n_rows - half * LEAF, right),
    );
    for (col, own) in own.iter_mut().enumerate() {
        *own = ends(left[col].into_iter().chain(right[col]));
    }
}
