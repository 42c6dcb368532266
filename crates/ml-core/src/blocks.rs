//! Parallel passes over rows that give the same bits at any thread count.
//!
//! Rows are cut into blocks of a fixed size. Each block yields a partial result, and the partial
//! results are merged along a tree that depends on the number of blocks alone.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// How often a caller that has run out of blocks yields to its helpers before it sleeps.
const PATIENCE: usize = 500;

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
    let middle = span.start + span.len().div_ceil(block_len) / 2 * block_len;
    let (left, right) = rayon::join(
        || reduce_span(span.start..middle, block_len, partial, merge),
        || reduce_span(middle..span.end, block_len, partial, merge),
    );
    merge(left, right)
}

/// Calls `work`, in parallel, with each block of `block_len` items of `out` and where it starts.
///
/// Waking a thread takes as long as a short job does. So the calling thread starts at once, takes
/// its share of the blocks, and does not sleep while the last ones are being finished.
pub fn share<T: Send>(out: &mut [T], block_len: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let block_len = block_len.max(1);
    if out.len() <= block_len {
        return work(0, out);
    }
    let n_threads = rayon::current_num_threads().min(out.len().div_ceil(block_len));
    let rest = Mutex::new((0, out));
    // Runs of blocks shrink towards the end, and come from both ends so that reading is unbroken.
    let take = |from_back: bool| {
        let (start, rest) = &mut *rest.lock().unwrap_or_else(PoisonError::into_inner);
        let n_blocks = rest.len().div_ceil(block_len);
        let run = n_blocks.div_ceil(8 * n_threads);
        if from_back {
            let cut = (n_blocks - run) * block_len;
            return Some((*start + cut, rest.split_off_mut(cut..)?));
        }
        let run = rest.split_off_mut(..rest.len().min(run * block_len))?;
        *start += run.len();
        Some((*start - run.len(), run))
    };
    take_turns(n_threads, &|thread| {
        while let Some((start, run)) = take(thread % 2 == 1).filter(|run| !run.1.is_empty()) {
            for (at, block) in run.chunks_mut(block_len).enumerate() {
                work(start + at * block_len, block);
            }
        }
    });
}

/// Runs `work` once for each thread number: 0 here, and the others in the pool.
fn take_turns(n_threads: usize, work: &(dyn Fn(usize) + Sync)) {
    let busy = &AtomicUsize::new(n_threads - 1);
    rayon::in_place_scope(|scope| {
        for thread in 1..n_threads {
            scope.spawn(move |_| {
                work(thread);
                busy.fetch_sub(1, Relaxed);
            });
        }
        work(0);
        // A thread of the pool has its own way to wait, in which it takes other work.
        let patience = if rayon::current_thread_index().is_none() { PATIENCE } else { 0 };
        (0..patience).take_while(|_| busy.load(Relaxed) > 0).for_each(|_| std::thread::yield_now());
    });
}

/// Adds `right` to `left` item by item: the `merge` of partial sums.
pub fn add(mut left: Vec<f64>, right: Vec<f64>) -> Vec<f64> {
    left.iter_mut().zip(right).for_each(|(sum, value)| *sum += value);
    left
}

#[cfg(test)]
mod tests {
    #[test]
    fn shared_blocks_are_whole_and_each_is_met_once() {
        for n_threads in [1, 2, 5] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
            for len in [0, 7, 8, 700, 1003] {
                let mut out = vec![0; len];
                let work = |start: usize, block: &mut [usize]| {
                    assert!(start.is_multiple_of(7) && block.len() == 7.min(len - start));
                    block.iter_mut().zip(start..).for_each(|(out, at)| *out += at);
                };
                pool.install(|| super::share(&mut out, 7, &work));
                super::share(&mut out, 7, &work);
                assert!(out.into_iter().eq((0..len).map(|at| 2 * at)));
            }
        }
    }
}
