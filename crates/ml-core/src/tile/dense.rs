//! The dense tile: six rows against up to four panels, summed in registers.

use std::ops::Range;

use super::Lanes;
use crate::scratch::{self, Scratch};
use crate::simd::{self, Simd, SimdBase, SimdFloat};

/// Rows of the left side that are in registers at once.
const BAND: usize = 6;
/// The bytes of a row that are summed at once, so that long rows are read from the second cache.
const DEPTH: usize = 4096;

/// What is summed over the columns of two rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// `a * b`.
    Product,
    /// `(a - b)²`. Unlike the form with products and norms, it loses nothing to an offset.
    SquaredGap,
    /// `|a - b|`.
    AbsoluteGap,
}

/// Rows packed for the tile. A panel holds, for each column, a cache line of consecutive rows.
///
/// Its memory is [`scratch`], so packing a few rows allocates nothing once warm.
pub struct Panels<T> {
    values: Scratch<T>,
    n_rows: usize,
    n_cols: usize,
}

impl<T: Lanes> Panels<T> {
    /// Packs rows that are stored one after another, each of `n_cols` values, at least 1.
    pub fn pack(rows: &[T], n_cols: usize) -> Self {
        let n_rows = rows.len() / n_cols;
        let mut values = scratch::zeros(n_rows.next_multiple_of(T::LINE) * n_cols);
        T::transpose(simd::level(), rows, n_cols, &mut values);
        Self { values, n_rows, n_cols }
    }

    /// Packs the rows that `write` gives by number, with no copy of them all.
    pub fn pack_each(n_rows: usize, n_cols: usize, write: impl Fn(usize, &mut [T])) -> Self {
        let mut values = scratch::zeros(n_rows.next_multiple_of(T::LINE) * n_cols);
        // A spare line lets the last row be read in whole vectors.
        let mut rows = scratch::zeros(T::LINE * (n_cols + 1));
        for (at, panel) in values.chunks_exact_mut(T::LINE * n_cols).enumerate() {
            for (row, out) in (at * T::LINE..).zip(rows.chunks_exact_mut(n_cols).take(T::LINE)) {
                if row < n_rows { write(row, out) } else { out.fill(T::ZERO) }
            }
            T::transpose(simd::level(), &rows, n_cols, panel);
        }
        Self { values, n_rows, n_cols }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The length of a row of a tile: a value for each packed row, then padding to a cache line.
    pub fn stride(&self) -> usize {
        self.n_rows.next_multiple_of(T::LINE)
    }
}

#[inline(always)]
pub(super) fn transpose_on<S: Simd, T: Lanes>(simd: S, rows: &[T], n_cols: usize, out: &mut [T]) {
    let (lanes, panel_len) = (<T::Vector<S>>::LEN, T::LINE * n_cols);
    for (at, panel) in out.chunks_exact_mut(panel_len).enumerate() {
        let rows = &rows[at * panel_len..];
        // The last square of a row reads on into the next row, and drops what it finds there.
        if 4 * n_cols > lanes && rows.len() >= panel_len - n_cols + n_cols.next_multiple_of(lanes) {
            for (square, lines) in panel.chunks_mut(lanes * T::LINE).enumerate() {
                for lane in (0..T::LINE).step_by(lanes) {
                    let rows = &rows[lane * n_cols + square * lanes..];
                    transpose_square(simd, rows, n_cols, &mut lines[lane..]);
                }
            }
            continue;
        }
        for (lane, row) in rows.chunks_exact(n_cols).take(T::LINE).enumerate() {
            for (line, &value) in panel.chunks_exact_mut(T::LINE).zip(row) {
                line[lane] = value;
            }
        }
    }
}

/// Turns a vector from each of as many rows into a vector in each line that `out` has.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn transpose_square<S: Simd, T: Lanes>(simd: S, rows: &[T], n_cols: usize, out: &mut [T]) {
    let (lanes, half) = (<T::Vector<S>>::LEN, <T::Vector<S>>::LEN / 2);
    let mut square = [<T::Vector<S>>::splat(simd, T::ZERO); 16];
    for row in 0..lanes {
        square[row] = <T::Vector<S>>::from_slice(simd, &rows[row * n_cols..][..lanes]);
    }
    // Each perfect shuffle moves one bit of a cell's row number into its lane number.
    for _ in 0..lanes.ilog2() {
        let before = square;
        for row in 0..half {
            (square[2 * row], square[2 * row + 1]) = before[row].interleave(before[row + half]);
        }
    }
    for col in 0..lanes {
        if let Some(line) = out.get_mut(col * T::LINE..col * T::LINE + lanes) {
            square[col].store_slice(line);
        }
    }
}

/// Writes [`stride`](Panels::stride) values to `out` for each row of `left`: its sum with each row
/// of `right`.
pub fn fill<T: Lanes>(pairing: Pairing, left: &[T], right: &Panels<T>, out: &mut [T]) {
    T::fill(simd::level(), pairing, left, right, out);
}

/// Calls `step`, in order, with each run of rows of `left` and their tile, as [`fill`] writes it.
/// A few hundred packed rows keep the tile in the cache.
pub fn sweep<T: Lanes>(
    pairing: Pairing,
    left: &[T],
    right: &Panels<T>,
    mut step: impl FnMut(Range<usize>, &mut [T]),
) {
    let (n_cols, stride) = (right.n_cols, right.stride());
    // Wide panels come from a slower cache, so more rows share each reading of them.
    let least = match n_cols {
        ..128 => 1,
        128..2048 => 8,
        _ => 16,
    };
    let bands = ((16 << 10) / (BAND * size_of::<T>() * stride.max(1))).max(least);
    let run = (bands * BAND).min(left.len() / n_cols).max(1);
    let mut tile = scratch::zeros(run * stride);
    for (at, rows) in left.chunks(run * n_cols).enumerate() {
        let n_rows = rows.len() / n_cols;
        let tile = &mut tile[..n_rows * stride];
        fill(pairing, rows, right, tile);
        step(at * run..at * run + n_rows, tile);
    }
}

