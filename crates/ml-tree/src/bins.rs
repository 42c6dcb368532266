//! A column's values as bytes: bin 0 for a missing value, and up to 255 bins for the others.

use std::hint::select_unpredictable;

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, f64x8, u64x8};

use crate::rank::rank;
use crate::tree::threshold_between;

pub(crate) const MAX_BINS: usize = 255;
/// Up to this many edges, comparing a vector of values with them all beats searching.
const FEW_EDGES: usize = 32;
/// The values that are compared at a time.
const CHUNK: usize = 64;

#[derive(Clone, Debug)]
pub(crate) enum Bins {
    /// Bin `b` ends at `edges[b]`. The first edge is minus infinity, and infinity pads the last to a
    /// power of two.
    Numeric { edges: Vec<f64> },
    /// Bin `b` holds `categories[b - 1]`, which rise. Any other category counts as missing.
    Categorical { categories: Vec<u32>, bin_of: Vec<u8> },
}

impl Bins {
    /// Bins that end at these finite, rising thresholds, of which there are fewer than [`MAX_BINS`].
    pub(crate) fn numeric(thresholds: impl IntoIterator<Item = f64>) -> Self {
        let mut edges: Vec<f64> = [f64::NEG_INFINITY].into_iter().chain(thresholds).collect();
        edges.resize((edges.len() + 1).next_power_of_two(), f64::INFINITY);
        Self::Numeric { edges }
    }

    /// A bin for each of at most [`MAX_BINS`] rising categories.
    pub(crate) fn categorical(categories: Vec<u32>) -> Self {
        let mut bin_of = vec![0; categories.last().map_or(0, |&last| last as usize + 1)];
        categories
            .iter()
            .zip(1..=u8::MAX)
            .for_each(|(&category, bin)| bin_of[category as usize] = bin);
        Self::Categorical { categories, bin_of }
    }

    /// Fits at most `max_bins` bins to `values` and a further `n_zeros` zeros.
    pub(crate) fn learn(
        values: &[f64],
        n_zeros: usize,
        is_categorical: bool,
        max_bins: usize,
    ) -> Self {
        let value = |at: usize| values.get(at).copied().unwrap_or(0.0);
        let (ranks, distinct) = rank(values.len() + usize::from(n_zeros > 0), value);
        let mut counts = vec![0; distinct.len()];
        for (at, rank) in ranks.into_iter().enumerate() {
            counts[rank as usize] += if at < values.len() { 1 } else { n_zeros };
        }
        let (distinct, counts) = (&distinct[1..], &counts[1..]);
        if is_categorical {
            let mut commonest: Vec<usize> = (0..distinct.len()).collect();
            commonest.sort_by_key(|&at| std::cmp::Reverse(counts[at]));
            commonest.truncate(max_bins);
            commonest.sort_unstable();
            return Self::categorical(
                commonest.into_iter().map(|at| distinct[at] as u32).collect(),
            );
        }
        let threshold = |at: usize| threshold_between(distinct[at], distinct[at + 1]);
        Self::numeric(bin_ends(counts, max_bins).into_iter().map(threshold))
    }

    /// The number of bins, the missing one included.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numeric { edges } => edges.partition_point(|&edge| edge < f64::INFINITY) + 1,
            Self::Categorical { categories, .. } => categories.len() + 1,
        }
    }

    pub(crate) fn bin(&self, value: f64) -> u8 {
        self.bins([value])[0]
    }

    /// Writes the bin of `value(at)` to each place of `out`.
    #[inline]
    pub(crate) fn fill(&self, out: &mut [u8], value: impl Fn(usize) -> f64) {
        if let (Self::Numeric { edges }, n_bins @ 0..=FEW_EDGES) = (self, self.len()) {
            for (index, out) in out.chunks_mut(CHUNK).enumerate() {
                let mut values = [0.0; CHUNK];
                values[..out.len()]
                    .iter_mut()
                    .zip(index * CHUNK..)
                    .for_each(|(cell, at)| *cell = value(at));
                out.copy_from_slice(&count_edges_below(&edges[..n_bins - 1], &values)[..out.len()]);
            }
            return;
        }
        let (groups, rest) = out.as_chunks_mut::<8>();
        for (index, group) in groups.iter_mut().enumerate() {
            *group = self.bins(std::array::from_fn(|lane| value(8 * index + lane)));
        }
        rest.iter_mut().zip(8 * groups.len()..).for_each(|(bin, at)| *bin = self.bin(value(at)));
    }

    /// Several binary searches in step hide each other's waits.
    #[inline(always)]
    fn bins<const N: usize>(&self, values: [f64; N]) -> [u8; N] {
        match self {
            Self::Numeric { edges } => {
                let (mut bins, mut step) = ([0; N], edges.len() / 2);
                while step > 0 {
                    for (bin, value) in bins.iter_mut().zip(values) {
                        *bin =
                            select_unpredictable(edges[*bin + step - 1] < value, *bin + step, *bin);
                    }
                    step /= 2;
                }
                bins.map(|bin| bin as u8)
            }
            Self::Categorical { bin_of, .. } => values.map(|value| {
                let is_whole = f64::from(value as u32) == value;
                bin_of.get(value as u32 as usize).map_or(0, |&bin| bin * u8::from(is_whole))
            }),
        }
    }
}

fn count_edges_below(edges: &[f64], values: &[f64; CHUNK]) -> [u8; CHUNK] {
    let mut bins = [0; CHUNK];
    dispatch!(simd::level(), simd => {
        let (zero, one) = (u64x8::splat(simd, 0), u64x8::splat(simd, 1));
        for (bins, values) in bins.as_chunks_mut::<32>().0.iter_mut().zip(values.as_chunks::<32>().0) {
            let mut counts = [zero; 4];
            for &edge in edges {
                for (count, values) in counts.iter_mut().zip(values.as_chunks().0) {
                    *count += f64x8::load_array_ref(simd, values).simd_gt(edge).select(one, zero);
                }
            }
            for (bins, count) in bins.as_chunks_mut::<8>().0.iter_mut().zip(counts) {
                bins.iter_mut().zip(count.as_slice()).for_each(|(bin, &count)| *bin = count as u8);
            }
        }
    });
    bins
}

/// The places of the distinct values after which a bin ends. A value that would fill a bin gets one of
/// its own, and the others share the remaining bins evenly.
fn bin_ends(counts: &[usize], max_bins: usize) -> Vec<usize> {
    let last = counts.len().saturating_sub(1);
    if counts.len() <= max_bins {
        return (0..last).collect();
    }
    let total: usize = counts.iter().sum();
    let is_heavy = |at: usize| counts[at] * max_bins >= total;
    let heavy = (0..counts.len()).filter(|&at| is_heavy(at));
    let (mut bins_left, mut rows_left) =
        heavy.fold((max_bins, total), |(bins, rows), at| (bins - 1, rows - counts[at]));
    let (mut ends, mut filled) = (Vec::new(), 0);
    for (at, &count) in counts[..last].iter().enumerate() {
        filled += if is_heavy(at) { 0 } else { count };
        let margin = if is_heavy(at + 1) { 2 } else { 1 };
        if is_heavy(at) || (bins_left > 1 && filled * margin * bins_left >= rows_left) {
            ends.push(at);
            (bins_left, rows_left, filled) =
                (bins_left - usize::from(!is_heavy(at)), rows_left - filled, 0);
        }
    }
    ends.truncate(max_bins - 1);
    ends
}
