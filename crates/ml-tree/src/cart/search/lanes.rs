//! Few rows or few cuts: each cut has a lane, and every row adds itself to the lanes it is left of.

use ml_core::simd::prelude::*;
use ml_core::simd::{dispatch, f64x8};

use super::tally::{Contest, Scorer, Tally, counting_from, sum_up_to, with_scorer};
use super::{Cut, FEW_ROWS, LANES, Query, Search};
use crate::cart::codes::Span;
use crate::cart::node::Impurity;

impl Search {
    pub(super) fn in_lanes(&mut self, query: &Query<'_>, allowed: Span) -> Option<Cut> {
        let n_rows = query.keys.len();
        if allowed.low == allowed.high && n_rows > FEW_ROWS {
            return dispatch!(self.level, simd => self.score_one_cut(simd, query, allowed.low));
        }
        // The padding holds older keys. As cuts they are redundant, not wrong.
        if self.wide_keys.len() < n_rows + 2 * LANES {
            self.wide_keys.resize(n_rows + 2 * LANES, 0.0);
        }
        let (score, key) = dispatch!(self.level, simd => {
            with_scorer!(query.node, |scorer| self.compare_all(simd, query, scorer, allowed))
        })?;
        Some(Cut { score, key, step: 1 })
    }

    /// With a single cut, as a one-hot column has, the lanes hold rows instead.
    #[inline(always)]
    fn score_one_cut<S: Simd>(&mut self, simd: S, query: &Query<'_>, cut: u32) -> Option<Cut> {
        let (node, mut tally) = (query.node, Tally::new(simd));
        for (index, channel) in node.channels.iter().enumerate() {
            let (keys, amounts) = node.run(channel, query.keys);
            let left = sum_up_to(simd, cut, keys, amounts);
            tally.add(simd, Scorer::of(node), index, f64x8::splat(simd, left));
        }
        let mut contest = Contest::new(simd, &mut self.board, cut, cut);
        contest.enter(counting_from(simd, f64::from(cut)), tally.scores(simd, Scorer::of(node)));
        contest.winner(query).map(|(score, key)| Cut { score, key, step: 1 })
    }

    #[inline(always)]
    fn compare_all<S: Simd>(
        &mut self,
        simd: S,
        query: &Query<'_>,
        scorer: Scorer<'_>,
        allowed: Span,
    ) -> Option<(f64, u32)> {
        let keys = self.wide_keys.as_mut_slice();
        for (wide, &key) in keys.iter_mut().zip(query.keys) {
            *wide = key.into();
        }
        // The cuts are the rows' own keys or all the allowed keys, whichever are fewer.
        let (n_rows, n_allowed) = (query.keys.len(), (allowed.high - allowed.low) as usize + 1);
        let mut contest = Contest::new(simd, &mut self.board, allowed.low, allowed.high);
        let n_cuts = n_rows.min(n_allowed);
        for start in (0..n_cuts).step_by(2 * LANES) {
            let cuts = if n_allowed < n_rows {
                let first = counting_from(simd, f64::from(allowed.low + start as u32));
                [first, first + LANES as f64]
            } else {
                let (first, second) = keys[start..start + 2 * LANES].split_at(LANES);
                [f64x8::from_slice(simd, first), f64x8::from_slice(simd, second)]
            };
            if n_cuts - start <= LANES {
                score_cuts(simd, query, scorer, keys, [cuts[0]], &mut contest);
            } else {
                score_cuts(simd, query, scorer, keys, cuts, &mut contest);
            }
        }
        contest.winner(query)
    }
}

#[inline(always)]
fn score_cuts<S: Simd, const N: usize>(
    simd: S,
    query: &Query<'_>,
    scorer: Scorer<'_>,
    keys: &[f64],
    cuts: [f64x8<S>; N],
    contest: &mut Contest<'_, S>,
) {
    let node = query.node;
    let mut tallies = [Tally::new(simd); N];
    if let (Impurity::Variance, [weights, residuals]) = (scorer.impurity, scorer.channels) {
        let ((keys, weights), (_, residuals)) =
            (node.run(weights, keys), node.run(residuals, keys));
        let [weights, residuals] = sums_left_of(simd, cuts, keys, [weights, residuals]);
        for at in 0..N {
            tallies[at].add(simd, scorer, 0, weights[at]);
            tallies[at].add(simd, scorer, 1, residuals[at]);
        }
    } else {
        for (index, channel) in scorer.channels.iter().enumerate() {
            let (keys, amounts) = node.run(channel, keys);
            let [left] = sums_left_of(simd, cuts, keys, [amounts]);
            for at in 0..N {
                tallies[at].add(simd, scorer, index, left[at]);
            }
        }
    }
    for at in 0..N {
        contest.enter(cuts[at], tallies[at].scores(simd, scorer));
    }
}

/// The sums to the left of the `cuts`, for each of some channels over the same rows.
#[inline(always)]
fn sums_left_of<S: Simd, const N: usize, const CHANNELS: usize>(
    simd: S,
    cuts: [f64x8<S>; N],
    keys: &[f64],
    amounts: [&[f64]; CHANNELS],
) -> [[f64x8<S>; N]; CHANNELS] {
    let mut sums = [[f64x8::splat(simd, 0.0); N]; CHANNELS];
    for (row, &key) in keys.iter().enumerate() {
        for (sums, amounts) in sums.iter_mut().zip(amounts) {
            for at in 0..N {
                sums[at] = cuts[at].simd_ge(key).select(sums[at] + amounts[row], sums[at]);
            }
        }
    }
    sums
}
