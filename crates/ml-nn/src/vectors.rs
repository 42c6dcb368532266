//! What the kernels share. Their slices are padded rows, so a whole number of vectors long.

use std::iter::StepBy;
use std::ops::Range;

pub(crate) use ml_core::simd::prelude::*;
use ml_core::simd::{self, Level};

const LANES: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

/// Calls a kernel, whose first argument is the instruction set, on this processor's.
macro_rules! vectorised {
    ($kernel:ident($($argument:expr),*)) => {
        ml_core::simd::dispatch!($crate::vectors::level(), simd => $kernel(simd, $($argument),*))
    };
}
pub(crate) use vectorised;

#[cfg(test)]
thread_local! {
    pub(crate) static TESTED_LEVEL: std::cell::Cell<Level> = simd::level().into();
}

#[inline]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    return TESTED_LEVEL.get();
    #[cfg(not(test))]
    simd::level()
}

/// Where each vector of `len` values starts.
#[inline(always)]
pub(crate) fn starts<S: Simd>(_: S, len: usize) -> StepBy<Range<usize>> {
    (0..len).step_by(S::f32s::LEN)
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> S::f32s {
    S::f32s::splat(simd, value)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[at..at + S::f32s::LEN])
}

#[inline(always)]
pub(crate) fn store<S: Simd>(_: S, values: &mut [f32], at: usize, vector: S::f32s) {
    vector.store_slice(&mut values[at..at + S::f32s::LEN]);
}

#[inline(always)]
pub(crate) fn add<S: Simd>(simd: S, values: &mut [f32], at: usize, vector: S::f32s) {
    store(simd, values, at, load(simd, values, at) + vector);
}

#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], factor: f32, values: &[f32]) {
    for at in starts(simd, values.len()) {
        store(simd, sums, at, load(simd, values, at).mul_add(factor, load(simd, sums, at)));
    }
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    let mut sum = splat(simd, 0.0);
    for at in starts(simd, left.len()) {
        sum = load(simd, left, at).mul_add(load(simd, right, at), sum);
    }
    sum.reduce_sum()
}

/// `e^x`, but 0 for what is too small to matter, so that no later product is subnormal and slow.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    x.simd_lt(-30.0).select(splat(simd, 0.0), simd::exp_f32(simd, x.min(30.0)))
}

#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    splat(simd, 1.0) / (exp(simd, -x) + 1.0)
}

#[inline(always)]
pub(crate) fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    sigmoid(simd, x + x).mul_add(2.0, -1.0)
}

/// The highest of the first `len` scores. The rest become minus infinity.
#[inline(always)]
fn highest<S: Simd>(simd: S, scores: &mut [f32], len: usize) -> f32 {
    let lowest = splat(simd, f32::NEG_INFINITY);
    let mut top = lowest;
    for at in starts(simd, scores.len()) {
        let is_real = load(simd, &LANES, 0).simd_lt(len.saturating_sub(at) as f32);
        let real = is_real.select(load(simd, scores, at), lowest);
        store(simd, scores, at, real);
        top = top.max(real);
    }
    top.reduce_max()
}

/// The place of the highest of the first `len` scores; of equals, the first.
#[inline(always)]
pub(crate) fn argmax<S: Simd>(simd: S, scores: &mut [f32], len: usize) -> u32 {
    if len == 2 {
        return (scores[1] > scores[0]).into();
    }
    let (top, mut first) = (highest(simd, scores, len), splat(simd, (len - 1) as f32));
    for at in starts(simd, scores.len()) {
        let places = load(simd, &LANES, 0) + at as f32;
        first = load(simd, scores, at).simd_eq(top).select(first.min(places), first);
    }
    first.reduce_min() as u32
}

/// Turns the first `len` scores into probabilities times `scale` and the rest into zeros, and
/// returns the logarithm of the sum of their exponentials.
#[inline(always)]
pub(crate) fn softmax<S: Simd>(simd: S, scores: &mut [f32], len: usize, scale: f32) -> f32 {
    let (top, mut total) = (highest(simd, scores, len), splat(simd, 0.0));
    for at in starts(simd, scores.len()) {
        let share = exp(simd, load(simd, scores, at) - top);
        store(simd, scores, at, share);
        total += share;
    }
    let total = total.reduce_sum();
    for at in starts(simd, scores.len()) {
        store(simd, scores, at, load(simd, scores, at) * (scale / total));
    }
    top + total.ln()
}

/// Zero in place of what is so small that its square would be subnormal.
#[inline(always)]
pub(crate) fn flushed<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    x.abs().simd_lt(1e-16).select(splat(simd, 0.0), x)
}
