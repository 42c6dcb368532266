//! The matrix product: tiles of the result held in registers, with the left factor broadcast from
//! any layout and the right one read in whole vectors (Goto and van de Geijn, without repacking).

use crate::simd::{self, Level, prelude::*};
use crate::{Dense, Precision, Real};

/// How much of the shared dimension a tile sums before it is added to the result.
const DEPTH: usize = 256;
const TILE_VECTORS: usize = 3;

/// The least width, not below `width`, that is a whole number of cache lines.
pub fn padded<T>(width: usize) -> usize {
    width.next_multiple_of(64 / size_of::<T>())
}

/// Adds `left * right` to `out`, whose rows are as wide as those of `right`.
///
/// A row of the result has the same bits whichever other rows are computed with it.
///
/// # Panics
/// If the shapes disagree, or the rows of `right` have gaps or are not [`padded`].
pub fn add_product<T: Real>(out: &mut [T], left: Dense<'_, T>, right: Dense<'_, T>) {
    Product { left, right, diagonal: None, ahead: &[] }.add_to(out, simd::level());
}

/// `left * right` for factors of any layout and width, on the calling thread.
pub fn product(left: Dense<'_, f64>, right: Dense<'_, f64>) -> Vec<f64> {
    let (width, stride) = (right.n_cols(), padded::<f64>(right.n_cols().max(1)));
    let mut wide = crate::scratch::zeros(right.n_rows() * stride);
    for (row, wide) in wide.chunks_exact_mut(stride).enumerate() {
        right.for_each_in_row(row, |col, value| wide[col] = value);
    }
    let mut out = vec![0.0; left.n_rows() * stride];
    add_product(&mut out, left, Dense::from_rows(&wide, right.n_rows(), stride));
    (1..left.n_rows())
        .for_each(|row| out.copy_within(row * stride..row * stride + width, row * width));
    out.truncate(left.n_rows() * width);
    out
}

/// A matrix with rows and columns exchanged.
pub fn transposed(values: &[f64], n_rows: usize, n_cols: usize) -> Vec<f64> {
    Dense::from_rows(values, n_rows, n_cols).transpose().row_major().into_owned()
}

pub(super) struct Product<'a, T> {
    pub(super) left: Dense<'a, T>,
    pub(super) right: Dense<'a, T>,
    /// The column of the diagonal in the first row, if cells to its right are not needed.
    pub(super) diagonal: Option<usize>,
    /// Memory that will be read next, to fetch while the arithmetic runs.
    pub(super) ahead: &'a [u8],
}

impl<T: Real> Product<'_, T> {
    pub(super) fn add_to(&self, out: &mut [T], level: Level) {
        let (rows, depth, width) = (self.left.n_rows(), self.left.n_cols(), self.right.n_cols());
        let (left, left_row, left_col) = self.left.raw_parts();
        let (right, right_row, right_col) = self.right.raw_parts();
        assert!(depth == self.right.n_rows() && out.len() == rows * width);
        assert!(width == padded::<T>(width) && right_col == 1);
        let job = Job {
            out: out.as_mut_ptr().cast(),
            left: left.cast(),
            right: right.cast(),
            shape: [rows, depth, width],
            strides: [left_row, left_col, right_row],
            diagonal: self.diagonal.unwrap_or(width),
            ahead: self.ahead,
        };
        run(&job, T::PRECISION, level);
    }
}

/// A checked product with its float type erased, so that the kernel compiles in this crate alone.
struct Job<'a> {
    out: *mut u8,
    left: *const u8,
    right: *const u8,
    shape: [usize; 3],
    strides: [usize; 3],
    diagonal: usize,
    ahead: &'a [u8],
}

fn run(job: &Job<'_>, precision: Precision, level: Level) {
    #[inline(always)]
    fn typed<S: Simd>(simd: S, job: &Job<'_>, precision: Precision) {
        match precision {
            Precision::F32 => tiles::<S, S::f32s>(simd, job),
            Precision::F64 => tiles::<S, S::f64s>(simd, job),
        }
    }
    simd::dispatch!(level, simd => typed(simd, job, precision));
}

/// Where a tile starts, how much of it is real, and what it fetches meanwhile.
#[derive(Clone, Copy)]
struct Place {
    row: usize,
    col: usize,
    start: usize,
    depth: usize,
    ahead: *const u8,
    ahead_step: usize,
}

