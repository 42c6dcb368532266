//! Progress and cancelling.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::{Result, ensure};

type Callback = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// How far one stage of a job has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being counted, as a plural noun: "trees", "iterations".
    pub stage: &'static str,
    /// Steps finished. Threads may report out of order.
    pub done: usize,
    /// The most steps that the stage can take.
    pub total: usize,
    /// The current loss, where there is one.
    pub loss: Option<f64>,
}

/// Carries progress out of a fit and cancellation into it. Clones are cancelled together.
#[derive(Clone, Default)]
pub struct Context {
    callback: Option<Arc<Callback>>,
    cancelled: Arc<AtomicBool>,
}

impl Context {
    /// A context that reports to nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `callback`, from any thread, after each step. `ControlFlow::Break` cancels the job.
    #[must_use]
    pub fn on_progress(
        mut self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.callback = Some(Arc::new(callback));
        self
    }

    /// Stops the jobs that use this context, with [`ErrorKind::Cancelled`](crate::ErrorKind).
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the job is cancelled. Cheap enough for inner loops.
    #[inline]
    pub fn check(&self) -> Result<()> {
        ensure!(!self.cancelled.load(Relaxed), Cancelled, "cancelled");
        Ok(())
    }

    /// The context for a part of a larger job: cancelled with it, but silent.
    #[must_use]
    pub fn quiet(&self) -> Self {
        Self { callback: None, cancelled: self.cancelled.clone() }
    }

    /// Begins a stage of at most `total` steps.
    pub fn stage(&self, name: &'static str, total: usize) -> Stage<'_> {
        Stage { context: self, name, total, done: AtomicUsize::new(0) }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}

/// Counts the steps of one stage, from any thread.
#[derive(Debug)]
pub struct Stage<'a> {
    context: &'a Context,
    name: &'static str,
    total: usize,
    done: AtomicUsize,
}

impl Stage<'_> {
    /// Reports `steps` more steps, and fails if the job is cancelled.
    pub fn advance(&self, steps: usize) -> Result<()> {
        self.report(steps, None)
    }

    /// Reports one more step with the loss that it reached, and fails if the job is cancelled.
    pub fn advance_with_loss(&self, loss: f64) -> Result<()> {
        self.report(1, Some(loss))
    }

    fn report(&self, steps: usize, loss: Option<f64>) -> Result<()> {
        if let Some(callback) = &self.context.callback {
            let done = self.done.fetch_add(steps, Relaxed) + steps;
            if callback(&Progress { stage: self.name, done, total: self.total, loss }).is_break() {
                self.context.cancel();
            }
        }
        self.context.check()
    }
}
