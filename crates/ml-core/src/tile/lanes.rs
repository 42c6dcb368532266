//! The vector types of `f32` and `f64`, for kernels that are written once for both.

use bytemuck::Pod;

use super::dense::{Pairing, Panels, fill_on, transpose_on};
use crate::Real;
use crate::simd::{self, Level, Simd, SimdBase, SimdFloat, SimdFloatElement, f32x16, f64x8};

/// A float with its vectors.
pub trait Lanes: Real + SimdFloatElement {
    /// The values in a cache line.
    const LINE: usize = 64 / size_of::<Self>();
    /// Sixteen zeros and then sixteen ones, of which a window keeps the last lanes of a vector.
    const STEP: &[Self; 32];
    /// A cache line in memory.
    type Array: Pod;
    /// A cache line in registers, however many that takes.
    type Line<S: Simd>: SimdFloat<S, Element = Self, Array = Self::Array>;
    /// One register.
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    /// The exponential of each lane.
    fn exp<S: Simd>(simd: S, x: Self::Vector<S>) -> Self::Vector<S>;

    /// [`fill`](super::fill) on a given instruction set. It is compiled here, once.
    fn fill(level: Level, pairing: Pairing, left: &[Self], right: &Panels<Self>, out: &mut [Self]);

    /// Writes rows of `n_cols` values to their [`Panels`]. It is compiled here, once.
    fn transpose(level: Level, rows: &[Self], n_cols: usize, panels: &mut [Self]);
}

macro_rules! lanes {
    ($float:ty, $line:ident, $vector:ident, $exp:ident) => {
        impl Lanes for $float {
            const STEP: &[Self; 32] = &{
                let mut step = [0.0; 32];
                step.split_at_mut(16).1.copy_from_slice(&[1.0; 16]);
                step
            };
            type Array = [$float; 64 / size_of::<$float>()];
            type Line<S: Simd> = $line<S>;
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn exp<S: Simd>(simd: S, x: S::$vector) -> S::$vector {
                simd::$exp(simd, x)
            }

            #[inline(never)]
            fn fill(
                level: Level,
                pairing: Pairing,
                left: &[Self],
                right: &Panels<Self>,
                out: &mut [Self],
            ) {
                simd::dispatch!(level, simd => fill_on(simd, pairing, left, right, out))
            }

            #[inline(never)]
            fn transpose(level: Level, rows: &[Self], n_cols: usize, panels: &mut [Self]) {
                simd::dispatch!(level, simd => transpose_on(simd, rows, n_cols, panels))
            }
        }
    };
}

lanes!(f32, f32x16, f32s, exp_f32);
lanes!(f64, f64x8, f64s, exp_f64);

/// The product of two rows of equal length, for use inside `dispatch!`.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_lines, a_rest), (b_lines, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    // Two sums in turn hide the latency of an addition.
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (a, b) in a_lines.iter().zip(b_lines) {
        let (a, b) = (f64x8::load_array_ref(simd, a), f64x8::load_array_ref(simd, b));
        sums = [sums[1], a.mul_add(b, sums[0])];
    }
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest += a * b;
    }
    (sums[0] + sums[1]).reduce_sum() + rest
}

/// # Safety
/// The vector that starts `at` must end within `values`.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) unsafe fn load<S: Simd, T: Real, U: Lanes>(
    simd: S,
    values: &[T],
    at: usize,
) -> U::Vector<S> {
    let (lanes, mut converted) = (<U::Vector<S>>::LEN, [U::ZERO; 16]);
    // SAFETY: the caller's promise.
    let values = unsafe { std::slice::from_raw_parts(values.as_ptr().add(at), lanes) };
    if const { size_of::<T>() == size_of::<U>() } {
        return <U::Vector<S>>::from_slice(simd, bytemuck::cast_slice(values));
    }
    for lane in 0..lanes {
        converted[lane] = U::from_f64(values[lane].to_f64());
    }
    <U::Vector<S>>::from_slice(simd, &converted[..lanes])
}

/// Ones in the last `count` lanes, and zeros before them.
#[inline(always)]
pub(super) fn last_lanes<S: Simd, U: Lanes>(simd: S, count: usize) -> U::Vector<S> {
    let lanes = <U::Vector<S>>::LEN;
    <U::Vector<S>>::from_slice(simd, &U::STEP[16 + count - lanes..][..lanes])
}
