//! A k-d tree (Bentley) for rows with few columns.
//!
//! Leaves hold their rows column by column, so a leaf is a few vector operations. Queries are taken
//! in the order of their leaves, which keeps the tree in the cache. A far side is tried against its
//! dividing plane, then its bounding box, and at equal distance against its first row number, so
//! that copies of a row cost nothing. The last five levels are not descended: the boxes of their
//! leaves are measured all at once, and the nearest leaf is searched first.

mod build;
pub(crate) mod leaves;
pub(crate) mod line;

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{FeatureMatrix, Features, Real, scratch, with_values};

use self::line::{Columns, Queue, at_most, load, outside, shortlist, totals};
use crate::Distance;
use crate::distance::{LANES, Norm, with_norm};
use crate::found::{Engine, Found, Rows, hit, reduced_of};

/// The rows in a leaf. Only the last leaf has fewer, and is padded with infinity.
const LEAF: usize = 32;
/// The axis of a node whose rows are all the same.
const NO_AXIS: u32 = u32::MAX;

pub(crate) struct Tree<T> {
    n_cols: usize,
    /// Each before its left subtree, and that before its right.
    nodes: Vec<Node>,
    /// For each node and column, the least and the greatest value.
    boxes: Vec<[T; 2]>,
    /// For each column, the least value of each leaf and then the greatest, each padded by `LEAF`.
    leaf_boxes: Vec<T>,
    /// The lowest row number of each leaf.
    first_rows: Vec<u32>,
    /// For each leaf and column, the values.
    values: Columns<T>,
    /// The row numbers, leaf after leaf.
    rows: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    split: f64,
    axis: u32,
    first_row: u32,
}

/// A node with the leaves below it. The tree is balanced, so its shape need not be stored.
#[derive(Clone, Copy, Default)]
struct Span {
    node: u32,
    first_leaf: u32,
    n_leaves: u32,
}

impl Span {
    #[inline(always)]
    fn child(self, right: bool) -> Self {
        let (half, right) = (self.n_leaves / 2, u32::from(right));
        Self {
            node: self.node + 1 + right * (2 * half - 1),
            first_leaf: self.first_leaf + right * half,
            n_leaves: half + right * (self.n_leaves % 2),
        }
    }
}

impl<T: Real> Tree<T> {
    fn root(&self) -> Span {
        Span { node: 0, first_leaf: 0, n_leaves: self.rows.len().div_ceil(LEAF) as u32 }
    }

    /// How far to the right of a node's plane a query lies.
    #[inline(always)]
    fn side(&self, span: Span, query: &[f64], scale: f64) -> f64 {
        let node = self.nodes[span.node as usize];
        query.get(node.axis as usize).map_or(0.0, |value| value - node.split * scale)
    }

    /// Writes the query numbers in the order of their leaves. They descend in groups, so that one's
    /// cache misses overlap another's.
    fn order(&self, distance: &Distance, queries: Features<'_>, order: &mut [u64]) {
        const GROUP: usize = 16;
        let mut values = scratch::zeros(GROUP * self.n_cols);
        for (keys, first) in order.chunks_mut(GROUP).zip((0..).step_by(GROUP)) {
            for (row, out) in (first..first + keys.len()).zip(values.chunks_mut(self.n_cols)) {
                distance.load(queries, row, out);
            }
            let mut spans = [self.root(); GROUP];
            for _ in 0..self.root().n_leaves.ilog2() {
                for (span, query) in spans.iter_mut().zip(values.chunks_exact(self.n_cols)) {
                    *span = span.child(self.side(*span, query, distance.scale) > 0.0);
                }
            }
            for ((key, span), row) in keys.iter_mut().zip(spans).zip(first..) {
                *key = u64::from(span.first_leaf) << 32 | row as u64;
            }
        }
        order.sort_unstable();
        order.iter_mut().for_each(|key| *key &= u64::from(u32::MAX));
    }

    #[inline(always)]
    fn search_one<S: Simd>(&self, simd: S, probe: Probe<'_>, found: &mut Found<'_>) {
        // One for each level of a tree of 2³¹ rows.
        let (mut waiting, mut to_planes) = ([Span::default(); 32], [0.0; 32]);
        let (mut span, mut n_waiting) = (self.root(), 0);
        loop {
            while span.n_leaves > LEAF as u32 {
                let side = self.side(span, probe.query, probe.scale);
                waiting[n_waiting % 32] = span.child(side <= 0.0);
                to_planes[n_waiting % 32] = probe.norm.term(side);
                (span, n_waiting) = (span.child(side > 0.0), n_waiting + 1);
            }
            self.search_leaves(simd, span, probe, found);
            let limit = found.limit(0);
            loop {
                let Some(top) = n_waiting.checked_sub(1) else { return };
                (span, n_waiting) = (waiting[top % 32], top);
                if to_planes[top % 32] <= reduced_of(limit) && self.best_case(span, probe) < limit {
                    break;
                }
            }
        }
    }

