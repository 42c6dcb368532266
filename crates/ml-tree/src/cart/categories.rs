//! Ordering a node's categories by their mean target, so that they can be searched like numbers.
//!
//! That finds the best subset for regression and for two classes (Fisher). With more classes, a few
//! orders are tried.

use ml_core::math::ordered_bits;
use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, u64x8};

use super::codes::{MISSING, Span};
use super::node::{Impurity, Node};
use super::search::{Query, Search};

/// With more than two classes, categories are ordered by the share of each of this many heaviest.
const MAX_ORDERS: usize = 4;
/// Rows take turns among this many sums, so that those of one category need not wait for each other.
const TURNS: usize = 4;
/// Up to this many categories, comparing all pairs beats sorting.
const FEW: usize = 32;
/// The low bits of a sort key, which hold a category's place.
const PLACE: u64 = u16::MAX as u64;

/// The categories of one column in one node. The rows are read once, and all else is done on sums.
#[derive(Default)]
pub(super) struct Categories {
    /// The codes in the node, rising.
    present: Vec<u32>,
    /// For each channel in turn, the sum of each of those.
    sums: Vec<f64>,
    weights: Vec<f64>,
    /// Their numbers of rows, where a leaf needs more than one.
    counts: Vec<f64>,
    /// Their places, by rising mean.
    order: Vec<u64>,
    /// All zeros between uses.
    by_code: Vec<[f64; TURNS]>,
}

/// Some codes: a bit for each below 64, and the others in rising order.
#[derive(Default)]
pub(super) struct CodeSet {
    low: u64,
    high: Vec<u32>,
}