#[inline(always)]
pub(super) fn fill_on<S: Simd, T: Lanes>(
    simd: S,
    pairing: Pairing,
    left: &[T],
    right: &Panels<T>,
    out: &mut [T],
) {
    assert_eq!(out.len(), left.len() / right.n_cols * right.stride());
    for start in (0..right.n_cols).step_by(DEPTH / size_of::<T>()) {
        match pairing {
            Pairing::Product => all_panels::<S, T, Product>(simd, left, right, start, out),
            Pairing::SquaredGap => all_panels::<S, T, SquaredGap>(simd, left, right, start, out),
            Pairing::AbsoluteGap => all_panels::<S, T, AbsoluteGap>(simd, left, right, start, out),
        }
    }
}

trait Term {
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V;
}

struct Product;
struct SquaredGap;
struct AbsoluteGap;

impl Term for Product {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        a.mul_add(b, sum)
    }
}

impl Term for SquaredGap {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        let gap = a - b;
        gap.mul_add(gap, sum)
    }
}

impl Term for AbsoluteGap {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        sum + (a - b).abs()
    }
}

#[inline(always)]
fn all_panels<S: Simd, T: Lanes, P: Term>(
    simd: S,
    left: &[T],
    right: &Panels<T>,
    start: usize,
    out: &mut [T],
) {
    let (n_cols, n_panels) = (right.n_cols, right.stride() / T::LINE);
    let lines: &[T::Array] = bytemuck::cast_slice(&right.values);
    let out: &mut [T::Array] = bytemuck::cast_slice_mut(out);
    let (mut panel, shape) = (0, |panel| Shape { n_cols, n_panels, panel, start });
    // Only where a line is one register is there room for 24 sums.
    if const { <T::Vector<S>>::LEN == T::LINE } {
        while panel + 4 <= n_panels {
            all_rows::<S, T, P, 4>(simd, left, lines, shape(panel), out);
            panel += 4;
        }
        // Six sums alone would wait on each other.
        if panel + 3 == n_panels {
            return all_rows::<S, T, P, 3>(simd, left, lines, shape(panel), out);
        }
        if panel + 2 <= n_panels {
            all_rows::<S, T, P, 2>(simd, left, lines, shape(panel), out);
            panel += 2;
        }
    }
    for panel in panel..n_panels {
        all_rows::<S, T, P, 1>(simd, left, lines, shape(panel), out);
    }
}

#[derive(Clone, Copy)]
struct Shape {
    n_cols: usize,
    n_panels: usize,
    /// The first of the panels at hand.
    panel: usize,
    /// The first of the columns at hand. Those before it are already summed.
    start: usize,
}

#[inline(always)]
fn all_rows<S: Simd, T: Lanes, P: Term, const PANELS: usize>(
    simd: S,
    mut left: &[T],
    lines: &[T::Array],
    shape: Shape,
    out: &mut [T::Array],
) {
    let Shape { n_cols, n_panels, panel, .. } = shape;
    let (lines, mut at) = (&lines[panel * n_cols..], panel);
    while left.len() >= BAND * n_cols {
        block::<S, T, P, BAND, PANELS>(simd, left, lines, shape, &mut out[at..]);
        (left, at) = (&left[BAND * n_cols..], at + BAND * n_panels);
    }
    while left.len() >= n_cols {
        block::<S, T, P, 1, PANELS>(simd, left, lines, shape, &mut out[at..]);
        (left, at) = (&left[n_cols..], at + n_panels);
    }
}

// Counted loops over arrays unroll into registers at every level of optimisation.
#[allow(clippy::needless_range_loop)]
#[inline(always)]
fn block<S: Simd, T: Lanes, P: Term, const ROWS: usize, const PANELS: usize>(
    simd: S,
    left: &[T],
    lines: &[T::Array],
    Shape { n_cols, n_panels, start, .. }: Shape,
    out: &mut [T::Array],
) {
    assert!(left.len() >= ROWS * n_cols && lines.len() >= PANELS * n_cols);
    let out = &mut out[..(ROWS - 1) * n_panels + PANELS];
    let zero = <T::Line<S>>::splat(simd, T::ZERO);
    let mut sums = [[zero; PANELS]; ROWS];
    if start > 0 {
        for row in 0..ROWS {
            for panel in 0..PANELS {
                sums[row][panel] = <T::Line<S>>::load_array(simd, out[row * n_panels + panel]);
            }
        }
    }
    for col in start..n_cols.min(start + DEPTH / size_of::<T>()) {
        let mut right = [zero; PANELS];
        for panel in 0..PANELS {
            // SAFETY: below `PANELS * n_cols`, which the assertion covers.
            let line = unsafe { *lines.as_ptr().add(panel * n_cols + col) };
            right[panel] = <T::Line<S>>::load_array(simd, line);
        }
        for row in 0..ROWS {
            // SAFETY: below `ROWS * n_cols`, which the assertion covers.
            let value = unsafe { *left.as_ptr().add(row * n_cols + col) };
            let value = <T::Line<S>>::splat(simd, value);
            for panel in 0..PANELS {
                sums[row][panel] = P::add(sums[row][panel], value, right[panel]);
            }
        }
    }
    for row in 0..ROWS {
        let out = &mut out[row * n_panels..][..PANELS];
        for panel in 0..PANELS {
            out[panel] = sums[row][panel].to_array();
        }
    }
}
