//! Fits and shuffles, side by side.

pub(crate) use ml_core::tasks::Task;
use ml_core::{Context, Result, tasks};

/// Runs numbered tasks, and reports each to `context` as one of `noun`.
pub(crate) fn in_parallel<T: Send>(
    context: &Context,
    noun: &'static str,
    n_tasks: usize,
    task: &Task<'_, T>,
) -> Result<Vec<T>> {
    let stage = context.stage(noun, n_tasks);
    tasks::in_parallel(n_tasks, &|at| task(at).and_then(|done| stage.advance(1).map(|()| done)))
}
