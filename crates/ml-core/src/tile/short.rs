//! Products along rows of only a few vectors, where the work around each row would outweigh it.

use super::Lanes;
use super::lanes::{last_lanes, load};
use crate::simd::{self, prelude::*};
use crate::{Dense, Real};

/// How far ahead rows are fetched, in bytes.
const AHEAD: usize = 4096;

/// Whether the rows of `x` take from one to eight vectors of `U`, and have no gaps.
#[inline(always)]
pub(super) fn suits<S: Simd, T: Real, U: Lanes>(x: Dense<'_, T>) -> bool {
    (<U::Vector<S>>::LEN..=8 * U::LINE).contains(&x.n_cols()) && x.raw_parts().2 == 1
}

/// Adds `(x - centre) * weights'` to `out`, for as many rows at once as a vector has lanes: they
/// share the sum across lanes. `centre` counts only if `CENTRED`.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) fn add_products<S: Simd, T: Real, U: Lanes, const CENTRED: bool>(
    simd: S,
    x: Dense<'_, T>,
    centre: &[U],
    weights: Dense<'_, U>,
    out: &mut [f64],
) {
    let (lanes, zero) = (<U::Vector<S>>::LEN, <U::Vector<S>>::splat(simd, U::ZERO));
    let ((cells, stride, _), len, width) = (x.raw_parts(), x.n_cols(), weights.n_rows());
    assert!(suits::<S, T, U>(x) && (!CENTRED || centre.len() >= len));
    // The last vector overlaps the others, so the cells that those count weigh nothing in it.
    let (last, is_new) = (len - lanes, last_lanes::<S, U>(simd, (len - 1) % lanes + 1));
    for first in (0..x.n_rows()).step_by(lanes) {
        let count = lanes.min(x.n_rows() - first);
        let out = &mut out[first * width..][..count * width];
        for output in 0..width {
            let weights = &weights.as_row(output).unwrap_or_default()[..len];
            let (mut sums, mut start) = ([zero; 16], 0);
            while start < len {
                let at = start.min(last);
                // SAFETY: the vector ends within `len`, which `weights` and `centre` hold.
                let (weights, centre) = unsafe {
                    let centre = if CENTRED { load::<S, U, U>(simd, centre, at) } else { zero };
                    (load::<S, U, U>(simd, weights, at), centre)
                };
                let weights = if start < last { weights } else { weights * is_new };
                for lane in 0..lanes {
                    // Past the last row, that one repeats.
                    let row = cells.wrapping_add((first + lane.min(count - 1)) * stride);
                    simd::prefetch(row.wrapping_add(at).wrapping_byte_add(AHEAD));
                    // SAFETY: the row is one of `x`, without gaps, and the vector ends within it.
                    let cells =
                        unsafe { load::<S, T, U>(simd, std::slice::from_raw_parts(row, len), at) };
                    let cells = if CENTRED { cells - centre } else { cells };
                    sums[lane] = cells.mul_add(weights, sums[lane]);
                }
                start += lanes;
            }
            // Each round halves the vectors, and the lanes that a row has in them.
            for round in 1..lanes.ilog2() + 1 {
                for at in 0..lanes >> round {
                    let (low, high) = sums[at].interleave(sums[at + (lanes >> round)]);
                    sums[at] = low + high;
                }
            }
            let mut totals = [U::ZERO; 16];
            sums[0].store_slice(&mut totals[..lanes]);
            if width == 1 && count == lanes {
                (0..lanes).for_each(|lane| out[..lanes][lane] += totals[lane].to_f64());
            } else {
                (0..count).for_each(|lane| out[lane * width + output] += totals[lane].to_f64());
            }
        }
    }
}

/// Adds `(x - centre)' * factors` to `out`, a vector of columns at a time.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) fn add_rows<S: Simd, T: Real>(
    simd: S,
    x: Dense<'_, T>,
    centre: &[f64],
    factors: &[f64],
    out: &mut [f64],
) {
    let (lanes, len, (cells, stride, _)) = (S::f64s::LEN, x.n_cols(), x.raw_parts());
    assert!(suits::<S, T, f64>(x));
    let (fours, rest) = factors[..x.n_rows()].as_chunks::<4>();
    for start in (0..len).step_by(lanes) {
        let at = start.min(len - lanes);
        let centre = S::f64s::from_slice(simd, &centre[at..at + lanes]);
        let mut sums = [S::f64s::splat(simd, 0.0); 4];
        let mut row = cells;
        let mut add = {
            #[inline(always)]
            |sum: &mut S::f64s, factor: f64| {
                // SAFETY: there is a row without gaps for each factor, and the vector ends within it.
                let cells =
                    unsafe { load::<S, T, f64>(simd, std::slice::from_raw_parts(row, len), at) };
                (*sum, row) = ((cells - centre).mul_add(factor, *sum), row.wrapping_add(stride));
            }
        };
        for four in fours {
            for turn in 0..4 {
                add(&mut sums[turn], four[turn]);
            }
        }
        for &factor in rest {
            add(&mut sums[0], factor);
        }
        let is_new = last_lanes::<S, f64>(simd, at + lanes - start);
        let (out, sum) = (&mut out[at..at + lanes], (sums[0] + sums[1]) + (sums[2] + sums[3]));
        sum.mul_add(is_new, S::f64s::from_slice(simd, out)).store_slice(out);
    }
}
