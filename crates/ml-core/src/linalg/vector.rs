//! Sums over vectors.

use crate::{simd, tile};

/// The sum of the products of two vectors, as long as the shorter.
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let len = left.len().min(right.len());
    simd::dispatch!(simd::level(), simd => tile::dot(simd, &left[..len], &right[..len]))
}

/// The sum of some values, taken in eight lanes.
pub fn sum(values: &[f64]) -> f64 {
    let (lines, rest) = values.as_chunks::<8>();
    let add = |sums: [f64; 8], line: &[f64; 8]| std::array::from_fn(|at| sums[at] + line[at]);
    lines.iter().fold([0.0; 8], add).iter().chain(rest).sum()
}

/// Adds `factor` times `values` to `sums`, as far as the shorter goes.
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    simd::dispatch!(simd::level(), _ => {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += factor * value;
        }
    });
}
