//! Moves a cut that was found on a grid to the best place between its neighbours there.
//!
//! Few rows lie between those. The rows below them are summed into one stand-in for each channel, and
//! the rows above do not matter, so the exact search that follows is a small one.

use ml_core::simd::prelude::*;
use ml_core::simd::{dispatch, f64x8};

use super::{Cut, LANES, Query, Search};
use crate::cart::codes::Span;
use crate::cart::node::{Channel, Node};

#[derive(Default)]
pub(super) struct Window {
    node: Node,
    keys: Vec<u32>,
}

impl Search {
    pub(in crate::cart) fn refine(&mut self, query: &Query<'_>, cut: Cut) -> Cut {
        let Some(allowed) = self.allowed_cuts(query) else { return cut };
        let low = cut.key.saturating_sub(cut.step).max(allowed.low);
        let span = Span { low, high: (cut.key + cut.step).min(allowed.high) };
        let mut window = self.window.take().unwrap_or_default();
        dispatch!(self.level, simd => window.fill(simd, query, span));
        let Window { node, keys } = &*window;
        let small = Query { node, keys, span: span.with(span.high + 1), ..*query };
        let finer = self.best_allowed(&small, span, false);
        self.window = Some(window);
        finer.unwrap_or(cut)
    }
}

impl Window {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, query: &Query<'_>, span: Span) {
        self.node.scoring = query.node.scoring;
        self.node.channels.clear();
        self.node.amounts.clear();
        self.keys.clear();
        for channel in &query.node.channels {
            // Channels that share their samples share their keys.
            let is_shared = channel.first != channel.samples.start;
            self.keys.truncate(if is_shared { 0 } else { usize::MAX });
            let (start, first) = (self.keys.len(), self.node.amounts.len());
            let (keys, amounts) = query.node.run(channel, query.keys);
            let below = self.take(simd, keys, amounts, span);
            self.push(span.low, below);
            self.node.channels.push(Channel { samples: start..self.keys.len(), first, ..*channel });
        }
    }

    /// Copies the samples above the span's lowest key and inside it, and sums those below.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, keys: &[u32], amounts: &[f64], span: Span) -> f64 {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sums, mut rest) = (zero, 0.0);
        let ((keys, last_keys), (amounts, last_amounts)) =
            (keys.as_chunks::<LANES>(), amounts.as_chunks());
        for (keys, amounts) in keys.iter().zip(amounts) {
            let wide = f64x8::from_fn(simd, |lane| (keys[lane] as i32).into());
            let is_below = wide.simd_le(f64::from(span.low));
            sums += is_below.select(f64x8::load_array_ref(simd, amounts), zero);
            let mut inside = (wide.simd_le(f64::from(span.high)) & !is_below).to_bitmask();
            while inside != 0 {
                let lane = inside.trailing_zeros() as usize % LANES;
                self.push(keys[lane], amounts[lane]);
                inside &= inside - 1;
            }
        }
        for (&key, &amount) in last_keys.iter().zip(last_amounts) {
            rest += amount * f64::from(key <= span.low);
            if key.wrapping_sub(span.low + 1) < span.high - span.low {
                self.push(key, amount);
            }
        }
        sums.reduce_sum() + rest
    }

    #[inline(always)]
    fn push(&mut self, key: u32, amount: f64) {
        self.keys.push(key);
        self.node.amounts.push(amount);
    }
}
