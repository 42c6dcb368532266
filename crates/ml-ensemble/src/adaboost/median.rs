//! Weighted medians of many rows at once, by bisection with the rows in vector lanes.
//!
//! Each pass weighs the values up to the middle of a row's range, and shrinks the range to the
//! nearest value on the heavier side. Nothing is sorted and nothing branches on the data.

use ml_core::{scratch, simd};

const LANES: usize = 16;

type Lanes = [f64; LANES];

/// Writes each row's lowest value with at least half the weight at or below it. `values` holds the
/// rows of one member after those of another.
pub(super) fn write_medians(values: &[f64], weights: &[f64], out: &mut [f64]) {
    let (n_rows, half) = (out.len(), weights.iter().sum::<f64>() / 2.0);
    let mut group = scratch::zeros::<Lanes>(weights.len());
    for (at, out) in out.chunks_mut(LANES).enumerate() {
        for (lanes, values) in group.iter_mut().zip(values.chunks_exact(n_rows)) {
            lanes[..out.len()].copy_from_slice(&values[at * LANES..][..out.len()]);
        }
        out.copy_from_slice(&medians(&group, weights, half)[..out.len()]);
    }
}

fn medians(values: &[Lanes], weights: &[f64], half: f64) -> Lanes {
    simd::dispatch!(simd::level(), _ => {
        let mut low = Cut::at([f64::NEG_INFINITY; LANES], values, weights).above;
        let mut high = Cut::at([f64::INFINITY; LANES], values, weights).below;
        // Every pass rules out a value at least, whatever the numbers.
        for _ in 0..values.len() {
            if !(0..LANES).any(|lane| low[lane] < high[lane]) {
                break;
            }
            let mut pivot = low;
            for lane in 0..LANES {
                let middle = low[lane] / 2.0 + high[lane] / 2.0;
                pivot[lane] = if low[lane] < middle && middle < high[lane] { middle } else { low[lane] };
            }
            let cut = Cut::at(pivot, values, weights);
            for lane in 0..LANES {
                let is_below = cut.weight[lane] >= half;
                high[lane] = if is_below { cut.below[lane] } else { high[lane] };
                low[lane] = if is_below { low[lane] } else { cut.above[lane] };
            }
        }
        low
    })
}

/// The weight at or below a pivot, and the nearest value on each side.
struct Cut {
    weight: Lanes,
    below: Lanes,
    above: Lanes,
}

impl Cut {
    #[inline(always)]
    fn at(pivot: Lanes, values: &[Lanes], weights: &[f64]) -> Self {
        let [mut weight, mut below, mut above] =
            [[0.0; LANES], [f64::NEG_INFINITY; LANES], [f64::INFINITY; LANES]];
        for (values, &member_weight) in values.iter().zip(weights) {
            for lane in 0..LANES {
                let (value, is_low) = (values[lane], values[lane] <= pivot[lane]);
                weight[lane] += if is_low { member_weight } else { 0.0 };
                below[lane] = if is_low & (value > below[lane]) { value } else { below[lane] };
                above[lane] = if !is_low & (value < above[lane]) { value } else { above[lane] };
            }
        }
        Self { weight, below, above }
    }
}
