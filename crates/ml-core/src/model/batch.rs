//! Prediction block by block, with each block checked while it is in the cache.

use crate::{Accepts, Features, Result, ensure};

pub(super) fn check_shape(x: Features<'_>, n_features: usize, accepts: Accepts) -> Result<()> {
    let n_cols = x.n_cols();
    ensure!(n_cols == n_features, Shape, "expected {n_features} columns, as fitted, got {n_cols}");
    x.check_kind(accepts)
}

type Write<'a, T> = dyn Fn(Features<'_>, &mut [T]) + Sync + 'a;

pub(super) fn run<T: Send>(
    x: Features<'_>,
    accepts: Accepts,
    block_rows: usize,
    width: usize,
    out: &mut [T],
    write: &Write<'_, T>,
) -> Result<()> {
    let (expected, got) = (x.n_rows() * width, out.len());
    ensure!(got == expected, Shape, "expected room for {expected} outputs, got {got}");
    if x.n_rows() == 0 {
        return Ok(());
    }
    let job = Job { accepts, block_rows: block_rows.max(1), width, write };
    job.run(x.with_optional_weights(None), 0, out)
}

struct Job<'a, T> {
    accepts: Accepts,
    block_rows: usize,
    width: usize,
    write: &'a Write<'a, T>,
}

impl<T: Send> Job<'_, T> {
    fn run(&self, x: Features<'_>, first_row: usize, out: &mut [T]) -> Result<()> {
        let n_rows = x.n_rows();
        if n_rows <= self.block_rows {
            x.check_values(self.accepts, first_row)?;
            (self.write)(x, out);
            return Ok(());
        }
        let middle = crate::blocks::middle(n_rows, self.block_rows);
        let (top, bottom) = out.split_at_mut(middle * self.width);
        let (top, bottom) = rayon::join(
            || self.run(x.rows(0..middle), first_row, top),
            || self.run(x.rows(middle..n_rows), first_row + middle, bottom),
        );
        top.and(bottom)
    }
}
