//! The natural logarithm in vector lanes.

use ml_core::simd::prelude::*;

/// `ln x` for a positive, normal `x`, and something finite for 0.
///
/// With `x = m 2^e` and `m` near 1, `ln m` is a short series in `(m - 1) / (m + 1)`.
#[inline(always)]
pub(crate) fn ln<S: Simd, V>(simd: S, x: V) -> V
where
    V: SimdFloat<S, Element = f64, Bits: SimdInt<S, Element = u64>>,
{
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    const LOWEST_M: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let moved = x.to_bits() + (1f64.to_bits() - LOWEST_M);
    let exponent = V::from_bits((moved >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let m = V::from_bits((moved & ((1u64 << 52) - 1)) + LOWEST_M);
    let ratio = (m - 1.0) / (m + 1.0);
    let mut series = V::splat(simd, 0.0);
    for odd in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series.mul_add(ratio * ratio, V::splat(simd, 2.0 / odd));
    }
    exponent.mul_add(V::splat(simd, std::f64::consts::LN_2), series * ratio)
}
