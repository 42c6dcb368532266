//! Products that run along the lines of a block, read where they lie: nothing is packed or padded.
//!
//! They suit few outputs or long lines. A line's bits do not depend on the lines around it.

use std::ops::Range;

use super::lanes::{last_lanes, load};
use super::{Lanes, short};
use crate::simd::{self, prelude::*};
use crate::{Dense, Features, Real, with_values};

/// The lines that are read at once.
const GROUP: usize = 4;
/// How far ahead a stream is fetched, in bytes.
const AHEAD: usize = 2048;
/// The bytes of each line that stay in the first cache while several outputs read them.
const SPAN: usize = 4096;

/// How many rows of `x` to give [`add_times`] at once: long streams, yet enough blocks to share.
pub fn streamed_rows(x: Features<'_>) -> usize {
    // Up to a megabyte of dense rows is read in the time that it takes to wake a thread.
    if !x.is_sparse() && x.n_stored() <= 1 << 17 {
        return x.n_rows().max(1);
    }
    let per_row = x.n_stored() / x.n_rows().max(1) + 1;
    ((x.n_stored() / 32).clamp(1 << 15, 1 << 18) / per_row).clamp(16, 4096).next_multiple_of(8)
}

/// Adds `(x - centre) * weights` to `out`. `centre` may be empty, and sparse rows ignore it.
pub fn add_times(x: Features<'_>, centre: &[f64], weights: &[f64], out: &mut [f64]) {
    with_values!(
        x,
        |dense| match is_by_columns(dense) {
            true => add_lines::<_, OF_LINES>(dense.transpose(), centre, weights, out),
            false if centre.is_empty() => add_dots::<_, OF_LINES>(dense, centre, weights, out),
            false => add_dots::<_, OF_CELLS>(dense, centre, weights, out),
        },
        |csr| for (row, out) in out.iter_mut().enumerate() {
            *out += sparse_dot(csr.row(row), weights);
        }
    )
}

/// Adds `(x - centre)' * factors` to `out`. Sparse rows ignore `centre`.
pub fn add_transposed_times(x: Features<'_>, centre: &[f64], factors: &[f64], out: &mut [f64]) {
    with_values!(
        x,
        |dense| match is_by_columns(dense) {
            true => add_dots::<_, OF_LINES>(dense.transpose(), centre, factors, out),
            false => add_lines::<_, OF_CELLS>(dense, centre, factors, out),
        },
        |csr| for (row, factor) in factors.iter().enumerate() {
            csr.for_each_in_row(row, |col, value| out[col] += factor * value.to_f64());
        }
    )
}

/// Adds `(x - centre) * weights'` to `out`, with products in the precision of `weights`, which has
/// a row without gaps for each output.
///
/// # Panics
/// If the rows are shorter than a cache line.
pub fn add_row_products<T: Real, U: Lanes>(
    x: Dense<'_, T>,
    centre: &[U],
    weights: Dense<'_, U>,
    out: &mut [f64],
) {
    let mut copy = None;
    let x = x.gapless(&mut copy);
    simd::dispatch!(simd::level(), simd => add_row_products_on(simd, x, centre, weights, out));
}

