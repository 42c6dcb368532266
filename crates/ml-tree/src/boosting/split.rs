//! The best split of a node, from its running sums. Everything here is in the units of the rounded
//! gradients and Hessians.

use ml_core::math::ordered_bits;
use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, f64x8, i64x8, u64x8};

use super::binned::Column;
use super::histogram::{LANES, Pair, unpack};
use crate::bins::Bins;
use crate::tree::{TWO_TO_52, Test};

/// Up to this many categories are tried one against the rest; more are sorted by their mean gradient.
const FEW_CATEGORIES: usize = 4;
/// The most categories on the listed side.
const MAX_LISTED: usize = 32;
/// In sorting and scoring categories, this many rows' worth of L2 keeps chance from choosing them.
pub(super) const CATEGORY_L2_ROWS: f64 = 10.0;

/// Which bins go left.
#[derive(Clone, Debug)]
enum Rule {
    /// `missing_right` is `None` if the node has no missing value.
    UpTo {
        bin: u8,
        missing_right: Option<bool>,
    },
    Listed(Vec<u8>),
}

#[derive(Clone, Debug)]
pub(super) struct Split {
    pub(super) col: usize,
    /// Twice the fall in the loss, to second order.
    pub(super) gain: f64,
    pub(super) left: Pair,
    rule: Rule,
}

/// One node, as the search sees it.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) total: Pair,
    pub(super) l2: f64,
    pub(super) category_l2: f64,
    /// The least Hessian of a child.
    pub(super) min_hessian: f64,
    /// The least Hessian of a listed category.
    pub(super) min_category: f64,
    /// The least gain that rounding cannot explain.
    pub(super) min_gain: f64,
    /// The direction that each column must keep; empty if none is constrained.
    pub(super) monotonic: &'a [i8],
    /// What those constraints allow the node's values.
    pub(super) bounds: [f64; 2],
}

