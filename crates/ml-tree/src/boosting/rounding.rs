//! Rounds one block's gradients and Hessians to the integers that histograms add up.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, f32x16, i32x16, i64x8, u32x16};

use super::histogram::Pair;
use super::scores::{PADDING, Slab};

/// The rounded gradients' sizes add up to this, and so do the Hessians: half of what a word holds.
const ROUNDED_TOTAL: f64 = (1 << 30) as f64;

#[derive(Clone, Copy)]
pub(super) struct Rounding {
    /// What the gradients and the Hessians are multiplied by.
    pub(super) scales: [f32; 2],
    /// If rows are sampled, one's chance for each unit of its rounded gradient's size and Hessian.
    pub(super) chance_a_unit: Option<f32>,
}

/// The sums of the gradients' sizes and of the Hessians.
pub(super) fn magnitudes(slab: &Slab) -> [f64; 2] {
    let magnitude = |values: &Vec<f32>| {
        let sum = dispatch!(simd::level(), simd => {
            let mut sums = f32x16::splat(simd, 0.0);
            for vector in values.as_chunks().0 {
                sums += f32x16::load_array_ref(simd, vector).abs();
            }
            sums.reduce_sum()
        });
        f64::from(sum)
    };
    [&slab.gradients, &slab.hessians].map(magnitude)
}

impl Rounding {
    /// From the [`magnitudes`] of all the blocks, and about how many rows to sample, if not all.
    pub(super) fn new(magnitudes: &[[f64; 2]], n_sampled: Option<usize>) -> Self {
        let scale = |at: usize| ROUNDED_TOTAL / magnitudes.iter().map(|sums| sums[at]).sum::<f64>();
        Self {
            scales: [0, 1].map(|at| scale(at).min(1e36) as f32),
            chance_a_unit: n_sampled.map(|n_rows| (n_rows as f64 / (2.0 * ROUNDED_TOTAL)) as f32),
        }
    }

    /// Rounds up or down by chance, so that derivatives far below the unit still count on average.
    /// A sampled row is divided by its chance, for the same reason, and a row left out becomes 0.
    pub(super) fn apply(self, slab: &Slab, key: u32, pairs: &mut [Pair]) {
        let derivatives = slab.gradients.as_chunks().0.iter().zip(slab.hessians.as_chunks().0);
        dispatch!(simd::level(), simd => {
            let mut counters = u32x16::from_fn(simd, |lane| key.wrapping_add(lane as u32));
            for (pairs, (gradients, hessians)) in pairs.as_chunks_mut::<PADDING>().0.iter_mut().zip(derivatives) {
                let mut gradients = f32x16::load_array_ref(simd, gradients) * self.scales[0];
                let mut hessians = f32x16::load_array_ref(simd, hessians) * self.scales[1];
                let [draw, dither] = two_uniforms(counters);
                counters += PADDING as u32;
                if let Some(chance_a_unit) = self.chance_a_unit {
                    let chances = ((gradients.abs() + hessians) * chance_a_unit).min(1.0);
                    let factors = draw.simd_lt(chances).select(chances.recip(), f32x16::splat(simd, 0.0));
                    (gradients, hessians) = (gradients * factors, hessians * factors);
                }
                let gradients: i32x16<_> = (gradients + dither).floor().to_int();
                let hessians: i32x16<_> = (hessians + dither).to_int();
                let (first, second) = hessians.interleave(gradients);
                first.bitcast::<i64x8<_>>().store_slice(&mut pairs[..PADDING / 2]);
                second.bitcast::<i64x8<_>>().store_slice(&mut pairs[PADDING / 2..]);
            }
        });
    }
}

/// Two numbers strictly between 0 and 1, from the halves of each counter's hash (MurmurHash3's).
#[inline(always)]
fn two_uniforms<S: Simd>(counters: u32x16<S>) -> [f32x16<S>; 2] {
    let mixed = (counters ^ (counters >> 16)) * 0x85eb_ca6b;
    let mixed = (mixed ^ (mixed >> 13)) * 0xc2b2_ae35;
    let mixed = mixed ^ (mixed >> 16);
    let one_and_a_bit = 1f32.to_bits() | 1 << 6;
    [
        f32x16::from_bits((mixed >> 16 << 7) | one_and_a_bit) - 1.0,
        f32x16::from_bits((mixed << 16 >> 9) | one_and_a_bit) - 1.0,
    ]
}