/// Four sums in turn hide the latency of an addition.
#[inline(always)]
fn sparse_dot<T: Real>((columns, values): (&[usize], &[T]), weights: &[f64]) -> f64 {
    let ((columns, last_columns), (values, last_values)) =
        (columns.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (columns, values) in columns.iter().zip(values) {
        for turn in 0..4 {
            sums[turn] += weights[columns[turn]] * values[turn].to_f64();
        }
    }
    for (&col, value) in last_columns.iter().zip(last_values) {
        sums[0] += weights[col] * value.to_f64();
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

fn is_by_columns<T: Real>(x: Dense<'_, T>) -> bool {
    let (_, row_stride, col_stride) = x.raw_parts();
    x.n_rows() > 1 && row_stride == 1 && (col_stride > 1 || x.n_cols() == 1)
}

/// A centre has a value for each cell of a line, or for each line; then it may be empty.
const OF_CELLS: bool = true;
const OF_LINES: bool = false;

/// A line from each quarter of a block. The four share loads, hide each other's latency and read
/// memory in four streams. Past the last line, that one repeats.
struct Group<'a, T, U, const CENTRE: bool> {
    /// All of one length, as is `of_cells` if it counts.
    lines: [&'a [T]; GROUP],
    of_lines: [U; GROUP],
    of_cells: &'a [U],
}

impl<'a, T: Real, U: Lanes, const CENTRE: bool> Group<'a, T, U, CENTRE> {
    #[inline(always)]
    fn new(x: Dense<'a, T>, centre: &'a [U], first: usize) -> Self {
        let (of_lines, of_cells) =
            if CENTRE == OF_CELLS { (&[][..], &centre[..x.n_cols()]) } else { (centre, &[][..]) };
        let mut group = Self { lines: [&[]; GROUP], of_lines: [U::ZERO; GROUP], of_cells };
        for i in 0..GROUP {
            let line = (first + i * x.n_rows().div_ceil(GROUP)).min(x.n_rows() - 1);
            group.lines[i] = &x.as_row(line).unwrap_or_default()[..x.n_cols()];
            group.of_lines[i] = of_lines.get(line).copied().unwrap_or(U::ZERO);
        }
        group
    }

    #[inline(always)]
    fn cell(&self, line: usize, at: usize) -> U {
        let centre = self.of_cells.get(at).unwrap_or(&self.of_lines[line]);
        U::from_f64(self.lines[line][at].to_f64()) - *centre
    }

    /// A vector of centred cells from each line.
    ///
    /// # Safety
    /// The vector that starts `at` must end within the lines.
    #[inline(always)]
    unsafe fn cells<S: Simd>(&self, simd: S, at: usize) -> [U::Vector<S>; GROUP] {
        let mut cells = [<U::Vector<S>>::splat(simd, U::ZERO); GROUP];
        for (line, cells) in cells.iter_mut().enumerate() {
            let centre = match CENTRE {
                OF_LINES => <U::Vector<S>>::splat(simd, self.of_lines[line]),
                // SAFETY: these are as long as the lines.
                OF_CELLS => unsafe { load::<S, U, U>(simd, self.of_cells, at) },
            };
            // SAFETY: the caller's promise.
            *cells = unsafe { load::<S, T, U>(simd, self.lines[line], at) } - centre;
        }
        cells
    }

    /// The products of each line with each of `weights` over `span`, which ends a vector or more
    /// into the lines. It fetches as many cells from each of `ahead` meanwhile.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn dots<S: Simd, const OUTPUTS: usize>(
        &self,
        simd: S,
        weights: [&[U]; OUTPUTS],
        span: Range<usize>,
        ahead: &[*const T],
    ) -> [[U; OUTPUTS]; GROUP] {
        let (lanes, zero) = (<U::Vector<S>>::LEN, <U::Vector<S>>::splat(simd, U::ZERO));
        assert!(lanes <= span.end && span.end <= self.lines[0].len());
        assert!(weights.iter().all(|weights| span.end <= weights.len()));
        let mut sums = [[zero; OUTPUTS]; GROUP];
        // The last vector overlaps the others, so the cells that those count weigh nothing in it.
        let (last, n_new) = (span.end - lanes, span.len() % lanes);
        if n_new > 0 {
            let is_new = last_lanes::<S, U>(simd, n_new);
            // SAFETY: it ends with the span, which the assertions cover.
            let cells = unsafe { self.cells(simd, last) };
            for output in 0..OUTPUTS {
                // SAFETY: as above.
                let weights = unsafe { load::<S, U, U>(simd, weights[output], last) } * is_new;
                for line in 0..GROUP {
                    sums[line][output] = cells[line] * weights;
                }
            }
        }
        let mut at = span.start;
        while at <= last {
            for ahead in ahead {
                simd::prefetch(ahead.wrapping_add(at));
            }
            // SAFETY: it ends within the span, which the assertions cover.
            let cells = unsafe { self.cells(simd, at) };
            for output in 0..OUTPUTS {
                // SAFETY: as above.
                let weights = unsafe { load::<S, U, U>(simd, weights[output], at) };
                for line in 0..GROUP {
                    sums[line][output] = cells[line].mul_add(weights, sums[line][output]);
                }
            }
            at += lanes;
        }
        let mut totals = [[U::ZERO; OUTPUTS]; GROUP];
        for line in 0..GROUP {
            for output in 0..OUTPUTS {
                totals[line][output] = sums[line][output].reduce_sum();
            }
        }
        totals
    }

    /// Each line's start, moved on by some cells.
    #[inline(always)]
    fn moved(&self, cells: usize) -> [*const T; GROUP] {
        let [a, b, c, d] = self.lines;
        let moved = |line: &[T]| line.as_ptr().wrapping_add(cells);
        [moved(a), moved(b), moved(c), moved(d)]
    }
}

fn add_dots<T: Real, const CENTRE: bool>(
    x: Dense<'_, T>,
    centre: &[f64],
    weights: &[f64],
    out: &mut [f64],
) {
    let mut copy = None;
    let x = x.gapless(&mut copy);
    simd::dispatch!(simd::level(), simd => add_dots_on::<_, T, CENTRE>(simd, x, centre, weights, out));
}

#[inline(always)]
fn add_dots_on<S: Simd, T: Real, const CENTRE: bool>(
    simd: S,
    x: Dense<'_, T>,
    centre: &[f64],
    weights: &[f64],
    out: &mut [f64],
) {
    let (len, quarter) = (x.n_cols(), x.n_rows().div_ceil(GROUP));
    if (CENTRE == OF_CELLS || centre.is_empty()) && short::suits::<S, T, f64>(x) {
        let weights = Dense::from_rows(&weights[..len], 1, len);
        return short::add_products::<S, T, f64, CENTRE>(simd, x, centre, weights, out);
    }
    for first in 0..quarter {
        let group = Group::<T, f64, CENTRE>::new(x, centre, first);
        let short = |line| [(0..len).fold(0.0, |sum, at| sum + group.cell(line, at) * weights[at])];
        let totals = match len < S::f64s::LEN {
            true => [short(0), short(1), short(2), short(3)],
            false => group.dots(simd, [weights], 0..len, &group.moved(AHEAD / size_of::<T>())),
        };
        add_totals(out, first, quarter, totals);
    }
}

#[inline(always)]
fn add_row_products_on<S: Simd, T: Real, U: Lanes>(
    simd: S,
    x: Dense<'_, T>,
    centre: &[U],
    weights: Dense<'_, U>,
    out: &mut [f64],
) {
    if short::suits::<S, T, U>(x) {
        return short::add_products::<S, T, U, OF_CELLS>(simd, x, centre, weights, out);
    }
    let (len, width, quarter) = (x.n_cols(), weights.n_rows(), x.n_rows().div_ceil(GROUP));
    let of = |output: usize| weights.as_row(output).unwrap_or_default();
    // 32 registers hold the sums of five outputs, and 16 those of two.
    let roomy = <U::Vector<S>>::LEN == U::LINE || cfg!(target_arch = "aarch64");
    for start in (0..len).step_by(SPAN / size_of::<U>()) {
        let span = start..len.min(start + SPAN / size_of::<U>());
        for first in 0..quarter {
            let group = Group::<T, U, OF_CELLS>::new(x, centre, first);
            let (mut next, mut at) = (group.moved(x.raw_parts().1), 0);
            while at < width {
                // Each pass fetches half of the next group.
                let (span, ahead) = (span.clone(), [next[0], next[1]]);
                next = [next[2], next[3], next[0], next[1]];
                let (place, apart) = (first * width + at, quarter * width);
                at += if roomy && at + 5 <= width {
                    let five = [of(at), of(at + 1), of(at + 2), of(at + 3), of(at + 4)];
                    add_totals(out, place, apart, group.dots(simd, five, span, &ahead))
                } else if at + 2 <= width {
                    let two = [of(at), of(at + 1)];
                    add_totals(out, place, apart, group.dots(simd, two, span, &ahead))
                } else {
                    add_totals(out, place, apart, group.dots(simd, [of(at)], span, &ahead))
                };
            }
        }
    }
}

/// Adds a group's totals from `place` on, with its lines `apart`; those of a repeated line fall past
/// the end. Returns the number of outputs.
#[inline(always)]
fn add_totals<U: Real, const OUTPUTS: usize>(
    out: &mut [f64],
    place: usize,
    apart: usize,
    totals: [[U; OUTPUTS]; GROUP],
) -> usize {
    for (line, totals) in totals.iter().enumerate() {
        let start = place + line * apart;
        if let Some(out) = out.get_mut(start..start + OUTPUTS) {
            out.iter_mut().zip(totals).for_each(|(out, total)| *out += total.to_f64());
        }
    }
    OUTPUTS
}

fn add_lines<T: Real, const CENTRE: bool>(
    x: Dense<'_, T>,
    centre: &[f64],
    factors: &[f64],
    out: &mut [f64],
) {
    let mut copy = None;
    let x = x.gapless(&mut copy);
    simd::dispatch!(simd::level(), simd => add_lines_on::<_, T, CENTRE>(simd, x, centre, factors, out));
}

#[inline(always)]
fn add_lines_on<S: Simd, T: Real, const CENTRE: bool>(
    simd: S,
    x: Dense<'_, T>,
    centre: &[f64],
    factors: &[f64],
    out: &mut [f64],
) {
    if CENTRE == OF_CELLS && short::suits::<S, T, f64>(x) {
        return short::add_rows(simd, x, centre, factors, out);
    }
    let (lanes, quarter) = (S::f64s::LEN, x.n_rows().div_ceil(GROUP));
    let (whole, tail) = out[..x.n_cols()].split_at_mut(x.n_cols() / lanes * lanes);
    for first in 0..quarter {
        let group = Group::<T, f64, CENTRE>::new(x, centre, first);
        let factor = |line: usize| factors.get(first + line * quarter).copied().unwrap_or(0.0);
        let factors = [factor(0), factor(1), factor(2), factor(3)];
        for (step, out) in whole.chunks_exact_mut(lanes).enumerate() {
            // SAFETY: the vector lies in `whole`, which is no longer than the lines.
            let cells = unsafe { group.cells(simd, step * lanes) };
            let mut sum = S::f64s::from_slice(simd, out);
            for line in 0..GROUP {
                sum = cells[line].mul_add(factors[line], sum);
            }
            sum.store_slice(out);
        }
        for (at, out) in (whole.len()..).zip(&mut *tail) {
            *out += (0..GROUP).fold(0.0, |sum, line| sum + group.cell(line, at) * factors[line]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole_numbers<T: Real>(len: usize, modulus: usize) -> Vec<T> {
        (0..len).map(|at| T::from_f64((at * at % modulus) as f64 - 5.0)).collect()
    }

    fn agrees_with_plain_loops<T: Real, U: Lanes>([n_rows, len, width]: [usize; 3]) {
        let (values, weights) = (whole_numbers(n_rows * len, 11), whole_numbers(width * len, 13));
        let x: Dense<'_, T> = Dense::from_rows(&values, n_rows, len);
        let weights: Dense<'_, U> = Dense::from_rows(&weights, width, len);
        let (centre, factors) = (whole_numbers::<U>(len, 7), whole_numbers::<f64>(n_rows, 17));
        let cell = |row, col: usize| x.get(row, col).to_f64() - centre[col].to_f64();
        let dot = |at: usize| -> f64 {
            (0..len).map(|col| cell(at / width, col) * weights.get(at % width, col).to_f64()).sum()
        };
        let sum = |col| (0..n_rows).map(|row| cell(row, col) * factors[row]).sum::<f64>();
        for level in simd::levels() {
            let (mut dots, mut sums) = (vec![0.0; n_rows * width], vec![0.0; len]);
            let (wide, mut firsts) = (whole_numbers::<f64>(len, 7), vec![0.0; n_rows]);
            simd::dispatch!(level, simd => {
                add_dots_on::<_, T, OF_CELLS>(simd, x, &wide, &whole_numbers(len, 13), &mut firsts);
                add_lines_on::<_, T, OF_CELLS>(simd, x, &wide, &factors, &mut sums);
                if len >= U::LINE {
                    add_row_products_on(simd, x, &centre, weights, &mut dots);
                    assert_eq!(dots, Vec::from_iter((0..n_rows * width).map(dot)));
                }
            });
            assert_eq!(firsts, Vec::from_iter((0..n_rows).map(|row| dot(row * width))));
            assert_eq!(sums, Vec::from_iter((0..len).map(sum)));
        }
    }

    #[test]
    fn every_level_agrees_with_plain_loops() {
        let short =
            [[0, 9, 1], [1, 1, 2], [7, 3, 1], [9, 37, 1], [6, 32, 13], [35, 8, 1], [35, 19, 3]];
        for shape in short.into_iter().chain([[9, 137, 1], [6, 160, 13], [5, 1027, 8]]) {
            agrees_with_plain_loops::<f32, f32>(shape);
            agrees_with_plain_loops::<f32, f64>(shape);
        }
    }
}
