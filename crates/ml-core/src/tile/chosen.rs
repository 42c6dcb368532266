//! The product of a sparse line with a dense matrix.

use crate::simd::{f64x8, prelude::*};

/// Adds to `out` the chosen rows of `matrix`, which are as wide as `out`, each times its factor.
/// For use inside `dispatch!`.
#[inline(always)]
pub fn add_chosen_rows<S: Simd>(
    simd: S,
    chosen: impl Iterator<Item = (usize, f64)> + Clone,
    matrix: &[f64],
    out: &mut [f64],
) {
    let width = out.len();
    for (part, out) in out.chunks_mut(32).enumerate() {
        let (chosen, matrix) = (chosen.clone(), &matrix[32 * part..]);
        match out.len() {
            ..=8 => add_part::<S, 1>(simd, chosen, matrix, width, out),
            9..=16 => add_part::<S, 2>(simd, chosen, matrix, width, out),
            17..=24 => add_part::<S, 3>(simd, chosen, matrix, width, out),
            _ => add_part::<S, 4>(simd, chosen, matrix, width, out),
        }
    }
}

/// Sums in registers. Spare lanes read on into the next row, and are dropped.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn add_part<S: Simd, const LINES: usize>(
    simd: S,
    chosen: impl Iterator<Item = (usize, f64)>,
    matrix: &[f64],
    width: usize,
    out: &mut [f64],
) {
    let mut sums = [f64x8::splat(simd, 0.0); LINES];
    let mut spare = [[0.0; 8]; LINES];
    for (row, factor) in chosen {
        let cells = match matrix.get(row * width..row * width + 8 * LINES) {
            Some(cells) => cells,
            None => padded(&matrix[row * width..], &mut spare),
        };
        for at in 0..LINES {
            sums[at] += f64x8::from_slice(simd, &cells[8 * at..8 * at + 8]) * factor;
        }
    }
    for at in 0..LINES {
        match out[8 * at..].first_chunk_mut() {
            Some(out) => (f64x8::load_array_ref(simd, out) + sums[at]).store_array(out),
            None => {
                out[8 * at..].iter_mut().zip(sums[at].to_array()).for_each(|(o, sum)| *o += sum)
            }
        }
    }
}

#[inline(always)]
fn padded<'a, const LINES: usize>(cells: &[f64], room: &'a mut [[f64; 8]; LINES]) -> &'a [f64] {
    room.as_flattened_mut()[..cells.len()].copy_from_slice(cells);
    room.as_flattened()
}
