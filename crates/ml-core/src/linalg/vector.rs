//! Sums over vectors.

use crate::simd::{self, f64x8, prelude::*};

/// The sum of the products of two vectors, as long as the shorter.
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let len = left.len().min(right.len());
    let ((left, left_tail), (right, right_tail)) =
        (left[..len].as_chunks::<16>(), right[..len].as_chunks::<16>());
    let tail: f64 = left_tail.iter().zip(right_tail).map(|(a, b)| a * b).sum();
    tail + simd::dispatch!(simd::level(), simd => {
        let [mut low, mut high] = [f64x8::splat(simd, 0.0); 2];
        for (a, b) in left.iter().zip(right) {
            low = f64x8::from_slice(simd, &a[..8]).mul_add(f64x8::from_slice(simd, &b[..8]), low);
            high = f64x8::from_slice(simd, &a[8..]).mul_add(f64x8::from_slice(simd, &b[8..]), high);
        }
        (low + high).reduce_sum()
    })
}

/// Adds `factor` times `values` to `sums`, as far as the shorter goes.
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    simd::dispatch!(simd::level(), _ => {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += factor * value;
        }
    });
}
