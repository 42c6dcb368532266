//! How fits and blocks of rows are shared among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ml_core::{Features, Result};
use rayon::prelude::*;

/// Does `n_jobs` fits in parallel. Once one fails, no later one is begun, so the error is that of
/// the first to fail at any thread count.
pub(crate) fn in_parallel<T: Send>(
    n_jobs: usize,
    fit: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let failed = AtomicUsize::new(usize::MAX);
    let job = |index| {
        let note = |_: &_| _ = failed.fetch_min(index, Relaxed);
        (index < failed.load(Relaxed)).then(|| fit(index).inspect_err(note))
    };
    let results: Vec<_> = (0..n_jobs).into_par_iter().with_max_len(1).map(job).collect();
    results.into_iter().flatten().collect()
}

/// Enough blocks to share among threads, of a size that the second-level cache holds.
pub(crate) fn block_rows(x: Features<'_>) -> usize {
    let most = ((1 << 17) * x.n_rows() / x.n_stored().max(1)).clamp(256, 4096);
    let n_blocks = x.n_rows().div_ceil(most).max(1).next_multiple_of(4);
    x.n_rows().div_ceil(n_blocks).max(128)
}

/// Fills the part of `out` that belongs to one block, given the number of its first row.
type WriteBlock<'a, T> = dyn Fn(Features<'_>, usize, &mut [T]) + Sync + 'a;

/// Calls `write` in parallel on the blocks of rows that are already checked, such as training rows.
pub(crate) fn for_blocks<T: Send>(x: Features<'_>, out: &mut [T], write: &WriteBlock<'_, T>) {
    let x = x.with_optional_weights(None);
    let Some(width) = out.len().checked_div(x.n_rows()) else { return };
    // One member gets through a block in microseconds, which must pay for waking a thread.
    let block_rows = block_rows(x).max(1024);
    out.par_chunks_mut(block_rows * width).enumerate().for_each(|(block, out)| {
        let first = block * block_rows;
        write(x.rows(first..first + out.len() / width), first, out);
    });
}
