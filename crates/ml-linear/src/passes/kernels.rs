//! Products of one block with a vector, read where the block lies, and those of sparse rows.

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Dense, Real};

use super::block::gapless;

/// Adds `(x - centre) * weights` to `out`, in double precision. `centre` may be empty.
pub(super) fn add_times<T: Real>(
    x: Dense<'_, T>,
    centre: &[f64],
    weights: &[f64],
    out: &mut [f64],
) {
    if is_by_columns(x) {
        add_lines(x.transpose(), Centre::OfLines(centre), weights, out);
    } else {
        add_dots(x, Centre::OfCells(centre), weights, out);
    }
}

/// Adds `(x - centre)' * factors` to `out`, in double precision.
pub(super) fn add_transposed_times<T: Real>(
    x: Dense<'_, T>,
    centre: &[f64],
    factors: &[f64],
    out: &mut [f64],
) {
    if is_by_columns(x) {
        add_dots(x.transpose(), Centre::OfLines(centre), factors, out);
    } else {
        add_lines(x, Centre::OfCells(centre), factors, out);
    }
}

fn is_by_columns<T: Real>(x: Dense<'_, T>) -> bool {
    let (_, row_stride, col_stride) = x.raw_parts();
    x.n_rows() > 1 && row_stride == 1 && (col_stride > 1 || x.n_cols() == 1)
}

/// What to subtract from a matrix whose lines lie in memory one after another.
#[derive(Clone, Copy)]
enum Centre<'a> {
    OfLines(&'a [f64]),
    OfCells(&'a [f64]),
}

/// A line from each quarter of a block. The four share loads, hide each other's latency and read
/// memory in four streams. Past the last line, that one repeats.
struct Group<'a, T> {
    lines: [&'a [T]; 4],
    of_lines: [f64; 4],
    of_cells: &'a [f64],
}

impl<'a, T: Real> Group<'a, T> {
    #[inline(always)]
    fn new(x: Dense<'a, T>, centre: Centre<'a>, first: usize) -> Self {
        let (of_lines, of_cells) = match centre {
            Centre::OfLines(centre) => (centre, &[][..]),
            Centre::OfCells(centre) => (&[][..], centre),
        };
        let mut group = Self { lines: [&[]; 4], of_lines: [0.0; 4], of_cells };
        for i in 0..4 {
            let line = (first + i * x.n_rows().div_ceil(4)).min(x.n_rows() - 1);
            group.lines[i] = &x.as_row(line).unwrap_or_default()[..x.n_cols()];
            group.of_lines[i] = of_lines.get(line).copied().unwrap_or(0.0);
        }
        group
    }

    #[inline(always)]
    fn cell(&self, line: usize, at: usize) -> f64 {
        self.lines[line][at].to_f64() - self.of_cells.get(at).unwrap_or(&self.of_lines[line])
    }

    /// Eight centred cells of each line.
    #[inline(always)]
    fn cells<S: Simd>(&self, simd: S, at: usize) -> [f64x8<S>; 4] {
        let mut cells = [f64x8::splat(simd, 0.0); 4];
        let shared = self.of_cells.get(at..at + 8).map(
            #[inline(always)]
            |centre| f64x8::from_slice(simd, centre),
        );
        for (line, cells) in cells.iter_mut().enumerate() {
            let (values, mut wide) = (&self.lines[line][at..at + 8], [0.0; 8]);
            for i in 0..8 {
                wide[i] = values[i].to_f64();
            }
            *cells = f64x8::from_slice(simd, &wide)
                - shared.unwrap_or(f64x8::splat(simd, self.of_lines[line]));
        }
        cells
    }
}

fn add_dots<T: Real>(x: Dense<'_, T>, centre: Centre<'_>, weights: &[f64], out: &mut [f64]) {
    let (mut copy, len) = (None, x.n_cols());
    let (x, (chunks, tail)) = (gapless(x, &mut copy), weights[..len].as_chunks::<8>());
    // The last eight cells overlap the chunks, so those that are already counted weigh nothing.
    let mut last = [0.0; 8];
    last[8 - tail.len()..].copy_from_slice(tail);
    simd::dispatch!(simd::level(), simd => {
        let quarter = x.n_rows().div_ceil(4);
        for first in 0..quarter {
            let group = Group::new(x, centre, first);
            let out = out[first..].iter_mut().step_by(quarter);
            if len < 8 {
                for (line, out) in out.enumerate() {
                    *out += (0..len).fold(0.0, |sum, at| sum + group.cell(line, at) * weights[at]);
                }
                continue;
            }
            let mut sums = group.cells(simd, len - 8);
            for sum in &mut sums {
                *sum *= f64x8::from_slice(simd, &last);
            }
            for (at, weights) in chunks.iter().enumerate() {
                let (cells, weights) = (group.cells(simd, 8 * at), f64x8::from_slice(simd, weights));
                for line in 0..4 {
                    sums[line] = cells[line].mul_add(weights, sums[line]);
                }
            }
            for (out, sum) in out.zip(sums) {
                *out += sum.reduce_sum();
            }
        }
    });
}

fn add_lines<T: Real>(x: Dense<'_, T>, centre: Centre<'_>, factors: &[f64], out: &mut [f64]) {
    let mut copy = None;
    let (x, (chunks, tail)) = (gapless(x, &mut copy), out.as_chunks_mut::<8>());
    simd::dispatch!(simd::level(), simd => {
        let quarter = x.n_rows().div_ceil(4);
        for first in 0..quarter {
            let group = Group::new(x, centre, first);
            let factor = |line: usize| factors.get(first + line * quarter).copied().unwrap_or(0.0);
            let factors = [factor(0), factor(1), factor(2), factor(3)];
            for (at, out) in chunks.iter_mut().enumerate() {
                let (cells, mut sum) = (group.cells(simd, 8 * at), f64x8::from_slice(simd, out));
                for line in 0..4 {
                    sum = cells[line].mul_add(factors[line], sum);
                }
                sum.store_slice(out);
            }
            for (at, out) in (8 * chunks.len()..).zip(&mut *tail) {
                *out += (0..4).fold(0.0, |sum, line| sum + group.cell(line, at) * factors[line]);
            }
        }
    });
}

/// Adds to `out` the chosen rows of `matrix`, which are as wide as `out`, each times its factor.
#[inline(always)]
pub(super) fn add_chosen_rows(
    chosen: impl Iterator<Item = (usize, f64)> + Clone,
    matrix: &[f64],
    out: &mut [f64],
) {
    let width = out.len();
    let (chunks, tail) = out.as_chunks_mut::<8>();
    for (at, chunk) in chunks.iter_mut().enumerate() {
        add_chosen_cells(chosen.clone(), &matrix[at * 8..], width, chunk);
    }
    let start = width - tail.len();
    let (fours, tail) = tail.as_chunks_mut::<4>();
    if let [four] = fours {
        add_chosen_cells(chosen.clone(), &matrix[start..], width, four);
    }
    let start = width - tail.len();
    for (at, cell) in tail.iter_mut().enumerate() {
        add_chosen_cells(chosen.clone(), &matrix[start + at..], width, std::array::from_mut(cell));
    }
}

#[inline(always)]
fn add_chosen_cells<const N: usize>(
    chosen: impl Iterator<Item = (usize, f64)>,
    matrix: &[f64],
    width: usize,
    out: &mut [f64; N],
) {
    let mut sums = *out;
    for (row, factor) in chosen {
        let cells = &matrix[row * width..][..N];
        for at in 0..N {
            sums[at] += factor * cells[at];
        }
    }
    *out = sums;
}