#[inline(always)]
fn tiles<S: Simd, V: SimdFloat<S>>(simd: S, job: &Job<'_>) {
    let [rows, depth, width] = job.shape;
    // 32 registers hold a tile of 8 rows, and 16 one of 4.
    let roomy = S::f64s::LEN == 8 || cfg!(target_arch = "aarch64");
    let tall = if roomy { 8 } else { 4 };
    let panel = TILE_VECTORS * V::LEN;
    let cells = rows * width.min(job.diagonal + rows / 2 + 1);
    let ahead_step = job.ahead.len().div_ceil((cells.div_ceil(tall * panel) * depth).max(1));
    let mut fetched = 0;
    for start in (0..depth).step_by(DEPTH) {
        let depth = DEPTH.min(depth - start);
        for col in (0..width).step_by(panel) {
            let mut row = col.saturating_sub(job.diagonal) / tall * tall;
            while row < rows {
                let height = if rows - row > tall / 2 { tall } else { 2 };
                let end = width.min(job.diagonal + rows.min(row + height));
                let vectors = end.saturating_sub(col).div_ceil(V::LEN);
                let ahead = job.ahead.as_ptr().wrapping_add(fetched.min(job.ahead.len()));
                let place = Place { row, col, start, depth, ahead, ahead_step };
                match height {
                    2 => strip::<S, V, 2>(simd, job, place, vectors),
                    _ if roomy => strip::<S, V, 8>(simd, job, place, vectors),
                    _ => strip::<S, V, 4>(simd, job, place, vectors),
                }
                fetched += ahead_step * depth;
                row += height;
            }
        }
    }
}

#[inline(always)]
fn strip<S: Simd, V: SimdFloat<S>, const ROWS: usize>(
    simd: S,
    job: &Job<'_>,
    place: Place,
    vectors: usize,
) {
    match vectors {
        0 => {}
        1 => tile::<S, V, ROWS, 1>(simd, job, place),
        2 => tile::<S, V, ROWS, 2>(simd, job, place),
        _ => tile::<S, V, ROWS, TILE_VECTORS>(simd, job, place),
    }
}

// Bounds checks on every broadcast would take as many instructions as the arithmetic.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn tile<S: Simd, V: SimdFloat<S>, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    job: &Job<'_>,
    place: Place,
) {
    let ([rows, _, width], [left_row, left_col, right_row]) = (job.shape, job.strides);
    // Rows past the last repeat it, and are not stored.
    let mut offsets = [0; ROWS];
    for i in 0..ROWS {
        offsets[i] = (place.row + i).min(rows - 1) * left_row;
    }
    let mut sums = [[V::splat(simd, Default::default()); VECTORS]; ROWS];
    let mut left = job.left.cast::<V::Element>().wrapping_add(place.start * left_col);
    let mut right =
        job.right.cast::<V::Element>().wrapping_add(place.start * right_row + place.col);
    let mut ahead = place.ahead;
    for _ in 0..place.depth {
        simd::prefetch_far(ahead);
        let mut across = sums[0];
        for j in 0..VECTORS {
            // SAFETY: the padded row of `right` holds these vectors, which end within `width`.
            let values = unsafe { std::slice::from_raw_parts(right.add(j * V::LEN), V::LEN) };
            across[j] = V::from_slice(simd, values);
        }
        for i in 0..ROWS {
            // SAFETY: the row is clamped to `left`'s, and the column is within its depth.
            let down = V::splat(simd, unsafe { *left.add(offsets[i]) });
            for j in 0..VECTORS {
                sums[i][j] = down.mul_add(across[j], sums[i][j]);
            }
        }
        (left, right) = (left.wrapping_add(left_col), right.wrapping_add(right_row));
        ahead = ahead.wrapping_add(place.ahead_step);
    }
    for i in 0..ROWS {
        for j in 0..VECTORS {
            if place.row + i < rows {
                let at = (place.row + i) * width + place.col + j * V::LEN;
                // SAFETY: `out` is borrowed mutably and holds `rows` rows of `width`.
                let out = unsafe {
                    std::slice::from_raw_parts_mut(job.out.cast::<V::Element>().add(at), V::LEN)
                };
                (V::from_slice(simd, out) + sums[i][j]).store_slice(out);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees_with_three_loops<T: Real>(level: Level, shape: [usize; 3], diagonal: Option<usize>) {
        let [rows, depth, width] = shape;
        let cells = |n: usize| (0..n).map(|i| T::from_f64((i * i % 11) as f64 - 5.0)).collect();
        let (left, right): (Vec<T>, Vec<T>) = (cells(rows * depth), cells(depth * width));
        let right = Dense::from_rows(&right, depth, width);
        for left in
            [Dense::from_rows(&left, rows, depth), Dense::from_rows(&left, depth, rows).transpose()]
        {
            let mut out = vec![T::from_f64(1.0); rows * width];
            Product { left, right, diagonal, ahead: &[0; 999] }.add_to(&mut out, level);
            for (at, got) in out.iter().enumerate() {
                let (row, col) = (at / width, at % width);
                let sum: T = (0..depth).map(|k| left.get(row, k) * right.get(k, col)).sum();
                if diagonal.is_none_or(|diagonal| col <= diagonal + row) {
                    assert_eq!(got.to_f64(), sum.to_f64() + 1.0, "{shape:?} at {row}, {col}");
                }
            }
        }
    }

    #[test]
    fn every_level_agrees_with_three_loops() {
        for level in simd::levels() {
            for shape in [[1, 1, 16], [3, 300, 32], [13, 7, 80], [67, 5, 112], [0, 2, 16]] {
                for diagonal in [None, Some(0), Some(5), Some(41)] {
                    agrees_with_three_loops::<f32>(level, shape, diagonal);
                    agrees_with_three_loops::<f64>(level, shape, diagonal);
                }
            }
        }
    }
}
