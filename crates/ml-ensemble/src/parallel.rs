//! How blocks of rows are shared among threads.

use ml_core::{Features, blocks};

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
    blocks::share(out, block_rows * width, &|start, out| {
        let first = start / width;
        write(x.rows(first..first + out.len() / width), first, out);
    });
}
