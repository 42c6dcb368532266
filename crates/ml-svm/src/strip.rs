//! A few hundred rows, packed so that the kernel between them and any other rows is quick to find.

use std::ops::Range;

use ml_core::scratch::{self, Scratch};
use ml_core::tile::{self, Lanes, Pairing, Panels, Postings};
use ml_core::{FeatureMatrix, Features, Real, bytemuck, simd, with_values};

use crate::Kernel;
use crate::kernel::Function;

/// Below this share of the rows' own squares, a squared distance taken from products has lost digits.
const CANCELLED: f64 = 1e-6;
/// From this many columns, a copy of a whole strip would not stay in the cache.
pub(crate) const LONG_ROW: usize = 1024;

/// Takes a run of rows, their kernel values with the strip, and the distance from one row to the next.
pub(crate) type Visit<'a, T> = dyn FnMut(Range<usize>, &[T], usize) + 'a;

pub(crate) struct Strip<'a, T> {
    function: &'a Function,
    x: Features<'a>,
    members: Scratch<u32>,
    packed: Packed<T>,
}

enum Packed<T> {
    Dense(Panels<T>),
    Sparse {
        postings: Postings,
        squares: Scratch<f64>,
    },
    /// Row after row, for a custom kernel.
    Plain(Scratch<f64>),
}

/// A copy of some rows of `x`.
pub(crate) fn select(x: Features<'_>, rows: impl Iterator<Item = u32>) -> FeatureMatrix {
    x.select_rows(&rows.map(|row| row as usize).collect::<Vec<_>>())
}

impl<'a, T: Lanes> Strip<'a, T> {
    /// Packs the rows `members` of `x`, for evaluation against rows that are `sparse` or not.
    /// Consecutive rows need no allocation.
    pub(crate) fn new(
        function: &'a Function,
        x: Features<'a>,
        members: &[u32],
        sparse: bool,
    ) -> Self {
        let (n_rows, n_cols, first, selected) =
            (members.len(), x.n_cols(), members[0] as usize, &mut None);
        let are_consecutive = members.is_sorted_by(|a, b| a + 1 == *b);
        let packed = if sparse || matches!(function.kernel, Kernel::Custom(_)) {
            let rows = match are_consecutive {
                true => x.rows(first..first + n_rows),
                false => selected.insert(select(x, members.iter().copied())).view(),
            };
            if sparse {
                let mut squares = scratch::zeros(n_rows);
                squares.iter_mut().enumerate().for_each(|(row, out)| *out = square(rows, row));
                Packed::Sparse { postings: Postings::for_products(rows), squares }
            } else {
                Packed::Plain(dense_copy(rows))
            }
        } else if are_consecutive && n_cols < LONG_ROW {
            Packed::Dense(Panels::pack(&dense_copy(x.rows(first..first + n_rows)), n_cols))
        } else {
            let row = |at: usize| x.rows(members[at] as usize..members[at] as usize + 1);
            Packed::Dense(Panels::pack_each(n_rows, n_cols, |at, out| row(at).copy_to(out)))
        };
        let mut own = scratch::zeros(n_rows);
        own.copy_from_slice(members);
        Self { function, x, members: own, packed }
    }

    pub(crate) fn members(&self) -> &[u32] {
        &self.members
    }

    /// Visits, in order, the kernel values of the rows of `left`. Dense rows must be stored one after
    /// another, in the precision `T`.
    pub(crate) fn evaluate(&self, left: Features<'_>, visit: &mut Visit<'_, T>) {
        let function = self.function;
        let dense = || with_values!(left, |x| x.as_row_major().map(bytemuck::cast_slice), |_| None);
        match (&self.packed, &function.kernel) {
            (Packed::Dense(panels), kernel) => {
                let pairing =
                    if *kernel == Kernel::Rbf { Pairing::SquaredGap } else { Pairing::Product };
                tile::sweep(pairing, dense().expect("dense rows"), panels, |rows, mut tile| {
                    let mut stride = panels.stride();
                    // A single row would leave all lanes but one of the exponential idle.
                    if panels.n_rows() == 1 {
                        (0..rows.len()).for_each(|row| tile[row] = tile[row * T::LINE]);
                        (tile, stride) = (&mut tile[..rows.len().next_multiple_of(T::LINE)], 1);
                    }
                    function.finish(tile);
                    visit(rows, tile, stride);
                });
            }
            (Packed::Sparse { postings, squares }, kernel) => {
                self.row_by_row(left, visit, &mut |row, out| {
                    with_values!(left, |_| unreachable!("postings meet sparse rows"), |left| {
                        simd::dispatch!(simd::level(), _ => postings.add_products(left, row, out))
                    });
                    if *kernel == Kernel::Rbf {
                        self.products_to_gaps(left.rows(row..row + 1), squares, out);
                    }
                })
            }
            (Packed::Plain(rows), Kernel::Custom(custom)) => {
                self.row_by_row(left, visit, &mut |row, out| {
                    let own = dense_copy(left.rows(row..row + 1));
                    let pairs = out.iter_mut().zip(rows.chunks_exact(own.len()));
                    pairs.for_each(|(out, other)| *out = custom.0(&own, other));
                })
            }
            (Packed::Plain(_), _) => unreachable!("only a custom kernel has plain rows"),
        }
    }

    fn row_by_row(
        &self,
        left: Features<'_>,
        visit: &mut Visit<'_, T>,
        write: &mut dyn FnMut(usize, &mut [f64]),
    ) {
        let (width, run) = (self.members.len(), 16);
        let mut sums = scratch::zeros::<f64>(run * width);
        let mut values = scratch::zeros::<T>(run * width);
        for first in (0..left.n_rows()).step_by(run) {
            let rows = first..left.n_rows().min(first + run);
            sums.fill(0.0);
            rows.clone().zip(sums.chunks_exact_mut(width)).for_each(|(row, out)| write(row, out));
            values.iter_mut().zip(sums.iter()).for_each(|(value, &sum)| *value = T::from_f64(sum));
            self.function.finish(&mut values);
            visit(rows, &values, width);
        }
    }

    fn products_to_gaps(&self, row: Features<'_>, squares: &[f64], products: &mut [f64]) {
        let own = square(row, 0);
        let is_lost = |gap: f64, other: f64| !gap.is_finite() | (gap < CANCELLED * (own + other));
        let any_lost = simd::dispatch!(simd::level(), _ => {
            let mut any = false;
            for (cell, &other) in products.iter_mut().zip(squares) {
                *cell = (own + other) - 2.0 * *cell;
                any |= is_lost(*cell, other);
            }
            any
        });
        if !any_lost {
            return;
        }
        for ((cell, &other), &member) in products.iter_mut().zip(squares).zip(self.members()) {
            if is_lost(*cell, other) {
                *cell = 0.0;
                let member = self.x.rows(member as usize..member as usize + 1);
                tile::for_each_pair(row, member, |_, a, b| *cell += (a - b) * (a - b));
            }
        }
    }
}

fn square(x: Features<'_>, row: usize) -> f64 {
    let mut sum = 0.0;
    x.for_each_in_row(row, |_, value| sum += value * value);
    sum
}

fn dense_copy<T: Real>(x: Features<'_>) -> Scratch<T> {
    let mut values = scratch::zeros(x.n_rows() * x.n_cols());
    x.copy_to(&mut values);
    values
}

/// Adds `scale` times a row of kernel values to `sums`. For use inside `dispatch!`.
#[inline(always)]
pub(crate) fn add_scaled<T: Real>(sums: &mut [f64], scale: f64, row: &[T]) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += scale * value.to_f64();
    }
}
