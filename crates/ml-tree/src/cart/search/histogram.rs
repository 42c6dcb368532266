//! Many rows: count them into bins over the node's own span of keys, then score the running sums.

use ml_core::simd::prelude::*;
use ml_core::simd::{dispatch, f64x8, u32x16};

use super::tally::{Contest, Scorer, Tally, counting_from, with_scorer};
use super::{Cut, LANES, MAX_BINS, Query, Search};
use crate::cart::codes::Span;
use crate::cart::node::{Impurity, Node};

/// The bins of one channel, and a few to spare.
pub(super) const PLANE: usize = MAX_BINS + LANES;

impl Search {
    /// Exact if there are no more keys than `max_bins`; otherwise a bin holds a power of two of them.
    pub(super) fn in_histogram(
        &mut self,
        query: &Query<'_>,
        allowed: Span,
        max_bins: usize,
    ) -> Option<Cut> {
        let Query { node, keys, span, .. } = *query;
        let step = (span.high - span.low).div_ceil(max_bins as u32 - 1).next_power_of_two();
        // Rounding up gives the lowest key, often "zero" or "missing", a bin of its own.
        let (shift, offset) = (step.trailing_zeros(), (step - 1).wrapping_sub(span.low));
        let bin = move |key: u32| key.wrapping_add(offset) >> shift;
        let (first, last) = (bin(allowed.low), (allowed.high - span.low) >> shift);
        if first > last {
            return self.in_order(query, allowed);
        }

        self.start_planes(node);
        if self.spare_keys.len() < keys.len() {
            self.spare_keys.resize(keys.len(), 0);
        }
        let slots = &mut self.spare_keys[..keys.len()];
        dispatch!(self.level, simd => {
            // Often most rows have the lowest key. They take turns in the spare bins, so that no
            // addition has to wait for the one before.
            let spare = u32x16::from_fn(simd, |lane| (MAX_BINS + lane % LANES) as u32);
            for start in (0..keys.len()).step_by(16).map(|start| start.min(keys.len() - 16)) {
                let keys = u32x16::from_slice(simd, &keys[start..start + 16]);
                let bins = keys.simd_eq(span.low).select(spare, (keys + offset) >> shift);
                bins.store_slice(&mut slots[start..start + 16]);
            }
        });
        let planes = self.bins.as_chunks_mut::<PLANE>().0;
        for (plane, channel) in planes.iter_mut().zip(&node.channels) {
            let (slots, amounts) = node.run(channel, slots);
            slots.iter().zip(amounts).for_each(|(&slot, amount)| plane[slot as usize] += amount);
        }
        for (plane, carry) in planes.iter_mut().zip(&mut self.carries[..node.channels.len()]) {
            let [a, b, c, d, e, f, g, h] =
                std::mem::take(&mut plane.as_chunks_mut().0[MAX_BINS / LANES]);
            *carry = ((a + b) + (c + d)) + ((e + f) + (g + h));
        }
        let (score, cut) = self.score_bins(query, bin(span.high) as usize + 1, first, last)?;
        Some(Cut { score, key: span.low + (cut << shift), step })
    }

    /// The best cut of groups of rows that stand in `order`, given the `sums` of each channel in turn.
    pub(in crate::cart) fn in_groups(
        &mut self,
        query: &Query<'_>,
        sums: &[f64],
        order: &[u64],
        allowed: Span,
    ) -> Option<Cut> {
        self.start_planes(query.node);
        let (mut best, mut query) = (None, *query);
        for (start, groups) in (0..=allowed.high).step_by(MAX_BINS).zip(order.chunks(MAX_BINS)) {
            let planes = &mut self.bins.as_chunks_mut::<PLANE>().0[..query.node.channels.len()];
            for (channel, plane) in planes.iter_mut().enumerate() {
                let sums = &sums[channel * order.len()..];
                plane.iter_mut().zip(groups).for_each(|(bin, &group)| *bin = sums[group as usize]);
            }
            let (first, last) = (allowed.low.saturating_sub(start), allowed.high - start);
            if let Some((score, cut)) = self.score_bins(&query, groups.len(), first, last) {
                best = Some(Cut { score, key: start + cut, step: 1 });
                query.to_beat = score;
            }
        }
        best
    }

    pub(super) fn start_planes(&mut self, node: &Node) {
        let n_channels = node.channels.len();
        if self.carries.len() < n_channels {
            self.carries.resize(n_channels, 0.0);
            self.bins.resize(n_channels * PLANE, 0.0);
        }
        self.carries[..n_channels].fill(0.0);
    }

    /// Empties `n_bins` bins into the carries, and returns the best score and bin to cut after, of the
    /// bins from `first` to `last`.
    pub(super) fn score_bins(
        &mut self,
        query: &Query<'_>,
        n_bins: usize,
        first: u32,
        last: u32,
    ) -> Option<(f64, u32)> {
        let (planes, n_vectors) =
            (self.bins.as_chunks_mut().0, n_bins.min(MAX_BINS).div_ceil(LANES));
        dispatch!(self.level, simd => {
            let mut contest = Contest::new(simd, &mut self.board, first, last);
            with_scorer!(query.node, |scorer| match &mut self.carries[..scorer.channels.len()] {
                [first, second] => {
                    let mut carries = [*first, *second];
                    score_planes(simd, scorer, planes, &mut carries, n_vectors, &mut contest);
                    [*first, *second] = carries;
                }
                carries => score_planes(simd, scorer, planes, carries, n_vectors, &mut contest),
            });
            contest.winner(query)
        })
    }
}

#[inline(always)]
fn score_planes<S: Simd>(
    simd: S,
    scorer: Scorer<'_>,
    planes: &mut [[f64; PLANE]],
    carries: &mut [f64],
    n_vectors: usize,
    contest: &mut Contest<'_, S>,
) {
    let (planes, mut cuts) = (&mut planes[..carries.len()], counting_from(simd, 0.0));
    for vector in 0..n_vectors {
        let mut tally = Tally::new(simd);
        for (channel, (plane, carry)) in planes.iter_mut().zip(&mut *carries).enumerate() {
            let bins = std::mem::take(&mut plane.as_chunks_mut().0[vector]);
            let sums = running_sums(f64x8::load_array(simd, bins));
            tally.add(simd, scorer, channel, sums + *carry);
            *carry += sums[LANES - 1];
        }
        contest.enter(cuts, tally.scores(simd, scorer));
        cuts += LANES as f64;
    }
}

#[inline(always)]
fn running_sums<S: Simd>(mut values: f64x8<S>) -> f64x8<S> {
    values += values.shift_elements_right::<1>(0.0);
    values += values.shift_elements_right::<2>(0.0);
    values + values.shift_elements_right::<4>(0.0)
}
