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
    /// Each strip is padded to whole vectors.
    codes: Vec<u32>,
    len: usize,
    lanes: [(usize, Span); BATCH],
    /// One chunk of each column of words that holds some of the lanes' flags.
    words: Vec<[u32; CHUNK]>,
}

impl Strips {
    #[inline(always)]
    fn stride(&self) -> usize {
        self.len.next_multiple_of(LANES)
    }

    /// A column's number, codes and span. If the span is one code, the codes may be anything.
    #[inline]
    pub(super) fn lane(&self, lane: usize) -> (usize, &[u32], Span) {
        let (feature, span) = self.lanes[lane];
        (feature, &self.codes[lane * self.stride()..][..self.len], span)
    }

    /// The places of the highest code up to `last_left` and of the lowest above it, with `shift` taken
    /// from every code first.
    #[inline]
    pub(super) fn nearest(&self, lane: usize, shift: u32, last_left: u32) -> [usize; 2] {
        let codes = &self.codes[lane * self.stride()..];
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
        if self.codes.len() < features.len() * self.stride() {
            self.codes.resize(features.len() * self.stride(), 0);
        }
        self.words.resize(BATCH, [0; CHUNK]);
        for (lane, &feature) in self.lanes.iter_mut().zip(features) {
            *lane = (feature, Span::EMPTY);
        }
        let stride = self.stride();
        for (index, chunk) in samples.chunks(CHUNK).enumerate() {
            let mut sources = [std::ptr::null(); BATCH];
            for (lane, (feature, span)) in self.lanes[..features.len()].iter_mut().enumerate() {
                let out = &mut self.codes[lane * stride + index * CHUNK..];
                *span = match &codes.columns[*feature].store {
                    Store::Flag { words, bit, low } => {
                        let (source, tile) = (words.tile.as_ptr(), words.tile.as_slice());
                        let at =
                            sources.iter().position(|&read| read == source).unwrap_or_else(|| {
                                read_rows(chunk, &mut self.words[lane], |row| tile[row as usize]);
                                sources[lane] = source;
                                lane
                            });
                        unpack_flags(&self.words[at], chunk.len(), [*bit, *low], out, *span)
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
    read_rows(samples, out, code);
    widen(span, &out[..samples.len()])
}

/// With nothing waiting on the loads, many of them are in flight at once.
#[inline(always)]
fn read_rows(samples: &[Sample], out: &mut [u32], read: impl Fn(u32) -> u32) {
    let (out, samples) = (out[..samples.len()].as_chunks_mut::<4>(), samples.as_chunks::<4>());
    for (out, samples) in out.0.iter_mut().zip(samples.0) {
        (0..4).for_each(|at| out[at] = read(samples[at].row));
    }
    out.1.iter_mut().zip(samples.1).for_each(|(out, sample)| *out = read(sample.row));
}

/// As [`gather_with`], from the first `len` of `words`. It writes whole vectors.
#[inline]
fn unpack_flags(
    words: &[u32; CHUNK],
    len: usize,
    [bit, low]: [u32; 2],
    out: &mut [u32],
    span: Span,
) -> Span {
    let (mut any_clear, mut any_set) = (false, false);
    dispatch!(simd::level(), simd => {
        let places = u32x16::from_fn(simd, |lane| lane as u32);
        for start in (0..len).step_by(LANES) {
            let flags = (u32x16::from_slice(simd, &words[start..start + LANES]) >> bit) & 1;
            (flags + low).store_slice(&mut out[start..start + LANES]);
            let is_real = places.simd_lt((len - start) as u32);
            any_clear |= (flags.simd_eq(0) & is_real).any_true();
            any_set |= (flags.simd_eq(1) & is_real).any_true();
        }
    });
    span.with(low + u32::from(!any_clear)).with(low + u32::from(any_set))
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
