//! Ward and centroid linkage, from the clusters' centroids alone.
//!
//! Slots start in the order of the k-d tree, so a block of them is a small region. Each block keeps a
//! box around its centroids, and a search measures only the blocks whose box could beat its best.

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Context, Features, Result, math};
use ml_neighbors::Line;

use super::merging::{Slots, merge_all};
use crate::graph::{Edge, LEAF, places};

/// Columns between two tests of whether a block can still hold anything nearer.
const STRETCH: usize = 32;

struct Centroids {
    ward: bool,
    n_cols: usize,
    /// For each block and column, the values; NaN in an empty slot.
    values: Vec<Line>,
    /// One over the size of each cluster.
    shares: Vec<Line>,
    /// For each group of blocks and column, the least and the greatest values of the blocks.
    boxes: Vec<[Line; 2]>,
    /// For each group, the largest share in each block.
    largest_shares: Vec<Line>,
}

/// The merges of the rows of `x`, which `rows` lists with near ones together.
pub(super) fn merges(
    x: Features<'_>,
    rows: &[u32],
    ward: bool,
    context: &Context,
) -> Result<Vec<Edge>> {
    let (n_cols, n_blocks) = (x.n_cols(), rows.len().div_ceil(LEAF));
    // An offset would round the centroids, and extreme units would overflow their squares.
    let mut ends = vec![[f64::INFINITY, f64::NEG_INFINITY]; n_cols];
    for row in 0..rows.len() {
        x.for_each_in_row(row, |col, v| ends[col] = [ends[col][0].min(v), ends[col][1].max(v)]);
    }
    let origin = |[low, high]: [f64; 2]| 0f64.clamp(low, high);
    let largest = ends.iter().flat_map(|&pair| pair.map(|end| (end - origin(pair)).abs()));
    let unit = math::power_of_two_below(largest.fold(0.0, f64::max) / 1e120);
    let mut values = vec![[f64::NAN; LEAF]; n_blocks * n_cols];
    for (slot, &row) in rows.iter().enumerate() {
        x.for_each_in_row(row as usize, |col, value| {
            values[slot / LEAF * n_cols + col][slot % LEAF] = (value - origin(ends[col])) / unit;
        });
    }
    let n_groups = n_blocks.div_ceil(LEAF);
    let mut slots = Centroids {
        ward,
        n_cols,
        values,
        shares: vec![[1.0; LEAF]; n_blocks],
        boxes: vec![[[0.0; LEAF]; 2]; n_groups * n_cols],
        largest_shares: vec![[1.0; LEAF]; n_groups],
    };
    (0..n_blocks).for_each(|block| slots.enclose(block));
    let mut edges = merge_all(&mut slots, rows, context)?;
    edges.iter_mut().for_each(|edge| edge.height = edge.height.sqrt() * unit);
    Ok(edges)
}

impl Centroids {
    fn enclose(&mut self, block: usize) {
        let (n_cols, group, at) = (self.n_cols, block / LEAF, block % LEAF);
        let columns = &self.values[block * n_cols..][..n_cols];
        simd::dispatch!(simd::level(), simd => {
            for ([low, high], column) in self.boxes[group * n_cols..].iter_mut().zip(columns) {
                [low[at], high[at]] = ends(simd, column);
            }
            self.largest_shares[group][at] = ends(simd, &self.shares[block])[1].max(0.0);
        });
    }