impl CodeSet {
    #[inline(always)]
    pub(super) fn contains(&self, code: u32) -> bool {
        let is_low = (code < 64) & (self.low >> (code % 64) & 1 == 1);
        is_low | (!self.high.is_empty() && self.high.binary_search(&code).is_ok())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u32> {
        bits_of(self.low).chain(self.high.iter().copied())
    }
}

#[inline(always)]
fn bits_of(mut mask: u64) -> impl Iterator<Item = u32> {
    (0..mask.count_ones()).map(move |_| {
        let lowest = mask.trailing_zeros();
        mask &= mask - 1;
        lowest
    })
}

impl Categories {
    /// Finds the categories among the keys of `query`, and sums each channel for each of them.
    pub(super) fn count(&mut self, query: &Query<'_>, min_samples_leaf: usize) {
        let Query { node, keys, span, .. } = *query;
        let Self { present, sums, weights, counts, by_code, .. } = self;
        by_code.resize(by_code.len().max(span.high as usize + 1), [0.0; TURNS]);
        present.clear();
        if span.high < 64 {
            let mark = |mask: u64, code: &u32| mask | 1 << code;
            present.extend(bits_of(dispatch!(simd::level(), _ => keys.iter().fold(0, mark))));
        } else {
            let is_new =
                |&code: &u32| std::mem::replace(&mut by_code[code as usize][0], 1.0) == 0.0;
            present.extend(keys.iter().copied().filter(is_new));
            present.sort_unstable();
            present.iter().for_each(|&code| by_code[code as usize][0] = 0.0);
        }
        sums.clear();
        for channel in &node.channels {
            let (codes, amounts) = node.run(channel, keys);
            add_up(by_code, codes, amounts);
            take(by_code, present, sums);
        }
        weights.clear();
        weights.extend_from_slice(&sums[..present.len()]);
        if node.scoring.impurity != Impurity::Variance {
            for class in 1..node.channels.len() {
                let sums = &sums[class * present.len()..];
                weights.iter_mut().zip(sums).for_each(|(weight, sum)| *weight += sum);
            }
        }
        counts.clear();
        if min_samples_leaf > 1 {
            keys.iter().for_each(|&code| by_code[code as usize][0] += 1.0);
            take(by_code, present, counts);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.present.len()
    }

    /// The best split of the categories in the order of a channel's means, if it beats the query's.
    pub(super) fn best_split(
        &mut self,
        query: &Query<'_>,
        channel: usize,
        search: &mut Search,
    ) -> Option<(f64, CodeSet)> {
        let means = self.sums[channel * self.len()..].iter().zip(&self.weights);
        let key = |((sum, weight), place)| ordered_bits(sum / weight) & !PLACE | place;
        self.order.clear();
        self.order.extend(means.map(|(&sum, &weight)| (sum, weight)).zip(0u64..).map(key));
        sort_places(&mut self.order);
        let allowed = self.allowed_cuts(search.min_samples_leaf)?;
        let cut = search.in_groups(query, &self.sums, &self.order, allowed)?;
        Some((cut.score, self.listed(cut.key)))
    }

    /// The cuts that leave `least` rows on each side.
    fn allowed_cuts(&self, least: usize) -> Option<Span> {
        let (mut low, mut high) = (0, self.len() - 1);
        if least > 1 {
            let too_few = |rows: &mut f64, &place: &u64| {
                *rows += self.counts[place as usize];
                (*rows < least as f64).then_some(())
            };
            low = self.order.iter().scan(0.0, too_few).count();
            high -= self.order.iter().rev().scan(0.0, too_few).count();
        }
        (low < high).then(|| Span { low: low as u32, high: high as u32 - 1 })
    }

    /// The codes on one side of a cut. Unlisted categories go with missing values, so it is the side
    /// without those, or else the lighter.
    fn listed(&self, last_left: u32) -> CodeSet {
        let (first, second) = self.order.split_at(last_left as usize + 1);
        let pull = |side: &[u64]| {
            let weight: f64 = side.iter().map(|&place| self.weights[place as usize]).sum();
            (self.present[0] == MISSING && side.contains(&0), weight)
        };
        let mut listed = CodeSet::default();
        for &place in if pull(first) <= pull(second) { first } else { second } {
            match self.present[place as usize] {
                code @ ..64 => listed.low |= 1 << code,
                code => listed.high.push(code),
            }
        }
        listed.high.sort_unstable();
        listed
    }
}

#[inline(always)]
fn add_up(by_code: &mut [[f64; TURNS]], codes: &[u32], amounts: &[f64]) {
    let mut add = |codes: &[u32], amounts: &[f64]| {
        for (turn, (&code, amount)) in codes.iter().zip(amounts).enumerate() {
            by_code[code as usize][turn] += amount;
        }
    };
    let (codes, amounts) = (codes.as_chunks::<TURNS>(), amounts.as_chunks::<TURNS>());
    codes.0.iter().zip(amounts.0).for_each(|(codes, amounts)| add(codes, amounts));
    add(codes.1, amounts.1);
}

/// Moves the sums of the `present` codes to the end of `out`.
#[inline(always)]
fn take(by_code: &mut [[f64; TURNS]], present: &[u32], out: &mut Vec<f64>) {
    out.extend(
        present
            .iter()
            .map(|&code| std::mem::take(&mut by_code[code as usize]).into_iter().sum::<f64>()),
    );
}

/// Sorts distinct keys, and leaves only their places.
fn sort_places(keys: &mut [u64]) {
    if keys.len() > FEW {
        keys.sort_unstable();
        return keys.iter_mut().for_each(|key| *key &= PLACE);
    }
    let (mut padded, mut ranks) = ([0; FEW], [0; FEW]);
    padded[..keys.len()].copy_from_slice(keys);
    dispatch!(simd::level(), simd => {
        let (zero, one) = (u64x8::splat(simd, 0), u64x8::splat(simd, 1));
        for start in (0..keys.len()).step_by(8) {
            let (own, mut below) = (u64x8::from_slice(simd, &padded[start..start + 8]), zero);
            for &key in &*keys {
                below += own.simd_gt(key).select(one, zero);
            }
            below.store_slice(&mut ranks[start..start + 8]);
        }
    });
    (0..keys.len()).for_each(|place| keys[ranks[place] as usize] = place as u64);
}

/// About what each category beyond two adds to the best split's score by chance alone. Unless this is
/// taken off, a column of many categories wins most nodes with noise.
pub(super) fn luck_a_category(node: &Node, n_rows: usize) -> f64 {
    let Node { scoring, channels, amounts, .. } = node;
    let square = |weight: &f64| (weight * scoring.scale).powi(2);
    let (groups, rest) = amounts[..n_rows].as_chunks::<TURNS>();
    let add = |sums: [f64; TURNS], group: &[f64; TURNS]| {
        std::array::from_fn(|turn| sums[turn] + square(&group[turn]))
    };
    let sums = groups.iter().fold([0.0; TURNS], add);
    let squares: f64 = sums.into_iter().chain(rest.iter().map(square)).sum();
    // Each category's mean explains one row's worth of the impurity, and a split at the median of
    // those means keeps 2/π of that.
    let one_row = (scoring.perfect - scoring.baseline) * squares / scoring.weight.powi(2);
    std::f64::consts::FRAC_2_PI * one_row / (channels.len() - 1) as f64
}

/// The channels by whose means to order `n_categories`.
pub(super) fn leading_channels(node: &Node, n_categories: usize) -> impl Iterator<Item = usize> {
    let mut leading = [None; MAX_ORDERS];
    if node.channels.len() == 2 || n_categories == 2 {
        leading[0] = Some(1);
    } else {
        let mut channels: Vec<usize> = (0..node.channels.len()).collect();
        channels.sort_by(|&a, &b| node.channels[b].total.total_cmp(&node.channels[a].total));
        leading.iter_mut().zip(channels).for_each(|(slot, channel)| *slot = Some(channel));
    }
    leading.into_iter().flatten()
}
