//! Z'Z in one pass, for rows that are written block by block and never stored whole.
//!
//! Only one triangle is computed, and the next block is fetched from memory meanwhile.

use std::ops::Range;

use rayon::prelude::*;

use super::product::{Product, padded};
use crate::{Context, Dense, Real, Result, blocks, scratch, simd};

/// Sums move to double precision after this many blocks.
const BLOCKS_IN_A_RUN: usize = 32;
/// A wide result is cut into bands of this many rows, which idle threads can take.
const BAND: usize = 192;
/// Up to this width, a result is so small that every task's can be kept.
const NARROW: usize = 32;

type Fill<'a, T> = dyn Fn(Range<usize>, &mut [T], usize) + Sync + 'a;

/// The sums of products of the columns of a matrix Z.
pub struct Gram<'a, T> {
    /// The rows of Z.
    pub n_rows: usize,
    /// The columns of Z.
    pub width: usize,
    /// How many leading rows of the result to leave out, because the caller has them.
    pub known: usize,
    /// Writes all `width` cells of some rows of Z to a buffer whose rows are a given stride apart.
    pub fill: &'a Fill<'a, T>,
    /// The memory that `fill` reads, if that is row after row; otherwise nothing.
    pub source: &'a [u8],
}

impl<T: Real> Gram<'_, T> {
    /// Rows `known..width` of Z'Z, with the same bits at any thread count.
    pub fn compute(&self, context: &Context) -> Result<Vec<f64>> {
        let Self { n_rows, width, known, .. } = *self;
        let merge = |left: Result<_>, right: Result<_>| Ok(blocks::add(left?, right?));
        let triangle = if width <= NARROW {
            // Such a pass may take less than a thread needs to wake, so the caller takes part.
            let task_rows = ((1 << 15) / width.max(1)).max(n_rows.div_ceil(64));
            let n_tasks = (n_rows / task_rows).max(1);
            let mut parts = Vec::from_iter((0..n_tasks).map(|_| Ok(Vec::new())));
            blocks::share(&mut parts, 1, &|task, part| {
                let end = if task + 1 == n_tasks { n_rows } else { (task + 1) * task_rows };
                part[0] = self.triangle(task * task_rows..end, context);
            });
            parts.into_iter().reduce(merge).expect("at least one task")?
        } else {
            // Each task has a result of its own, which its rows must outweigh.
            let least_rows = (16 * (width - known)).max((1 << 17) / width);
            let fewest = 1 + usize::from(4 * n_rows >= least_rows.max(1 << 12));
            let n_tasks = 1 << (n_rows / least_rows).clamp(fewest, 64).ilog2();
            let partial = |rows| self.triangle(rows, context);
            blocks::reduce(n_rows, n_rows.div_ceil(n_tasks), partial, merge)?
        };
        Ok(unfolded(triangle, known, width))
    }

    /// The cells up to the diagonal, for some rows of Z.
    fn triangle(&self, rows: Range<usize>, context: &Context) -> Result<Vec<f64>> {
        let Self { width, known, .. } = *self;
        let (wide, line) = (padded::<T>(width), padded::<T>(1));
        // An odd number of cache lines spreads a column over all the sets of the cache.
        let stride = ((wide / line) | 1) * line;
        // A narrow block stays in the first cache; a wide one must repay a trip through the sums.
        let tall = match width {
            ..=16 => 128,
            17..=BAND => 64,
            _ => 1024 / size_of::<T>(),
        };
        let mut block = scratch::zeros::<T>(tall.min(rows.len()) * stride);
        // Not scratch, which every thread would keep at this size.
        let mut room = vec![T::ZERO; (width - known) * wide + line];
        let skipped = room.as_ptr().align_offset(64).min(line);
        let sums = &mut room[skipped..][..(width - known) * wide];
        let mut triangle = vec![0.0; (known + 1..=width).sum()];
        let row_bytes = self.source.len() / self.n_rows.max(1);
        for (index, start) in rows.clone().step_by(tall).enumerate() {
            context.check()?;
            let end = rows.end.min(start + tall);
            let block = &mut block[..(end - start) * stride];
            (self.fill)(start..end, block, stride);
            let block = Dense::from_rows(block, end - start, stride).columns(0..wide);
            let ahead = &self.source[end * row_bytes..rows.end.min(end + tall) * row_bytes];
            self.add_block(sums, block, ahead);
            if end == rows.end || (index + 1) % BLOCKS_IN_A_RUN == 0 {
                let mut rest = &mut triangle[..];
                for (row, sums) in sums.chunks_exact_mut(wide).enumerate() {
                    let totals = rest.split_off_mut(..=known + row).expect("a row of the triangle");
                    for (total, sum) in totals.iter_mut().zip(sums) {
                        *total += std::mem::take(sum).to_f64();
                    }
                }
            }
        }
        Ok(triangle)
    }

    fn add_block(&self, sums: &mut [T], block: Dense<'_, T>, ahead: &[u8]) {
        let Self { width, known, .. } = *self;
        let add = |(band, sums): (usize, &mut [T])| {
            let first = known + band * BAND;
            let end = width.min(first + BAND);
            let share = |row: usize| ahead.len() * (row - known) / (width - known);
            let (left, ahead) =
                (block.columns(first..end).transpose(), &ahead[share(first)..share(end)]);
            Product { left, right: block, diagonal: Some(first), ahead }
                .add_to(sums, simd::level());
        };
        match width - known {
            0 => {}
            1..=BAND => add((0, sums)),
            _ => sums.par_chunks_mut(BAND * block.n_cols()).enumerate().for_each(add),
        }
    }
}

/// Spreads the rows of a triangle to their full width, in place, and mirrors them.
fn unfolded(mut cells: Vec<f64>, known: usize, width: usize) -> Vec<f64> {
    let mut end = cells.len();
    cells.resize((width - known) * width, 0.0);
    for row in (known..width).rev() {
        cells.copy_within(end - row - 1..end, (row - known) * width);
        end -= row + 1;
    }
    for first in (known..width).step_by(8) {
        for row in first + 1..width {
            for col in first..row.min(first + 8) {
                cells[(col - known) * width + row] = cells[(row - known) * width + col];
            }
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_three_loops() {
        let cell = |row: usize, col: usize| ((row * 31 + col * col) % 7) as f32 - 3.0;
        for (n_rows, width, known) in
            [(0, 3, 0), (5, 1, 0), (90_000, 3, 1), (140, 210, 9), (4, 2, 2)]
        {
            let fill = |rows: Range<usize>, out: &mut [f32], stride: usize| {
                for (row, out) in rows.zip(out.chunks_mut(stride)) {
                    (0..width).for_each(|col| out[col] = cell(row, col));
                }
            };
            let gram = Gram { n_rows, width, known, fill: &fill, source: &[] };
            let sum = |a, b| (0..n_rows).map(|row| f64::from(cell(row, a) * cell(row, b))).sum();
            let expected: Vec<f64> =
                (known * width..width * width).map(|at| sum(at / width, at % width)).collect();
            assert_eq!(gram.compute(&Context::new()).unwrap(), expected);
        }
    }
}
