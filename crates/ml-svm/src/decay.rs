//! The RBF kernel's `exp(-gamma * x)`, which is most of the work when rows are narrow.
//!
//! It takes half the multiplications of the general exponential: `gamma` is folded into a power of
//! two, the argument has one sign, and a kernel value need not be right to the last bit.

// The leading terms are near ln 2 by construction, but must not be it.
#![allow(clippy::approx_constant)]

use ml_core::Precision;
use ml_core::simd::prelude::*;
use ml_core::tile::Lanes;

/// `(2^r - 1) / r` for `|r| <= 1/2`: its Taylor series, shortened by Chebyshev economisation.
const SINGLE: [f64; 5] = [0.693147188, 0.240223489, 0.055503571, 0.00966637369, 0.00133908674];
const DOUBLE: [f64; 9] = [
    0.6931471805599462,
    0.24022650695812972,
    0.05550410866465165,
    0.009618129159408056,
    0.001333355820079878,
    0.00015403455848056116,
    1.5252672922171308e-05,
    1.325522588388635e-06,
    1.020590594966105e-07,
];

/// Replaces each value, which is not negative, in whole vectors. Zero gives exactly 1. Results stop
/// falling at about 1e-30, or 1e-150 in double precision, so that nothing later is subnormal.
#[inline(always)]
pub(crate) fn decay<S: Simd, T: Lanes>(simd: S, gamma: f64, values: &mut [T]) {
    let (terms, mantissa, most_halvings) = match T::PRECISION {
        Precision::F32 => (&SINGLE[..], 23, 100.0),
        Precision::F64 => (&DOUBLE[..], 52, 500.0),
    };
    let rate = gamma * std::f64::consts::LOG2_E;
    // Adding this rounds to a whole number and leaves it in the low bits.
    let rounder = (3u64 << (mantissa - 1)) as f64;
    let [slope, farthest, rounder, one] =
        [-rate, most_halvings / rate, rounder, 1.0].map(T::from_f64);
    for cells in values.chunks_exact_mut(<T::Vector<S>>::LEN) {
        let value = <T::Vector<S>>::from_slice(simd, cells).min(farthest);
        let shifted = value.mul_add(slope, rounder);
        let rest = value.mul_sub(slope, shifted - rounder);
        let mut sum = <T::Vector<S>>::splat(simd, T::from_f64(terms[terms.len() - 1]));
        for at in (0..terms.len() - 1).rev() {
            sum = sum.mul_add(rest, T::from_f64(terms[at]));
        }
        let bits = sum.mul_add(rest, one).to_bits() + (shifted.to_bits() << mantissa);
        <T::Vector<S>>::from_bits(bits).store_slice(cells);
    }
}

#[cfg(test)]
mod tests {
    use ml_core::simd;

    use super::*;

    fn check<T: Lanes>(allowed: f64) {
        let mut squares: Vec<T> = (0..4096).map(|at| T::from_f64(f64::from(at) / 97.0)).collect();
        squares[1] = T::from_f64(f64::INFINITY);
        for level in simd::levels() {
            let mut values = squares.clone();
            simd::dispatch!(level, simd => decay(simd, 0.37, &mut values));
            assert_eq!(values[0].to_f64(), 1.0);
            assert!((0.0..1e-29).contains(&values[1].to_f64()));
            for (value, square) in values.iter().zip(&squares).skip(2) {
                let exponent = 0.37 * square.to_f64();
                assert!((value.to_f64() * exponent.exp() - 1.0).abs() < allowed * (1.0 + exponent));
            }
        }
    }

    #[test]
    fn matches_the_exponential_on_every_level() {
        check::<f32>(4e-7);
        check::<f64>(6e-14);
    }
}
