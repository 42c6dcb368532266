//! Convolutions of several widths over a text, and the maximum over time.
//!
//! The [`Embedding`](super::Embedding) has already multiplied each token by each tap of each filter,
//! so a window is a sum of rows. Windows may hang over either end of the text. Only each filter's
//! best window is kept, and only it has a gradient.

use super::{Lookup, Signal};
use crate::matrix::Matrix;
use crate::tokens::Sequences;
use crate::vectors::*;

/// The projected columns hold, for each width and each of its taps, `n_filters` values.
#[derive(Clone, Copy)]
pub(crate) struct Filters<'a> {
    pub(crate) widths: &'a [usize],
    /// A whole number of cache lines.
    pub(crate) n_filters: usize,
}

#[derive(Default)]
pub(crate) struct Pooled {
    /// For each text, the best response of each filter, or 0 if that is more.
    pub(crate) best: Signal,
    /// Where in the text that window's last tap is.
    ends: Matrix,
}

impl Filters<'_> {
    pub(crate) fn forward(self, texts: &Sequences, lookup: &Lookup, pooled: &mut Pooled) {
        pooled.best.values.reshape(texts.len(), self.widths.len() * self.n_filters);
        pooled.ends.reshape(texts.len(), self.widths.len() * self.n_filters);
        vectorised!(pool(self, texts, lookup, pooled));
    }

    pub(crate) fn backward(self, texts: &Sequences, pooled: &Pooled, lookup: &mut Lookup) {
        lookup.projected.clear_deltas();
        for text in 0..texts.len() {
            let places = &lookup.places[texts.span(text)];
            let mut found = pooled.best.deltas.row(text).iter().zip(pooled.ends.row(text));
            let mut first = 0;
            for &width in self.widths {
                let filters = found.by_ref().take(self.n_filters).enumerate();
                for (filter, (&delta, &end)) in filters.filter(|(_, (delta, _))| **delta != 0.0) {
                    for (tap, place) in window(places, end as usize, width) {
                        let col = first + tap * self.n_filters + filter;
                        lookup.projected.deltas.row_mut(place)[col] += delta;
                    }
                }
                first += width * self.n_filters;
            }
        }
    }
}

/// The taps of a window that fall inside the text, each with its token's projected row.
#[inline(always)]
fn window(places: &[u32], end: usize, width: usize) -> impl Iterator<Item = (usize, usize)> {
    let inside = (end + 1).saturating_sub(width)..places.len().min(end + 1);
    inside.map(move |at| (at + width - 1 - end, places[at] as usize))
}

#[inline(always)]
fn pool<S: Simd>(
    simd: S,
    filters: Filters<'_>,
    texts: &Sequences,
    lookup: &Lookup,
    out: &mut Pooled,
) {
    let (Filters { widths, n_filters }, projected) = (filters, &lookup.projected.values);
    for text in 0..texts.len() {
        let (places, mut first) = (&lookup.places[texts.span(text)], 0);
        for (group, &width) in widths.iter().enumerate() {
            for at in starts(simd, n_filters) {
                let [mut best, mut best_end] = [splat(simd, 0.0); 2];
                for end in 0..places.len() + width - 1 {
                    let mut sum = splat(simd, 0.0);
                    for (tap, place) in window(places, end, width) {
                        sum += load(simd, projected.row(place), first + tap * n_filters + at);
                    }
                    best_end = sum.simd_gt(best).select(splat(simd, end as f32), best_end);
                    best = best.max(sum);
                }
                store(simd, out.best.values.row_mut(text), group * n_filters + at, best);
                store(simd, out.ends.row_mut(text), group * n_filters + at, best_end);
            }
            first += width * n_filters;
        }
    }
}