impl Search<'_> {
    /// The best split among `cols`, which lie in the band of `histogram`; of equals, the first.
    pub(super) fn best(
        &self,
        columns: &[Column],
        cols: &[usize],
        histogram: &[Pair],
    ) -> Option<Split> {
        let (mut best, baseline) = (None, self.score(self.total, self.l2));
        let mut to_beat = baseline * (1.0 + 1e-13) + self.min_gain;
        dispatch!(simd::level(), simd => {
            for &col in cols {
                let sums = &histogram[columns[col].slots.clone()];
                let mut keep = |score: f64, left, rule| {
                    best = Some(Split { col, gain: score - baseline, left, rule });
                    score
                };
                if let Bins::Categorical { categories, .. } = &columns[col].bins {
                    if let Some((score, left, listed)) = self.best_subset(&sums[..=categories.len()], to_beat) {
                        to_beat = keep(score, left, Rule::Listed(listed));
                    }
                    continue;
                }
                // One side of any cut is without the zeros, and in a sparse column it is often too light.
                let zero = usize::from(columns[col].zero);
                if unpack(self.total - (sums[zero] - sums[zero - 1])).1 < self.min_hessian {
                    continue;
                }
                // The running sums start with the missing values, which puts those on the left.
                let direction = self.monotonic.get(col).copied();
                for moved in [0, sums[0]].into_iter().take(1 + usize::from(sums[0] != 0)) {
                    if let Some((score, bin)) = self.best_cut(simd, sums, moved, direction, to_beat) {
                        let missing_right = (sums[0] != 0).then_some(moved != 0);
                        to_beat = keep(score, sums[bin] - moved, Rule::UpTo { bin: bin as u8, missing_right });
                    }
                }
            }
        });
        best
    }

    /// The value of a leaf with this sum.
    pub(super) fn value(&self, pair: Pair) -> f64 {
        self.value_under(pair, self.l2)
    }

    fn value_under(&self, pair: Pair, l2: f64) -> f64 {
        let (gradient, hessian) = unpack(pair);
        (-gradient / (hessian + l2).max(1.0)).clamp(self.bounds[0], self.bounds[1])
    }

    fn score(&self, pair: Pair, l2: f64) -> f64 {
        let ((gradient, hessian), value) = (unpack(pair), self.value_under(pair, l2));
        -value * (2.0 * gradient + (hessian + l2) * value)
    }

    /// The best score and last left bin, with the pair `moved` taken from the left to the right.
    #[inline(always)]
    fn best_cut<S: Simd>(
        &self,
        simd: S,
        sums: &[Pair],
        moved: Pair,
        direction: Option<i8>,
        to_beat: f64,
    ) -> Option<(f64, usize)> {
        let (gradient, hessian) = unpack(self.total);
        let (mut top, mut top_at) = (f64x8::splat(simd, to_beat), f64x8::splat(simd, 0.0));
        let mut at = f64x8::from_fn(simd, |lane| lane as f64);
        for vector in sums.as_chunks().0 {
            let [g_left, h_left] = unpack_lanes(i64x8::load_array_ref(simd, vector) - moved);
            let (g_right, h_right) = (-g_left + gradient, -h_left + hessian);
            let mut allowed = h_left.min(h_right).simd_ge(self.min_hessian);
            let (h_left, h_right) = (h_left + self.l2, h_right + self.l2);
            let scores = if let Some(direction) = direction {
                let [low, high] = self.bounds;
                let left = (-g_left / h_left).max(low).min(high);
                let right = (-g_right / h_right).max(low).min(high);
                allowed &= ((right - left) * f64::from(direction)).simd_ge(0.0);
                -(left * h_left.mul_add(left, g_left * 2.0)
                    + right * h_right.mul_add(right, g_right * 2.0))
            } else {
                (g_left * g_left).mul_add(h_right, g_right * g_right * h_left) / (h_left * h_right)
            };
            let is_better = allowed & scores.simd_gt(top);
            (top, top_at) = (is_better.select(scores, top), is_better.select(at, top_at));
            at += LANES as f64;
        }
        let score = top.reduce_max();
        (score > to_beat)
            .then(|| (score, top.simd_eq(score).select(top_at, at).reduce_min() as usize))
    }

    /// The best score, left sum and listed bins of a categorical column.
    #[inline(never)]
    fn best_subset(&self, sums: &[Pair], mut to_beat: f64) -> Option<(f64, Pair, Vec<u8>)> {
        let mut present: Vec<(u8, Pair)> =
            (1..sums.len()).map(|bin| (bin as u8, sums[bin] - sums[bin - 1])).collect();
        present.retain(|&(_, pair)| unpack(pair).1 >= self.min_category);
        let mut best = None;
        let mut consider = |run: &[(u8, Pair)], left: Pair, l2: f64| {
            let score = self.score(left, l2) + self.score(self.total - left, l2);
            if score > to_beat
                && unpack(left).1.min(unpack(self.total - left).1) >= self.min_hessian
            {
                best = Some((score, left, run.iter().map(|&(bin, _)| bin).collect::<Vec<_>>()));
                to_beat = score;
            }
        };
        if sums.len() <= FEW_CATEGORIES + 1 {
            present.chunks(1).for_each(|one| consider(one, one[0].1, self.l2));
            return best;
        }
        let l2 = self.l2 + self.category_l2;
        let mean = |&(_, pair): &(u8, Pair)| unpack(pair).0 / (unpack(pair).1 + self.category_l2);
        present.sort_by_cached_key(|category| ordered_bits(mean(category)));
        for _ in 0..2 {
            let mut left = 0;
            for len in 1..=present.len().div_ceil(2).min(MAX_LISTED) {
                left += present[len - 1].1;
                consider(&present[..len], left, l2);
            }
            present.reverse();
        }
        best
    }
}

/// [`unpack`] in lanes. Set into the mantissa of 2^52, an integer needs no conversion.
#[inline(always)]
fn unpack_lanes<S: Simd>(pairs: i64x8<S>) -> [f64x8<S>; 2] {
    const BIAS: u64 = 1 << 31;
    let bits: u64x8<S> = pairs.bitcast();
    let gradients = f64x8::from_bits((bits >> 32) ^ (TWO_TO_52.to_bits() | BIAS));
    let hessians = f64x8::from_bits((bits & u64::from(u32::MAX)) | TWO_TO_52.to_bits());
    [gradients - (TWO_TO_52 + BIAS as f64), hessians - TWO_TO_52]
}

impl Split {
    /// The split as a tree's test, and the side that it gives each bin.
    pub(super) fn test(&self, total: Pair, bins: &Bins) -> (Test, [bool; 256]) {
        let mut goes_left = [false; 256];
        match (&self.rule, bins) {
            (&Rule::UpTo { bin, missing_right }, Bins::Numeric { edges }) => {
                // Missing values that were never seen follow the heavier side.
                let missing_right =
                    missing_right.unwrap_or(2.0 * unpack(self.left).1 <= unpack(total).1);
                goes_left[usize::from(missing_right)..=usize::from(bin)].fill(true);
                (Test::AtMost { threshold: edges[usize::from(bin)], missing_right }, goes_left)
            }
            (Rule::Listed(listed), Bins::Categorical { categories, .. }) => {
                listed.iter().for_each(|&bin| goes_left[usize::from(bin)] = true);
                let listed =
                    categories.iter().zip(&goes_left[1..]).filter(|(_, is_left)| **is_left);
                (Test::OneOf(listed.map(|(&category, _)| category).collect()), goes_left)
            }
            _ => unreachable!("a rule has the kind of its column"),
        }
    }
}
