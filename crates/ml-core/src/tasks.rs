//! Work for several threads that is not a pass over rows.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::Result;

/// Does the task of a given number.
pub type Task<'a, T> = dyn Fn(usize) -> Result<T> + Sync + 'a;

/// Runs numbered tasks, and gives their results or the error of the first that failed.
///
/// Each thread takes the next in turn. Left to itself, rayon would start another whenever one
/// waits for its own parallel parts, and so hold the memory of them all.
pub fn in_parallel<T: Send>(n_tasks: usize, task: &Task<'_, T>) -> Result<Vec<T>> {
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let take = || {
        let at = (!failed.load(Relaxed)).then(|| next.fetch_add(1, Relaxed));
        let at = at.filter(|&at| at < n_tasks)?;
        let result = task(at);
        failed.fetch_or(result.is_err(), Relaxed);
        Some((at, result))
    };
    let workers = (0..rayon::current_num_threads().min(n_tasks)).into_par_iter();
    let mut results: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(take)).collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

/// Sorts on `n_threads`. It halves at the median, and leaves each thread's share to the standard
/// sort, which is faster than rayon's.
pub fn sort<T: Ord + Send>(items: &mut [T], n_threads: usize) {
    if n_threads < 2 || items.len() < 1 << 14 {
        return items.sort_unstable();
    }
    let (low, _, high) = items.select_nth_unstable(items.len() / 2);
    rayon::join(|| sort(low, n_threads.div_ceil(2)), || sort(high, n_threads.div_ceil(2)));
}
