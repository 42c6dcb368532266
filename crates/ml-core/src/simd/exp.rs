//! The exponential in vector lanes: `2^n * exp(r)`, with `r` small enough for a Taylor polynomial.

use fearless_simd::prelude::*;

macro_rules! exp {
    (
        $(#[$doc:meta])* $name:ident, $float:ident, $lanes:ident, degree $degree:literal,
        range $low:literal..$high:literal, ln2 $ln2_high:literal + $ln2_low:literal
    ) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<S: Simd>(simd: S, x: S::$lanes) -> S::$lanes {
            const MANTISSA: u32 = $float::MANTISSA_DIGITS - 1;
            // Adding this rounds to a whole number and leaves it, with the bias, in the low bits.
            const ROUNDER: $float = ((3u64 << (MANTISSA - 1)) + $float::MAX_EXP as u64 - 1) as $float;
            const TAYLOR: [$float; $degree + 1] = {
                let (mut terms, mut k) = ([1.0; $degree + 1], 1);
                while k <= $degree {
                    terms[k] = terms[k - 1] / k as $float;
                    k += 1;
                }
                terms
            };
            let clamped = x.max($low).min($high);
            let shifted = clamped.mul_add(std::$float::consts::LOG2_E, ROUNDER);
            let n = shifted - ROUNDER;
            let r = n.mul_add(-$ln2_low, n.mul_add(-$ln2_high, clamped));
            let mut sum = S::$lanes::splat(simd, TAYLOR[$degree]);
            for k in (0..$degree).rev() {
                sum = sum.mul_add(r, TAYLOR[k]);
            }
            let power = S::$lanes::from_bits(shifted.to_bits() << MANTISSA);
            x.simd_lt($low).select(S::$lanes::splat(simd, 0.0), sum * power)
        }
    };
}

exp! {
    /// `e^x` within 2 units in the last place. It is 0 below -87, and `e^88` above 88.
    exp_f32, f32, f32s, degree 7, range -87.0..88.0, ln2 0.693_359_4 + -2.121_944_4e-4
}

exp! {
    /// `e^x` within 2 units in the last place. It is 0 below -708, and `e^709` above 709.
    exp_f64, f64, f64s, degree 13, range -708.0..709.0,
    ln2 0.693_147_180_369_123_8 + 1.908_214_929_270_587_7e-10
}
