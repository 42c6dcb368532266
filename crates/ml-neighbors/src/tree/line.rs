//! A value for each place of a leaf, and sets of places as masks of bits.

// Counted loops over arrays unroll into vectors.
#![allow(clippy::needless_range_loop)]

use std::ops::{Deref, DerefMut};

use ml_core::simd::{f32x16, f64x8, prelude::*, u32x16};
use ml_core::{Real, bytemuck};

use super::LEAF;
use crate::distance::{LANES, Norm};

/// The vectors in a line.
const PARTS: usize = LEAF / 8;

/// A value for each place of a leaf.
pub type Line = [f64; LEAF];

/// Columns of leaves that start on a cache line, since a vector across two takes two loads.
pub(super) struct Columns<T> {
    room: Vec<T>,
    start: usize,
}

impl<T: Real> Columns<T> {
    pub(super) fn zeros(len: usize) -> Self {
        let room: Vec<T> = bytemuck::zeroed_vec((len + 1) * LEAF - 1);
        Self { start: room.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>(), room }
    }
}

impl<T> Deref for Columns<T> {
    type Target = [[T; LEAF]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.room[self.start..][..self.room.len() + 1 - LEAF].as_chunks().0
    }
}

impl<T> DerefMut for Columns<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        let len = self.room.len() + 1 - LEAF;
        self.room[self.start..][..len].as_chunks_mut().0
    }
}

/// The places of the set bits, lowest first.
#[inline(always)]
pub fn places(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize % LEAF);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// A bit for each value that is at most `limit`.
#[inline(always)]
pub(super) fn at_most<S: Simd>(simd: S, values: &Line, limit: f64) -> u32 {
    let mut bits = 0;
    for (at, part) in values.as_chunks::<8>().0.iter().enumerate() {
        bits |= f64x8::load_array_ref(simd, part).simd_le(limit).to_bitmask() << (8 * at);
    }
    bits as u32
}

/// Drops from `among` places that have `k` lesser values, where that saves more than it costs.
/// Rounding keeps the order or makes a tie, so the `k` least always stay.
#[inline(always)]
pub fn shortlist<S: Simd>(simd: S, values: &Line, among: u32, k: usize) -> u32 {
    if among.count_ones() as usize <= k + 3 {
        return among;
    }
    let rounded = rounded(values);
    let low = f32x16::from_slice(simd, &rounded[..16]);
    let high = f32x16::from_slice(simd, &rounded[16..]);
    let [mut low_ranks, mut high_ranks] = [u32x16::splat(simd, 0); 2];
    for place in places(among) {
        low_ranks = low.simd_gt(rounded[place]).select(low_ranks + 1, low_ranks);
        high_ranks = high.simd_gt(rounded[place]).select(high_ranks + 1, high_ranks);
    }
    let k = k as u32;
    among & (low_ranks.simd_lt(k).to_bitmask() | high_ranks.simd_lt(k).to_bitmask() << 16) as u32
}

/// Values of 0 or more in rough order: the leading bits of each, above its place.
pub(super) struct Queue<S: Simd>([u32x16<S>; 2]);

impl<S: Simd> Queue<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, values: &Line) -> Self {
        let (rounded, mut keys) = (rounded(values), [0; LEAF]);
        for place in 0..LEAF {
            keys[place] = rounded[place].to_bits() & !(LEAF as u32 - 1) | place as u32;
        }
        Self([u32x16::from_slice(simd, &keys[..16]), u32x16::from_slice(simd, &keys[16..])])
    }

    /// The first of the places `among`, of which there must be one.
    #[inline(always)]
    pub(super) fn first(&self, simd: S, among: u32) -> usize {
        type Mask<S> = <u32x16<S> as SimdBase<S>>::Mask;
        let last = u32x16::splat(simd, u32::MAX);
        let low = Mask::<S>::from_bitmask(simd, (among & 0xffff).into()).select(self.0[0], last);
        let high = Mask::<S>::from_bitmask(simd, (among >> 16).into()).select(self.0[1], last);
        low.min(high).reduce_min() as usize % LEAF
    }
}

#[inline(always)]
fn rounded(values: &Line) -> [f32; LEAF] {
    let mut rounded = [0.0; LEAF];
    for place in 0..LEAF {
        rounded[place] = values[place] as f32;
    }
    rounded
}

/// Eight values from `8 * part` on, in double precision.
#[inline(always)]
pub(super) fn load<S: Simd, T: Real>(simd: S, values: &[T; LEAF], part: usize) -> f64x8<S> {
    let values = &values.as_chunks::<8>().0[part];
    f64x8::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane].to_f64(),
    )
}

/// How far values lie outside their ranges.
#[inline(always)]
pub(super) fn outside<S: Simd>(values: f64x8<S>, lows: f64x8<S>, highs: f64x8<S>) -> f64x8<S> {
    (lows - values).max(values - highs).max(0.0)
}

/// The reduced distance at each place, in the one order of additions. `gaps` takes a column and a
/// part of eight places. The sum stops early once it is `hopeless`.
#[inline(always)]
pub(super) fn totals<S: Simd>(
    simd: S,
    norm: Norm,
    n_cols: usize,
    gaps: impl Fn(usize, usize) -> f64x8<S>,
    hopeless: impl Fn(&Line) -> bool,
) -> Line {
    let mut totals = [f64x8::splat(simd, 0.0); PARTS];
    // With one column to a lane, the order is that of the columns.
    if n_cols <= LANES {
        for col in 0..n_cols {
            for part in 0..PARTS {
                totals[part] = norm.joins(totals[part], norm.terms(gaps(col, part)));
            }
        }
        return line(totals);
    }
    for lane in 0..LANES {
        let (mut sums, mut col) = (totals, lane + LANES);
        for part in 0..PARTS {
            sums[part] = norm.terms(gaps(lane, part));
        }
        while col < n_cols {
            for part in 0..PARTS {
                sums[part] = norm.joins(sums[part], norm.terms(gaps(col, part)));
            }
            col += LANES;
        }
        for part in 0..PARTS {
            totals[part] = norm.joins(totals[part], sums[part]);
        }
        if hopeless(&line(totals)) {
            break;
        }
    }
    line(totals)
}

#[inline(always)]
fn line<S: Simd>(parts: [f64x8<S>; PARTS]) -> Line {
    let mut line = [0.0; LEAF];
    for part in 0..PARTS {
        parts[part].store_slice(&mut line[8 * part..][..8]);
    }
    line
}
