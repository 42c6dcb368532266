//! Fits and shuffles, side by side.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use ml_core::{Context, Result};
use rayon::prelude::*;

pub(crate) type Task<'a, T> = dyn Fn(usize) -> Result<T> + Sync + 'a;

/// Runs numbered tasks, and gives their results or the error of the first that failed.
///
/// Each thread takes the next in turn. Left to itself, rayon would start another whenever one
/// waits for its own parallel parts, and so hold the memory of them all.
pub(crate) fn in_parallel<T: Send>(
    context: &Context,
    noun: &'static str,
    n_tasks: usize,
    task: &Task<'_, T>,
) -> Result<Vec<T>> {
    let stage = context.stage(noun, n_tasks);
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let take = || {
        let at = (!failed.load(Relaxed)).then(|| next.fetch_add(1, Relaxed));
        let at = at.filter(|&at| at < n_tasks)?;
        let result = task(at).and_then(|done| stage.advance(1).map(|()| done));
        failed.fetch_or(result.is_err(), Relaxed);
        Some((at, result))
    };
    let workers = (0..rayon::current_num_threads().min(n_tasks)).into_par_iter();
    let mut results: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(take)).collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
