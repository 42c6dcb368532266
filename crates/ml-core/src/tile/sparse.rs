//! The sparse counterpart of panels: an inverted index, so that only shared columns cost time.

use std::ops::Range;

use crate::scratch::{self, Scratch};
use crate::{Csr, Features, Real};

/// The values of some rows that are not zero, found by column.
///
/// Its size follows the number of values and not of columns: when those are many, neighbouring
/// columns share a bucket. Its memory is [`scratch`].
pub struct Postings {
    shift: u32,
    starts: Scratch<usize>,
    /// Empty unless columns share buckets.
    columns: Scratch<u32>,
    rows: Scratch<u32>,
    values: Scratch<f64>,
}

impl Postings {
    /// Indexes the rows of `x`.
    pub fn new(x: Features<'_>) -> Self {
        Self::scaled(x, |_| 1.0)
    }

    /// Indexes the rows of `x`, each times its `factor`.
    pub fn scaled(x: Features<'_>, factor: impl Fn(usize) -> f64) -> Self {
        Self::build(x, factor, usize::MAX)
    }

    /// Indexes the rows of `x` for [`add_products`](Self::add_products) alone. Common columns keep
    /// their zeros, since a whole column is added a vector at a time.
    pub fn for_products(x: Features<'_>) -> Self {
        Self::build(x, |_| 1.0, (x.n_rows() / 8).max(4))
    }

    /// A column of `common` values or more is stored whole.
    fn build(x: Features<'_>, factor: impl Fn(usize) -> f64, common: usize) -> Self {
        let shift = (x.n_cols() / (4 * x.n_stored() + 1)).checked_ilog2().map_or(0, |log| log + 1);
        let mut starts = scratch::zeros::<usize>((x.n_cols() >> shift) + 3);
        for row in 0..x.n_rows() {
            x.for_each_in_row(row, |col, value| {
                starts[(col >> shift) + 2] += usize::from(value != 0.0);
            });
        }
        let (mut total, mut whole) = (0, scratch::zeros::<u8>(starts.len()));
        for (start, whole) in starts.iter_mut().zip(whole.iter_mut()) {
            *whole = u8::from(shift == 0 && *start >= common);
            total += if *whole == 1 { x.n_rows() } else { *start };
            *start = total;
        }
        let mut columns = scratch::zeros(if shift > 0 { total } else { 0 });
        let (mut rows, mut values) = (scratch::zeros(total), scratch::zeros(total));
        let (next, all_rows, all_values) = (&mut starts[1..], &mut *rows, &mut *values);
        let whole = &whole[2..];
        for row in 0..x.n_rows() {
            let factor = factor(row);
            x.for_each_in_row(row, |col, value| {
                if whole[col >> shift] == 1 {
                    all_values[next[col] + row] = value * factor;
                } else if value != 0.0 {
                    let at = &mut next[col >> shift];
                    (all_rows[*at], all_values[*at]) = (row as u32, value * factor);
                    if shift > 0 {
                        columns[*at] = col as u32;
                    }
                    *at += 1;
                }
            });
        }
        for (end, &whole) in next.iter_mut().zip(whole) {
            *end += usize::from(whole) * x.n_rows();
        }
        Self { shift, starts, columns, rows, values }
    }

    /// Adds the product of row `row` of `x` with each indexed row to `out`, which has a cell for
    /// each. For use inside `dispatch!`.
    #[inline(always)]
    pub fn add_products<T: Real>(&self, x: Csr<'_, T>, row: usize, out: &mut [f64]) {
        if self.shift > 0 {
            return self.for_each_shared(x.into(), row, |other, a, b| out[other] += a * b);
        }
        let (starts, rows, values) = (&*self.starts, &*self.rows, &*self.values);
        let (columns, cells) = x.row(row);
        for (&col, own) in columns.iter().zip(cells) {
            let (bucket, own) = (starts[col]..starts[col + 1], own.to_f64());
            if bucket.len() == out.len() {
                for (out, value) in out.iter_mut().zip(&values[bucket]) {
                    *out += own * value;
                }
            } else {
                for (&other, value) in rows[bucket.clone()].iter().zip(&values[bucket]) {
                    out[other as usize] += own * value;
                }
            }
        }
    }

    /// For each column in which row `row` of `x` and an indexed row are both not zero, calls `visit`
    /// with the number of the indexed row, the value in `x` and the indexed value. Columns rise.
    #[inline(always)]
    pub fn for_each_shared(
        &self,
        x: Features<'_>,
        row: usize,
        mut visit: impl FnMut(usize, f64, f64),
    ) {
        let (starts, rows, values) = (&*self.starts, &*self.rows, &*self.values);
        let mut meet = |bucket: Range<usize>, own| {
            for (&other, &value) in rows[bucket.clone()].iter().zip(&values[bucket]) {
                visit(other as usize, own, value);
            }
        };
        x.for_each_in_row(
            row,
            #[inline(always)]
            |col, own| {
                let bucket = starts[col >> self.shift]..starts[(col >> self.shift) + 1];
                match self.shift {
                    _ if own == 0.0 => {}
                    0 => meet(bucket, own),
                    _ => {
                        let columns = &*self.columns;
                        for at in bucket.filter(|&at| columns[at] as usize == col) {
                            meet(at..at + 1, own);
                        }
                    }
                }
            },
        );
    }
}

/// Calls `visit` with each column that the first row of `a` or of `b` stores, and the two values.
/// Columns rise.
pub fn for_each_pair(a: Features<'_>, b: Features<'_>, mut visit: impl FnMut(usize, f64, f64)) {
    let len = a.rows(0..1).n_stored();
    let (mut columns, mut values) = (scratch::zeros::<usize>(len), scratch::zeros::<f64>(len));
    let (columns, values, mut at) = (&mut *columns, &mut *values, 0);
    a.for_each_in_row(0, |col, value| {
        (columns[at], values[at]) = (col, value);
        at += 1;
    });
    at = 0;
    b.for_each_in_row(0, |col, value| {
        while at < len && columns[at] < col {
            visit(columns[at], values[at], 0.0);
            at += 1;
        }
        let shared = at < len && columns[at] == col;
        visit(col, if shared { values[at] } else { 0.0 }, value);
        at += usize::from(shared);
    });
    (at..len).for_each(|at| visit(columns[at], values[at], 0.0));
}