    /// Turns squared distances into the squared heights of merges with clusters of these shares.
    #[inline(always)]
    fn weigh<S: Simd>(&self, simd: S, mut squares: Line, own: f64, shares: &Line) -> Line {
        if self.ward {
            for (part, shares) in
                squares.as_chunks_mut::<8>().0.iter_mut().zip(shares.as_chunks().0)
            {
                let doubled = f64x8::load_array_ref(simd, part) * 2.0;
                *part = (doubled / (f64x8::load_array_ref(simd, shares) + own)).to_array();
            }
        }
        squares
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, slot: usize) -> Option<(f64, usize)> {
        let (n_cols, home, place) = (self.n_cols, slot / LEAF, slot % LEAF);
        let (own, share) = (&self.values[home * n_cols..][..n_cols], self.shares[home][place]);
        // Only a centroid can move nearer to others, so only that linkage looks at higher slots.
        let n_blocks = if self.ward { home + 1 } else { self.shares.len() };
        let mut best = (f64::INFINITY, slot);
        let others = if self.ward { (1 << place) - 1 } else { !(1 << place) };
        self.search_block(simd, (own, place, share), home, others, &mut best);
        for group in (0..=home / LEAF).rev().chain(home / LEAF + 1..n_blocks.div_ceil(LEAF)) {
            let mut bounds = [0.0; LEAF];
            for ([low, high], own) in self.boxes[group * n_cols..].iter().zip(own) {
                for at in 0..LEAF {
                    let (below, above) = (low[at] - own[place], own[place] - high[at]);
                    let gap = if below > above { below } else { above };
                    let gap = if gap > 0.0 { gap } else { 0.0 };
                    bounds[at] += gap * gap;
                }
            }
            let bounds = self.weigh(simd, bounds, share, &self.largest_shares[group]);
            let mut untried = u32::MAX >> ((group + 1) * LEAF).saturating_sub(n_blocks);
            untried &= !(u32::from(group == home / LEAF) << (home % LEAF));
            untried &= below(simd, &bounds, best.0);
            while untried != 0 {
                let at = untried.ilog2() as usize;
                untried ^= 1 << at;
                if bounds[at] < best.0 {
                    self.search_block(simd, (own, place, share), group * LEAF + at, !0, &mut best);
                }
            }
        }
        Some(best).filter(|best| best.1 != slot)
    }

    #[inline(always)]
    fn search_block<S: Simd>(
        &self,
        simd: S,
        (own, place, share): (&[Line], usize, f64),
        block: usize,
        allowed: u32,
        best: &mut (f64, usize),
    ) {
        let columns = &self.values[block * own.len()..][..own.len()];
        let (mut squares, mut heights, mut nearer) = ([0.0; LEAF], [0.0; LEAF], 0);
        for (own, columns) in own.chunks(STRETCH).zip(columns.chunks(STRETCH)) {
            for (own, column) in own.iter().zip(columns) {
                for at in 0..LEAF {
                    let gap = column[at] - own[place];
                    squares[at] += gap * gap;
                }
            }
            heights = self.weigh(simd, squares, share, &self.shares[block]);
            nearer = below(simd, &heights, best.0) & allowed;
            if nearer == 0 {
                return;
            }
        }
        for at in places(nearer) {
            if heights[at] <= best.0 {
                *best = (heights[at], block * LEAF + at);
            }
        }
    }
}

/// A bit for each value below `limit`.
#[inline(always)]
fn below<S: Simd>(simd: S, values: &Line, limit: f64) -> u32 {
    let mut bits = 0;
    for (at, part) in values.as_chunks::<8>().0.iter().enumerate() {
        bits |= f64x8::load_array_ref(simd, part).simd_lt(limit).to_bitmask() << (8 * at);
    }
    bits as u32
}

/// The least and the greatest of the values that are not NaN.
#[inline(always)]
fn ends<S: Simd>(simd: S, values: &Line) -> [f64; 2] {
    let mut low = f64x8::splat(simd, f64::INFINITY);
    let mut high = -low;
    for part in values.as_chunks::<8>().0 {
        let part = f64x8::load_array_ref(simd, part);
        (low, high) = (part.simd_lt(low).select(part, low), part.simd_gt(high).select(part, high));
    }
    [low.reduce_min(), high.reduce_max()]
}

impl Slots for Centroids {
    fn nearest(&self, slot: usize) -> Option<(f64, usize)> {
        simd::dispatch!(simd::level(), simd => self.search(simd, slot))
    }

    fn merge(&mut self, low: usize, high: usize) {
        let shares = self.shares.as_flattened_mut();
        let sizes = [low, high].map(|slot| shares[slot].recip().round());
        (shares[low], shares[high]) = (f64::NAN, (sizes[0] + sizes[1]).recip());
        let pull = sizes[0] / (sizes[0] + sizes[1]);
        for col in 0..self.n_cols {
            let from = &mut self.values[low / LEAF * self.n_cols + col][low % LEAF];
            let from = std::mem::replace(from, f64::NAN);
            let to = &mut self.values[high / LEAF * self.n_cols + col][high % LEAF];
            *to += (from - *to) * pull;
        }
        self.enclose(low / LEAF);
        self.enclose(high / LEAF);
    }
}
