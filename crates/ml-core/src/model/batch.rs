//! Prediction block by block, with each block checked while it is in the cache.

use std::sync::{Mutex, PoisonError};

use crate::{Accepts, Error, Features, Result, blocks, ensure};

pub(super) fn check_shape(x: Features<'_>, n_features: usize, accepts: Accepts) -> Result<()> {
    let n_cols = x.n_cols();
    ensure!(n_cols == n_features, Shape, "expected {n_features} columns, as fitted, got {n_cols}");
    x.check_kind(accepts)
}

/// Checks the values of a block, at any time.
pub(super) type Check<'a> = dyn Fn() -> Result<()> + 'a;
type Write<'a, T> = dyn Fn(Features<'_>, &mut [T], &Check<'_>) -> Result<()> + Sync + 'a;

/// Of several errors, returns that of the first rows.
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
    let x = x.with_optional_weights(None);
    let write_block = |block: Features<'_>, first_row, out: &mut [T]| {
        write(block, out, &|| block.check_values(accepts, first_row))
    };
    if x.n_rows() == 0 {
        return Ok(());
    }
    if x.n_rows() <= block_rows || width == 0 {
        return write_block(x, 0, out);
    }
    let failure = Mutex::new(None::<(usize, Error)>);
    blocks::share(out, block_rows.max(1) * width, &|start, out| {
        let rows = start / width..(start + out.len()) / width;
        if let Err(error) = write_block(x.rows(rows.clone()), rows.start, out) {
            let mut failure = failure.lock().unwrap_or_else(PoisonError::into_inner);
            if failure.as_ref().is_none_or(|(earliest, _)| start < *earliest) {
                *failure = Some((start, error));
            }
        }
    });
    let failure = failure.into_inner().unwrap_or_else(PoisonError::into_inner);
    failure.map_or(Ok(()), |(_, error)| Err(error))
}
