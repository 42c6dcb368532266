//! Shifted copies of one block of rows, from any layout and precision.

use ml_core::{Dense, Features, Moments, Precision, Real, scratch, simd, with_values};

/// How many rows of `x` to work on at once, so that they stay in the cache.
pub(crate) fn block_rows(x: Features<'_>) -> usize {
    let per_row = x.n_stored().div_ceil(x.n_rows().max(1)).max(1);
    ((1 << 15) / per_row).clamp(32, 512).next_multiple_of(8)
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
        // Eight columns at a time fill a cache line of each row.
        for (first, shift) in (0..).step_by(8).zip(shift.chunks(8)) {
            let mut copies = [const { None }; 8];
            let mut lines = [&[][..]; 8];
            for (at, (line, copy)) in (first..).zip(lines.iter_mut().zip(&mut copies)) {
                let at = at.min(first + shift.len() - 1);
                let col = columns.map_or(at, |columns| columns[at]);
                *line =
                    x.transpose().rows(col..col + 1).gapless(copy).as_row(0).unwrap_or_default();
            }
            let mut shifts = [U::ZERO; 8];
            shifts[..shift.len()].copy_from_slice(shift);
            for (row, out) in out.chunks_mut(stride).take(x.n_rows()).enumerate() {
                let mut values = [U::ZERO; 8];
                for at in 0..8 {
                    values[at] = convert(lines[at][row]) - shifts[at];
                }
                match shift.len() {
                    8 => out[first..first + 8].copy_from_slice(&values),
                    len => out[first..first + len].copy_from_slice(&values[..len]),
                }
            }
        }
        return;
    }
    let rows = (0..x.n_rows()).filter_map(|row| x.as_row(row)).zip(out.chunks_mut(stride));
    match columns {
        Some(columns) => rows.for_each(|(values, out)| {
            for ((out, &col), &shift) in out.iter_mut().zip(columns).zip(shift) {
                *out = convert(values[col]) - shift;
            }
        }),
        None if shift.len() < RUN => rows.for_each(|(values, out)| {
            for ((out, &value), &shift) in out.iter_mut().zip(values).zip(shift) {
                *out = convert(value) - shift;
            }
        }),
        None => simd::dispatch!(simd::level(), _ => {
            let last = shift.len() - RUN;
            for (values, out) in rows {
                // Runs overlap at the two ends, so that those between are stored aligned.
                let mut at = out.as_ptr().align_offset(64).min(RUN);
                shift_run(values, shift, out, 0);
                while at < last {
                    shift_run(values, shift, out, at);
                    at += RUN;
                }
                shift_run(values, shift, out, last);
            }
        }),
    }
}

const RUN: usize = 16;

#[inline(always)]
fn shift_run<T: Real, U: Real>(values: &[T], shift: &[U], out: &mut [U], at: usize) {
    let (values, shift) = (&values[at..at + RUN], &shift[at..at + RUN]);
    let mut run = [U::ZERO; RUN];
    for i in 0..RUN {
        run[i] = U::from_f64(values[i].to_f64()) - shift[i];
    }
    out[at..at + RUN].copy_from_slice(&run);
}
