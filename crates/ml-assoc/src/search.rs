//! One search for itemsets, with its settings resolved, and the three things done with its results.

use std::sync::{Mutex, PoisonError};

use ml_core::simd::Level;
use ml_core::{Context, Result};

use crate::budget::{Budget, COUNTED_PER_RESULT, ITEMSETS};
use crate::data::Ranked;
use crate::sets::Sets;
use crate::sink::{Consumer, Sink};
use crate::{Algorithm, Kind, apriori, eclat};

/// Closed itemsets can be long, so the items that are stored have a limit too.
const CODES_PER_RESULT: usize = 32;
/// Past this many, it is worth making sure that the rest will fit.
const MANY_CODES: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) baskets: &'a Ranked,
    pub(crate) context: &'a Context,
    pub(crate) algorithm: Algorithm,
    pub(crate) kind: Kind,
    pub(crate) min_count: u32,
    pub(crate) min_len: usize,
    pub(crate) max_len: usize,
    pub(crate) max_results: usize,
    pub(crate) parallel: bool,
    pub(crate) level: Level,
}

impl Search<'_> {
    pub(crate) fn budget(&self, max_found: u64) -> Budget<'_> {
        Budget::new(ITEMSETS, max_found, self.max_results, self.context)
    }

    /// Counts the itemsets in `budget`, and hands them to `consumer` in batches.
    pub(crate) fn run(&self, budget: &Budget<'_>, consumer: Option<&Consumer<'_>>) -> Result<()> {
        let sink = Sink::new(self, budget, consumer);
        match self.algorithm {
            Algorithm::Eclat => eclat::mine(sink),
            Algorithm::Apriori => apriori::mine(sink),
        }
    }

    pub(crate) fn count(&self) -> Result<u64> {
        let most = (self.max_results as u64).saturating_mul(COUNTED_PER_RESULT);
        let budget = self.budget(most.min(u64::MAX - 1));
        self.run(&budget, None)?;
        Ok(budget.found())
    }

    /// The itemsets, in the order of results.
    pub(crate) fn list(&self) -> Result<Sets> {
        let all = Mutex::new(Sets::default());
        let budget = self.budget(self.max_results as u64);
        let keep = |batch: &Sets| {
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            let was_small = all.n_codes() < MANY_CODES;
            all.append(batch);
            if was_small && all.n_codes() >= MANY_CODES {
                // Spending the budget stops the other threads too.
                self.check_size().inspect_err(|_| drop(budget.spend(u64::MAX, 0)))?;
            }
            if all.n_codes() / CODES_PER_RESULT > self.max_results.max(1 << 20) {
                return Err(ITEMSETS.too_many("too many long"));
            }
            Ok(())
        };
        self.run(&budget, Some(&keep))?;
        let mut all = all.into_inner().unwrap_or_else(PoisonError::into_inner);
        all.sort(self.baskets.codes.len());
        Ok(all)
    }

    /// Counts ahead, to fail before the memory is spent. The caller holds a lock that any task taken
    /// from the thread pool could wait for, so this keeps to its own thread.
    fn check_size(&self) -> Result<()> {
        let context = &self.context.quiet();
        let ahead = Search { algorithm: Algorithm::Eclat, parallel: false, context, ..*self };
        ahead.run(&ahead.budget(self.max_results as u64), None)
    }

    /// Hands over batches from one thread, so that their order is fixed, and without a limit.
    pub(crate) fn stream(&self, consumer: &Consumer<'_>) -> Result<()> {
        let budget = Budget::new(ITEMSETS, u64::MAX, usize::MAX, self.context);
        Self { parallel: false, ..*self }.run(&budget, Some(consumer))
    }
}
