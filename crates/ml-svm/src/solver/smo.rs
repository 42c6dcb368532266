//! Sequential minimal optimisation of a working set whose kernel matrix is at hand, with the
//! second-order choice of pairs (Fan, Chen and Lin) in vector lanes.

use ml_core::simd::{self, f64x8, prelude::*};

use super::Dual;

/// Moves at most `most` pairs, until the gap is within `tol`, and returns how many. The rows of
/// `block` are padded to a multiple of 8, and `dual` comes back padded too.
pub(super) fn solve(block: &[f64], dual: &mut Dual, tol: f64, most: usize) -> usize {
    let (len, stride) = (dual.len(), dual.len().next_multiple_of(8));
    let mut diagonal: Vec<f64> = (0..len).map(|at| block[at * stride + at]).collect();
    diagonal.resize(stride, 0.0);
    (len..stride).for_each(|_| dual.push(0.0, [0.0; 2], 0.0));
    // Copies of a row, and kernels that are not positive, have no curvature.
    let flattest = diagonal.iter().fold(f64::MIN_POSITIVE, |least, k| least.max(1e-12 * k.abs()));
    let row = |at: usize| &block[at * stride..][..stride];
    simd::dispatch!(simd::level(), simd => {
        let (mut step, mut i, mut j) = (0.0, 0, 0);
        for done in 0..most {
            let (low, high);
            (i, low, high) = move_gradient(simd, dual, step, row(i), row(j));
            if high - low <= tol || !(high - low).is_finite() {
                return done;
            }
            j = partner(simd, dual, low, (row(i), diagonal[i]), &diagonal, flattest);
            let curvature = (diagonal[i] + diagonal[j] - 2.0 * row(i)[j]).max(flattest);
            step = move_pair(dual, i, j, (dual.lowering(j) - low) / curvature);
            if step == 0.0 {
                return done;
            }
        }
        most
    })
}

#[inline(always)]
fn lines(values: &[f64]) -> &[[f64; 8]] {
    values.as_chunks().0
}

/// The greatest value so far in each lane, and where it was.
struct Best<S: Simd> {
    values: f64x8<S>,
    places: f64x8<S>,
    next: f64x8<S>,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let next = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        Self { values: f64x8::splat(simd, f64::NEG_INFINITY), places: next, next }
    }

    #[inline(always)]
    fn see(&mut self, values: f64x8<S>) {
        self.places = values.simd_gt(self.values).select(self.next, self.places);
        self.values = values.max(self.values);
        self.next += 8.0;
    }

    #[inline(always)]
    fn finish(self) -> (usize, f64) {
        let best = self.values.reduce_max();
        let lane = self.values.simd_eq(best).to_bitmask().trailing_zeros() % 8;
        (self.places.to_array()[lane as usize] as u32 as usize, best)
    }
}

/// Applies the last step, and returns the best coefficient to raise and the two extreme rates.
#[inline(always)]
fn move_gradient<S: Simd>(
    simd: S,
    dual: &mut Dual,
    step: f64,
    raised: &[f64],
    lowered: &[f64],
) -> (usize, f64, f64) {
    let (mut best, mut high) = (Best::new(simd), f64x8::splat(simd, f64::NEG_INFINITY));
    let rates =
        dual.gradient.as_chunks_mut::<8>().0.iter_mut().zip(lines(&dual.up)).zip(lines(&dual.down));
    for (((cells, up), down), (raised, lowered)) in
        rates.zip(lines(raised).iter().zip(lines(lowered)))
    {
        let change = f64x8::load_array_ref(simd, raised) - f64x8::load_array_ref(simd, lowered);
        let gradient = change.mul_add(step, f64x8::load_array_ref(simd, cells));
        gradient.store_array(cells);
        best.see(-(gradient + f64x8::load_array_ref(simd, up)));
        high = high.max(gradient + f64x8::load_array_ref(simd, down));
    }
    let (at, negated) = best.finish();
    (at, -negated, high.reduce_max())
}

/// The coefficient whose lowering would gain most, were there no bounds.
#[inline(always)]
fn partner<S: Simd>(
    simd: S,
    dual: &Dual,
    low: f64,
    (row, own): (&[f64], f64),
    diagonal: &[f64],
    flattest: f64,
) -> usize {
    let (mut best, none) = (Best::new(simd), f64x8::splat(simd, -1.0));
    let rates = lines(&dual.gradient).iter().zip(lines(&dual.down));
    for ((gradient, down), (row, diagonal)) in rates.zip(lines(row).iter().zip(lines(diagonal))) {
        let slope = f64x8::load_array_ref(simd, gradient) + f64x8::load_array_ref(simd, down) - low;
        let curvature = f64x8::load_array_ref(simd, row)
            .mul_add(-2.0, f64x8::load_array_ref(simd, diagonal) + own);
        best.see(slope.simd_gt(0.0).select(slope * slope / curvature.max(flattest), none));
    }
    best.finish().0
}

/// Raises `i` and lowers `j` by `wanted`, or as far as a bound or the kink at zero. Returns how far.
#[inline(always)]
fn move_pair(dual: &mut Dual, i: usize, j: usize, wanted: f64) -> f64 {
    let (from_i, from_j) = (dual.beta[i], dual.beta[j]);
    let stop_i = if from_i < 0.0 { 0.0 } else { dual.bounds[i][1] };
    let stop_j = if from_j > 0.0 { 0.0 } else { dual.bounds[j][0] };
    let step = wanted.min(stop_i - from_i).min(from_j - stop_j).max(0.0);
    // What rounding alone keeps from its stop goes there, or it would pass for free.
    let reach = step * (1.0 + 1e-12);
    dual.set(i, if stop_i - from_i <= reach { stop_i } else { from_i + step });
    dual.set(j, if from_j - stop_j <= reach { stop_j } else { from_j - step });
    if dual.beta[i] == from_i && dual.beta[j] == from_j { 0.0 } else { step }
}
