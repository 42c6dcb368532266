//! Shifted copies of one block of rows, from any layout and precision.

use ml_core::simd::{f64x8, prelude::*};
use ml_core::{Dense, Features, Moments, Precision, Real, scratch, simd, with_values};

/// How many rows of `x` to work on at once, so that they stay in the cache.
pub(crate) fn block_rows(x: Features<'_>) -> usize {
    let per_row = x.n_stored().div_ceil(x.n_rows().max(1)).max(1);
    ((1 << 15) / per_row).clamp(32, 512).next_multiple_of(8)
}

/// As [`block_rows`], where each row also has `width` outputs.
pub(super) fn block_rows_with(x: Features<'_>, width: usize) -> usize {
    block_rows(x).min(((1 << 13) / width).max(32).next_multiple_of(8))
}

/// A shift for each column that takes out most of its offset, from a few rows. It is exact for a
/// constant column, and 0 for a sparse one that is mostly empty.
pub(crate) fn rough_means(x: Features<'_>) -> Vec<f64> {
    let spread_out = |len: usize| (0..len).step_by(len.div_ceil(32).max(1));
    let rows: Vec<usize> = match x.weights().map(|_| x.counted_rows()) {
        Some(counted) => spread_out(counted.len()).map(|at| counted[at]).collect(),
        None => spread_out(x.n_rows()).collect(),
    };
    let shift = |column: Moments| match x.precision() {
        _ if x.is_sparse() && column.mean * column.mean <= column.variance() => 0.0,
        Precision::F32 => f64::from(column.mean as f32),
        Precision::F64 => column.mean,
    };
    Moments::of_columns(x.select_rows(&rows).view()).into_iter().map(shift).collect()
}

/// Writes the chosen `columns` of `x`, or all, each less its `shift`, to rows `stride` apart.
pub(crate) fn pack<U: Real>(
    x: Features<'_>,
    columns: Option<&[usize]>,
    shift: &[U],
    out: &mut [U],
    stride: usize,
) {
    with_values!(x, |dense| pack_dense(dense, columns, shift, out, stride), |sparse| {
        let mut full = scratch::zeros::<U>(x.n_cols());
        for (row, out) in out.chunks_mut(stride).take(x.n_rows()).enumerate() {
            sparse.rows(row..row + 1).copy_to(&mut full);
            pack_dense(Dense::from_rows(&full, 1, x.n_cols()), columns, shift, out, stride);
        }
    })
}

fn pack_dense<T: Real, U: Real>(
    x: Dense<'_, T>,
    columns: Option<&[usize]>,
    shift: &[U],
    out: &mut [U],
    stride: usize,
) {
    let convert = |value: T| U::from_f64(value.to_f64());
    if x.n_rows() == 0 || shift.is_empty() {
        return;
    }
    if x.as_row(0).is_none() {
        return simd::dispatch!(simd::level(), simd => turn(simd, x, columns, shift, out, stride));
    }
    let rows = (0..x.n_rows()).filter_map(|row| x.as_row(row)).zip(out.chunks_mut(stride));
    match columns {
        Some(columns) => rows.for_each(|(values, out)| {
            for ((out, &col), &shift) in out.iter_mut().zip(columns).zip(shift) {
                *out = convert(values[col]) - shift;
            }
        }),
        None => simd::dispatch!(simd::level(), _ => match shift.len() {
            ..4 => shift_rows::<_, _, 1>(rows, shift),
            4..8 => shift_rows::<_, _, 4>(rows, shift),
            8..16 => shift_rows::<_, _, 8>(rows, shift),
            _ => shift_rows::<_, _, 16>(rows, shift),
        }),
    }
}

/// Copies rows in runs of a fixed length, of which the last overlaps the others.
#[inline(always)]
fn shift_rows<'a, T: Real, U: Real, const RUN: usize>(
    rows: impl Iterator<Item = (&'a [T], &'a mut [U])>,
    shift: &[U],
) {
    let last = shift.len() - RUN;
    for (values, out) in rows {
        let mut at = 0;
        // In a long row the first run overlaps too, so that those between are stored aligned.
        if RUN == 16 && last > RUN {
            shift_run::<T, U, RUN>(values, shift, out, 0);
            at = out.as_ptr().align_offset(64).min(RUN);
        }
        while at < last {
            shift_run::<T, U, RUN>(values, shift, out, at);
            at += RUN;
        }
        shift_run::<T, U, RUN>(values, shift, out, last);
    }
}

#[inline(always)]
fn shift_run<T: Real, U: Real, const RUN: usize>(
    values: &[T],
    shift: &[U],
    out: &mut [U],
    at: usize,
) {
    let (values, shift) = (&values[at..at + RUN], &shift[at..at + RUN]);
    let mut run = [U::ZERO; RUN];
    for i in 0..RUN {
        run[i] = U::from_f64(values[i].to_f64()) - shift[i];
    }
    out[at..at + RUN].copy_from_slice(&run);
}

/// Packs a block that is stored by columns, turning squares of eight in registers.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn turn<S: Simd, T: Real, U: Real>(
    simd: S,
    x: Dense<'_, T>,
    columns: Option<&[usize]>,
    shift: &[U],
    out: &mut [U],
    stride: usize,
) {
    let (convert, whole) = (|value: T| U::from_f64(value.to_f64()), x.n_rows() / 8 * 8);
    for (first, shift) in (0..).step_by(8).zip(shift.chunks(8)) {
        let (mut copies, mut lines) = ([const { None }; 8], [&[][..]; 8]);
        for (at, (line, copy)) in (first..).zip(lines.iter_mut().zip(&mut copies)) {
            let at = at.min(first + shift.len() - 1);
            let col = columns.map_or(at, |columns| columns[at]);
            *line = x.transpose().rows(col..col + 1).gapless(copy).as_row(0).unwrap_or_default();
        }
        let mut shifts = [U::ZERO; 8];
        shifts[..shift.len()].copy_from_slice(shift);
        for row in (0..whole).step_by(8) {
            let mut square = [f64x8::splat(simd, 0.0); 8];
            for at in 0..8 {
                let (line, mut cells) = (&lines[at][row..row + 8], [0.0; 8]);
                simd::prefetch(line.as_ptr().wrapping_add(8 * x.raw_parts().2));
                for i in 0..8 {
                    cells[i] = line[i].to_f64();
                }
                square[at] = f64x8::load_array(simd, cells);
            }
            for _ in 0..3 {
                let before = square;
                for at in 0..4 {
                    (square[2 * at], square[2 * at + 1]) = before[at].interleave(before[at + 4]);
                }
            }
            for at in 0..8 {
                let (cells, mut values) = (square[at].to_array(), [U::ZERO; 8]);
                for i in 0..8 {
                    values[i] = U::from_f64(cells[i]) - shifts[i];
                }
                let out = &mut out[(row + at) * stride + first..];
                match shift.len() {
                    8 => out[..8].copy_from_slice(&values),
                    len => out[..len].copy_from_slice(&values[..len]),
                }
            }
        }
        for row in whole..x.n_rows() {
            for at in 0..shift.len() {
                out[row * stride + first + at] = convert(lines[at][row]) - shift[at];
            }
        }
    }
}
