//! Kernels on one block of rows, in any layout and precision.

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Dense, Features, Moments, Precision, Real, scratch, with_values};

/// How many rows of `x` to work on at once, so that they stay in the cache.
pub(crate) fn block_rows(x: Features<'_>) -> usize {
    let per_row = x.n_stored().div_ceil(x.n_rows().max(1)).max(1);
    ((1 << 14) / per_row).clamp(32, 512).next_multiple_of(8)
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
        for (at, &shift) in shift.iter().enumerate() {
            let col = columns.map_or(at, |columns| columns[at]);
            x.transpose().rows(col..col + 1).with_row_major(|values| {
                for (out, &value) in out[at..].iter_mut().step_by(stride).zip(values) {
                    *out = convert(value) - shift;
                }
            });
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
        None => simd::dispatch!(simd::level(), _ => {
            for (values, out) in rows {
                let (out, out_tail) = out[..values.len()].as_chunks_mut::<8>();
                let ((values, tail), (shift, shift_tail)) = (values.as_chunks::<8>(), shift.as_chunks::<8>());
                for ((out, values), shift) in out.iter_mut().zip(values).zip(shift) {
                    *out = std::array::from_fn(|i| convert(values[i]) - shift[i]);
                }
                for ((out, &value), &shift) in out_tail.iter_mut().zip(tail).zip(shift_tail) {
                    *out = convert(value) - shift;
                }
            }
        }),
    }
}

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

impl<'a> Centre<'a> {
    /// What to subtract from every cell of a line, and from each of them.
    #[inline(always)]
    fn of(self, line: usize) -> (f64, &'a [f64]) {
        match self {
            Self::OfLines(centre) => (centre.get(line).copied().unwrap_or(0.0), &[]),
            Self::OfCells(centre) => (0.0, centre),
        }
    }
}

#[inline(always)]
fn widened<S: Simd, T: Real>(simd: S, values: &[T; 8]) -> f64x8<S> {
    let mut wide = [0.0; 8];
    wide.iter_mut().zip(values).for_each(|(wide, value)| *wide = value.to_f64());
    f64x8::from_slice(simd, &wide)
}

/// Calls `visit` with the number of each eight cells of a line and their centred values, and returns
/// the few cells that are left over.
#[inline(always)]
fn centred_chunks<'a, S: Simd, T: Real>(
    simd: S,
    line: &'a [T],
    (all, each): (f64, &'a [f64]),
    mut visit: impl FnMut(usize, f64x8<S>),
) -> impl Iterator<Item = f64> + 'a {
    let ((chunks, tail), (centres, centre_tail)) = (line.as_chunks::<8>(), each.as_chunks::<8>());
    for (at, chunk) in chunks.iter().enumerate() {
        let centre = match centres.get(at) {
            Some(centre) => f64x8::from_slice(simd, centre),
            None => f64x8::splat(simd, all),
        };
        visit(at, widened(simd, chunk) - centre);
    }
    tail.iter().enumerate().map(move |(at, v)| v.to_f64() - centre_tail.get(at).unwrap_or(&all))
}

/// The lines of a matrix, copied only if they have gaps.
#[inline(always)]
fn gapless<'a, T: Real>(
    x: Dense<'a, T>,
    copy: &'a mut Option<scratch::Scratch<T>>,
) -> Dense<'a, T> {
    if x.n_rows() == 0 || x.as_row(0).is_some() {
        return x;
    }
    let copy = copy.insert(scratch::zeros(x.n_rows() * x.n_cols()));
    x.copy_to(copy);
    Dense::from_rows(copy, x.n_rows(), x.n_cols())
}

fn add_dots<T: Real>(x: Dense<'_, T>, centre: Centre<'_>, weights: &[f64], out: &mut [f64]) {
    let mut copy = None;
    let (x, (chunks, tail)) = (gapless(x, &mut copy), weights.as_chunks::<8>());
    simd::dispatch!(simd::level(), simd => {
        for (at, out) in out.iter_mut().enumerate() {
            // Two sums take turns, so that neither waits for its last addition.
            let [mut sum, mut other] = [f64x8::splat(simd, 0.0); 2];
            let line = x.as_row(at).unwrap_or_default();
            let rest = centred_chunks(simd, line, centre.of(at), #[inline(always)] |at, values| {
                (sum, other) = (other, values.mul_add(f64x8::from_slice(simd, &chunks[at]), sum));
            });
            let mut total = (sum + other).reduce_sum();
            for (value, weight) in rest.zip(tail) {
                total += value * weight;
            }
            *out += total;
        }
    });
}

fn add_lines<T: Real>(x: Dense<'_, T>, centre: Centre<'_>, factors: &[f64], out: &mut [f64]) {
    let mut copy = None;
    let (x, (chunks, tail)) = (gapless(x, &mut copy), out.as_chunks_mut::<8>());
    simd::dispatch!(simd::level(), simd => {
        for (at, &factor) in factors.iter().enumerate() {
            let line = x.as_row(at).unwrap_or_default();
            let rest = centred_chunks(simd, line, centre.of(at), #[inline(always)] |at, values| {
                let sums = &mut chunks[at];
                values.mul_add(factor, f64x8::from_slice(simd, sums)).store_slice(sums);
            });
            for (value, sum) in rest.zip(&mut *tail) {
                *sum += factor * value;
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
