//! Where a miner stands in its search, and what becomes of the itemsets that it reports.
//!
//! An item in every basket that holds an itemset is a perfect extension: adding it changes no count
//! below. The miners do not branch on such items but carry them as optional, so one report stands for
//! a family of 2^n itemsets, which is counted without being written out.

use ml_core::Result;

use crate::Kind;
use crate::budget::{Budget, MAX_DEPTH, too_deep};
use crate::search::Search;
use crate::sets::Sets;

/// How much a thread finds or tries before it tells the others.
const BATCH: u64 = 1 << 11;

pub(crate) type Consumer<'a> = dyn Fn(&Sets) -> Result<()> + Sync + 'a;

pub(crate) struct Sink<'a> {
    pub(crate) search: &'a Search<'a>,
    /// The ranks of the items in every itemset reported.
    pub(crate) prefix: Vec<u32>,
    /// The ranks of their perfect extensions.
    pub(crate) optional: Vec<u32>,
    budget: &'a Budget<'a>,
    consumer: Option<&'a Consumer<'a>>,
    found: u64,
    steps: u64,
    batch: Sets,
    codes: Vec<u32>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(
        search: &'a Search<'a>,
        budget: &'a Budget<'a>,
        consumer: Option<&'a Consumer<'a>>,
    ) -> Self {
        let [prefix, optional, codes] = Default::default();
        let batch = Sets::default();
        Self { search, prefix, optional, budget, consumer, found: 0, steps: 0, batch, codes }
    }

    /// A sink at the same place, for another thread.
    pub(crate) fn fork(&self) -> Self {
        let (prefix, optional) = (self.prefix.clone(), self.optional.clone());
        Self { prefix, optional, ..Self::new(self.search, self.budget, self.consumer) }
    }

    /// The length of the shortest itemset that a report would give.
    fn shortest(&self) -> usize {
        if self.search.kind == Kind::Frequent { self.prefix.len() } else { self.longest() }
    }

    fn longest(&self) -> usize {
        self.prefix.len() + self.optional.len()
    }

    /// Whether adding some of `n_items` more can give an itemset of a length that is wanted.
    pub(crate) fn may_grow(&self, n_items: usize) -> bool {
        let Search { min_len, max_len, .. } = *self.search;
        n_items > 0 && self.shortest() < max_len && self.longest() + n_items >= min_len
    }

    /// Counts one candidate against the budget.
    #[inline]
    pub(crate) fn step(&mut self) -> Result<()> {
        self.add(0)
    }

    /// Reports the family or, in a search for closed or maximal itemsets, its longest member.
    #[inline]
    pub(crate) fn report(&mut self, count: u32) -> Result<()> {
        let size = self.family_size();
        self.add(size)?;
        if self.consumer.is_none() || size == 0 {
            return Ok(());
        }
        let n_fixed = self.shortest() - self.prefix.len();
        let ranks = self.prefix.iter().chain(&self.optional[..n_fixed]);
        self.codes.clear();
        self.codes.extend(ranks.map(|&rank| self.search.baskets.codes[rank as usize]));
        self.codes.sort_unstable();
        self.write_family(n_fixed, count)
    }

    /// Whether families with up to `n_items` more need only [`add_families`](Self::add_families).
    pub(crate) fn only_counts(&self, n_items: usize) -> bool {
        let Search { min_len, max_len, .. } = *self.search;
        self.consumer.is_none()
            && self.prefix.len() + 1 >= min_len
            && self.longest() + n_items <= max_len
    }

    pub(crate) fn add_families(&mut self, n_families: u64) -> Result<()> {
        self.add(n_families.saturating_mul(2u64.saturating_pow(self.optional.len() as u32)))
    }

    /// Passes on all that was reported.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.settle()?;
        self.deliver()
    }

    #[inline]
    fn add(&mut self, found: u64) -> Result<()> {
        (self.found, self.steps) = (self.found.saturating_add(found), self.steps + 1);
        if self.found.max(self.steps) > BATCH { self.settle() } else { Ok(()) }
    }

    fn settle(&mut self) -> Result<()> {
        self.budget.spend(std::mem::take(&mut self.found), std::mem::take(&mut self.steps))
    }

    fn deliver(&mut self) -> Result<()> {
        self.search.context.check()?;
        self.consumer.map_or(Ok(()), |consume| consume(&self.batch))?;
        self.batch.clear();
        Ok(())
    }

    /// The number of itemsets in a report, or `u64::MAX` for more.
    #[inline]
    fn family_size(&self) -> u64 {
        let Search { min_len, max_len, .. } = *self.search;
        let (shortest, longest) = (self.shortest(), self.longest());
        let n_optional = longest - shortest;
        if shortest >= min_len && longest <= max_len && n_optional < 64 {
            return 1 << n_optional;
        }
        let mut size = 0u64;
        for len in shortest.max(min_len)..=longest.min(max_len) {
            size = size.saturating_add(binomial(n_optional, len - shortest));
        }
        size
    }

    /// Writes `codes`, and then `codes` with each choice of the optional items from `first` on.
    fn write_family(&mut self, first: usize, count: u32) -> Result<()> {
        let (Search { min_len, max_len, .. }, len) = (*self.search, self.codes.len());
        if len >= min_len {
            self.batch.push(&self.codes, count);
            if self.batch.len() as u64 >= BATCH {
                self.deliver()?;
            }
        }
        for next in first..self.optional.len() {
            if len == max_len || len + self.optional.len() - next < min_len {
                break;
            }
            if len >= MAX_DEPTH {
                return Err(too_deep());
            }
            let code = self.search.baskets.codes[self.optional[next] as usize];
            let place = self.codes.iter().filter(|&&other| other < code).count();
            self.codes.insert(place, code);
            self.write_family(next + 1, count)?;
            self.codes.remove(place);
        }
        Ok(())
    }
}

fn binomial(n: usize, k: usize) -> u64 {
    let step = |ways: u64, taken: usize| {
        u64::try_from(u128::from(ways) * (n - taken) as u128 / (taken + 1) as u128).ok()
    };
    (0..k.min(n - k)).try_fold(1, step).unwrap_or(u64::MAX)
}
