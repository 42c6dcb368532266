//! Stops a search whose threshold is too low, long before it fills the memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ml_core::{Context, Error, Result, error};

/// Counting stores nothing, so it may find this many times `max_results`.
pub(crate) const COUNTED_PER_RESULT: u64 = 1000;
/// A search may try this many candidates for each of `max_results`.
const STEPS_PER_RESULT: u64 = 100;

/// What is being searched for, and how to get less of it.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    noun: &'static str,
    advice: &'static str,
}

pub(crate) const ITEMSETS: Goal =
    Goal { noun: "itemsets", advice: "raise min_support or min_count, lower max_len" };
pub(crate) const RULES: Goal =
    Goal { noun: "rules", advice: "raise min_support or min_confidence, lower max_len" };

impl Goal {
    pub(crate) fn too_many(self, amount: impl std::fmt::Display) -> Error {
        let Self { noun, advice } = self;
        error!(Limit, "these thresholds give {amount} {noun}; {advice}, or raise max_results")
    }
}

/// Shared by the threads of one search. Once it is spent, each of them fails in turn.
pub(crate) struct Budget<'a> {
    pub(crate) context: &'a Context,
    goal: Goal,
    max_found: u64,
    max_steps: u64,
    found: AtomicU64,
    steps: AtomicU64,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(
        goal: Goal,
        max_found: u64,
        max_results: usize,
        context: &'a Context,
    ) -> Self {
        let max_steps = (max_results as u64).max(1_000_000).saturating_mul(STEPS_PER_RESULT);
        Self { context, goal, max_found, max_steps, found: 0.into(), steps: 0.into() }
    }

    pub(crate) fn spend(&self, found: u64, steps: u64) -> Result<()> {
        let add = |total: &AtomicU64, more: u64| {
            total.update(Relaxed, Relaxed, |total| total.saturating_add(more)).saturating_add(more)
        };
        if add(&self.found, found) > self.max_found {
            return Err(self.goal.too_many(format_args!("more than {}", self.max_found)));
        }
        if add(&self.steps, steps) > self.max_steps {
            return Err(self.goal.too_many(format_args!("more than {} candidate", self.max_steps)));
        }
        self.context.check()
    }

    pub(crate) fn found(&self) -> u64 {
        self.found.load(Relaxed)
    }
}

/// The most items that a search adds one by one. It keeps the stack shallow.
pub(crate) const MAX_DEPTH: usize = 128;

pub(crate) fn too_deep() -> Error {
    let advice = "raise min_support or min_count, or lower max_len";
    error!(Limit, "these thresholds give too many itemsets of over {MAX_DEPTH} items; {advice}")
}
