//! Reads the codes of a node's rows out of their columns.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, u32x16};

use super::codes::{CHUNK, Codes, Span, Store, Strided};
use super::node::{Node, Sample};
use super::splitter::BATCH;
use crate::rank::float_key;

const LANES: usize = 16;

/// The codes of a few columns in one node, side by side.
#[derive(Default)]
pub(super) struct Strips {
    /// With room to read a vector past the last.
    codes: Vec<u32>,
    len: usize,
    lanes: [(usize, Span); BATCH],
}

impl Strips {
    /// A column's number, codes and span. If the span is one code, the codes may be anything.
    #[inline]
    pub(super) fn lane(&self, lane: usize) -> (usize, &[u32], Span) {
        let (feature, span) = self.lanes[lane];
        (feature, &self.codes[lane * self.len..][..self.len], span)
    }

    /// The places of the highest code up to `last_left` and of the lowest above it, with `shift` taken
    /// from every code first.
    #[inline]
    pub(super) fn nearest(&self, lane: usize, shift: u32, last_left: u32) -> [usize; 2] {
        let codes = &self.codes[lane * self.len..];
        dispatch!(simd::level(), simd => {
            let far = u32x16::splat(simd, u32::MAX);
            let mut places = u32x16::from_fn(simd, |lane| lane as u32);
            let (mut gaps, mut found) = ([far; 2], [far; 2]);
            for codes in &codes.as_chunks().0[..self.len.div_ceil(LANES)] {
                // On the wrong side a gap wraps round, and is larger than any on the right side.
                let above = u32x16::load_array_ref(simd, codes) - shift.wrapping_add(last_left).wrapping_add(1);
                for (side, gap) in [!above, above].into_iter().enumerate() {
                    let is_nearer = gap.simd_lt(gaps[side]) & places.simd_lt(self.len as u32);
                    gaps[side] = is_nearer.select(gap, gaps[side]);
                    found[side] = is_nearer.select(places, found[side]);
                }
                places += LANES as u32;
            }
            let below = gaps[0].simd_eq(gaps[0].reduce_min()).select(found[0], far).reduce_min();
            let above = gaps[1].simd_eq(gaps[1].reduce_min()).select(found[1], far).reduce_min();
            [below as usize, above as usize]
        })
    }

    pub(super) fn gather(
        &mut self,
        codes: &Codes<'_>,
        features: &[usize],
        node: &Node,
        samples: &[Sample],
    ) {
        self.len = samples.len();
        if self.codes.len() < features.len() * self.len + LANES {
            self.codes.resize(features.len() * self.len + LANES, 0);
        }
        for (lane, &feature) in self.lanes.iter_mut().zip(features) {
            *lane = (feature, Span::EMPTY);
        }
        for (index, chunk) in samples.chunks(CHUNK).enumerate() {
            for (lane, (feature, span)) in self.lanes[..features.len()].iter_mut().enumerate() {
                let out = &mut self.codes[lane * self.len + index * CHUNK..];
                *span = match &codes.columns[*feature].store {
                    Store::Bits { low, bits } => {
                        let (low, bits) = (*low, bits.as_slice());
                        gather_with(chunk, out, *span, |row| {
                            low + (bits[row as usize / 32] >> (row % 32) & 1)
                        })
                    }
                    Store::Bytes(column) => column.gather(chunk, out, *span),
                    Store::Shorts(column) => column.gather(chunk, out, *span),
                    Store::Words(column) => column.gather(chunk, out, *span),
                    Store::Floats(x) => {
                        gather_with(chunk, out, *span, |row| float_key(x.get(row as usize, 0)))
                    }
                    Store::Sparse { .. } if index > 0 => continue,
                    Store::Sparse { rows, codes, zero } => {
                        gather_sparse(rows, codes, *zero, node, samples, &mut out[..self.len])
                    }
                };
            }
        }
    }
}

impl<T: Copy + Into<u32>> Strided<T> {
    #[inline(always)]
    fn gather(&self, samples: &[Sample], out: &mut [u32], span: Span) -> Span {
        let (column, stride) = (&self.tile[self.first..], self.stride);
        gather_with(samples, out, span, |row| column[row as usize * stride].into())
    }
}

/// Writes each sample's code, and widens `span` to hold them.
#[inline(always)]
fn gather_with(
    samples: &[Sample],
    out: &mut [u32],
    mut span: Span,
    code: impl Fn(u32) -> u32,
) -> Span {
    if samples.len() < 2 * LANES {
        for (out, sample) in out.iter_mut().zip(samples) {
            *out = code(sample.row);
            span = span.with(*out);
        }
        return span;
    }
    // With nothing waiting on the loads, more of them are in flight at once.
    let out = &mut out[..samples.len()];
    for (out, samples) in out.as_chunks_mut::<4>().0.iter_mut().zip(samples.as_chunks::<4>().0) {
        (0..4).for_each(|at| out[at] = code(samples[at].row));
    }
    (out.len() - 3..out.len()).for_each(|at| out[at] = code(samples[at].row));
    widen(span, out)
}

/// `codes` must fill a vector.
#[inline]
fn widen(span: Span, codes: &[u32]) -> Span {
    dispatch!(simd::level(), simd => {
        let (mut low, mut high) = (u32x16::splat(simd, span.low), u32x16::splat(simd, span.high));
        for vector in codes.as_chunks().0.iter().chain(codes.last_chunk()) {
            let codes = u32x16::load_array_ref(simd, vector);
            (low, high) = (low.min(codes), high.max(codes));
        }
        Span { low: low.reduce_min(), high: high.reduce_max() }
    })
}

/// Looks the node's rows up among the column's, or the reverse, whichever is less work.
fn gather_sparse(
    rows: &[u32],
    codes: &[u32],
    zero: u32,
    node: &Node,
    samples: &[Sample],
    out: &mut [u32],
) -> Span {
    if samples.len() * 8 < rows.len() {
        let code = |row| rows.binary_search(&row).map_or(zero, |at| codes[at]);
        return gather_with(samples, out, Span::EMPTY, code);
    }
    let (mut span, mut n_stored) = (Span::EMPTY, 0);
    for (&row, &code) in rows.iter().zip(codes) {
        let Some(place) = node.place_of(row) else { continue };
        if n_stored == 0 {
            out.fill(zero);
        }
        (out[place], span, n_stored) = (code, span.with(code), n_stored + 1);
    }
    if n_stored < samples.len() { span.with(zero) } else { span }
}
