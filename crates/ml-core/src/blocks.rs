//! Parallel passes over rows that give the same bits at any thread count.
//!
//! Rows are cut into blocks of a fixed size. Each block yields a partial result, and the partial
//! results are merged along a tree that depends on the number of blocks alone.

use std::ops::Range;

/// Merges, in order, the `partial` result of each block of `block_len` items out of `len`.
///
/// A single block runs on the calling thread. With no items, `partial` sees one empty block.
pub fn reduce<T: Send>(
    len: usize,
    block_len: usize,
    partial: impl Fn(Range<usize>) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> T {
    reduce_span(0..len, block_len.max(1), &partial, &merge)
}

// Trait objects keep rayon's machinery to one copy for each result type.
fn reduce_span<T: Send>(
    span: Range<usize>,
    block_len: usize,
    partial: &(dyn Fn(Range<usize>) -> T + Sync),
    merge: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    if span.len() <= block_len {
        return partial(span);
    }
    let middle = span.start + middle(span.len(), block_len);
    let (left, right) = rayon::join(
        || reduce_span(span.start..middle, block_len, partial, merge),
        || reduce_span(middle..span.end, block_len, partial, merge),
    );
    merge(left, right)
}

/// Where to halve `len` items without cutting a block.
pub(crate) fn middle(len: usize, block_len: usize) -> usize {
    len.div_ceil(block_len) / 2 * block_len
}

/// Adds `right` to `left` item by item: the `merge` of partial sums.
pub fn add(mut left: Vec<f64>, right: Vec<f64>) -> Vec<f64> {
    left.iter_mut().zip(right).for_each(|(sum, value)| *sum += value);
    left
}