    /// No row below the node is a better hit. Rounding is monotonic, so this holds to the last bit.
    #[inline(always)]
    fn best_case(&self, span: Span, Probe { query, norm, scale, .. }: Probe<'_>) -> u128 {
        let sides = &self.boxes[span.node as usize * query.len()..][..query.len()];
        let mut total = 0.0;
        for lane in 0..query.len().min(LANES) {
            let (mut sum, mut col) = (0.0, lane);
            while col < query.len() {
                let [low, high] = sides[col];
                let (below, above) =
                    (low.to_f64() * scale - query[col], query[col] - high.to_f64() * scale);
                let gap = Norm::Max.join(Norm::Max.join(below, above), 0.0);
                sum = norm.join(sum, norm.term(gap));
                col += LANES;
            }
            total = norm.join(total, sum);
        }
        hit(total, self.nodes[span.node as usize].first_row)
    }

    /// Searches at most `LEAF` leaves.
    #[inline(always)]
    fn search_leaves<S: Simd>(&self, simd: S, span: Span, probe: Probe<'_>, found: &mut Found<'_>) {
        let (Probe { query, norm, scale, .. }, first) = (probe, span.first_leaf as usize);
        let stride = self.first_rows.len() + LEAF;
        let bounds = totals(
            simd,
            norm,
            query.len(),
            #[inline(always)]
            |col, part| {
                let lows = self.leaf_boxes[2 * col * stride + first..].first_chunk();
                let highs = self.leaf_boxes[(2 * col + 1) * stride + first..].first_chunk();
                let (lows, highs) = lows.zip(highs).expect("padding");
                let (lows, highs) =
                    (load(simd, lows, part) * scale, load(simd, highs, part) * scale);
                outside(f64x8::splat(simd, query[col]), lows, highs)
            },
            |_| false,
        );
        let (queue, mut untried) = (Queue::new(simd, &bounds), u32::MAX >> (32 - span.n_leaves));
        untried &= at_most(simd, &bounds, reduced_of(found.limit(0)));
        while untried != 0 {
            let at = queue.first(simd, untried);
            untried ^= 1 << at;
            if hit(bounds[at], self.first_rows[first + at]) < found.limit(0)
                && self.search_leaf(simd, first + at, probe, found)
            {
                untried &= at_most(simd, &bounds, reduced_of(found.limit(0)));
            }
        }
    }

    /// Returns whether the limit has fallen.
    #[inline(always)]
    fn search_leaf<S: Simd>(
        &self,
        simd: S,
        leaf: usize,
        Probe { number, query, norm, scale }: Probe<'_>,
        found: &mut Found<'_>,
    ) -> bool {
        let columns = &self.values[leaf * query.len()..][..query.len()];
        let rows = &self.rows[leaf * LEAF..];
        for place in [0, LEAF / 2] {
            simd::prefetch(rows.as_ptr().wrapping_add(place));
        }
        let reduced = totals(
            simd,
            norm,
            query.len(),
            #[inline(always)]
            |col, part| load(simd, &columns[col], part) * scale - query[col],
            |_| false,
        );
        let mut near = at_most(simd, &reduced, reduced_of(found.limit(0)));
        if found.within.is_none() {
            near = shortlist(simd, &reduced, near, found.k);
        }
        let hits =
            line::places(near).map_while(|place| Some(hit(reduced[place], *rows.get(place)?)));
        near != 0 && found.offer(simd, 0, number, hits)
    }
}

/// A loaded query and how to measure from it.
#[derive(Clone, Copy)]
struct Probe<'a> {
    number: usize,
    query: &'a [f64],
    norm: Norm,
    scale: f64,
}

impl<T: Real> Engine for Tree<T> {
    fn search(&self, distance: &Distance, queries: Features<'_>, found: &mut Found<'_>) {
        let mut order = scratch::zeros::<u64>(queries.n_rows());
        if order.len() > 1 && self.first_rows.len() > LEAF {
            self.order(distance, queries, &mut order);
        } else {
            order.iter_mut().zip(0..).for_each(|(key, number)| *key = number);
        }
        let mut query = scratch::zeros(self.n_cols);
        for (at, number) in order.iter().map(|&number| number as usize).enumerate() {
            if let Some(&next) = order.get(at + 1) {
                let next = queries.rows(next as usize..next as usize + 1);
                with_values!(next, |dense| simd::prefetch(dense.raw_parts().0), |_| ());
            }
            let scale = distance.load(queries, number, &mut query);
            found.open(0);
            simd::dispatch!(simd::level(), simd => with_norm!(distance.norm, |norm| {
                self.search_one(simd, Probe { number, query: &query, norm, scale }, found)
            }));
            found.close(0, number);
        }
    }

    fn block_rows(&self) -> usize {
        // Enough for queries to share the leaves that they bring into the cache.
        self.first_rows.len().clamp(1 << 16, 1 << 19)
    }

    fn rows(&self) -> Rows<'_> {
        let mut values = vec![T::ZERO; self.rows.len() * self.n_cols];
        for (rows, columns) in self.rows.chunks(LEAF).zip(self.values.chunks(self.n_cols)) {
            for (place, &row) in rows.iter().enumerate() {
                let out = &mut values[row as usize * self.n_cols..];
                out.iter_mut().zip(columns).for_each(|(out, column)| *out = column[place]);
            }
        }
        let rows = FeatureMatrix::row_major(values, self.rows.len(), self.n_cols);
        Rows::own(rows.expect("a value for each row and column"))
    }
}
