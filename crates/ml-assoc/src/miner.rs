//! The settings, and the four things that can be asked of them.

use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use ml_core::settings::{at_least, between, not_negative, share};
use ml_core::{Context, Result, ensure, error, simd};
use serde::{Deserialize, Serialize};

use crate::data::Ranked;
use crate::search::Search;
use crate::sets::Sets;
use crate::{Baskets, Itemset, Itemsets, Rules, Side, rules, top};

const DEFAULT_SUPPORT: f64 = 0.01;

/// How itemsets are searched for. The results are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// Depth first. It is the faster, and stores nothing but its results.
    Eclat,
    /// One length at a time. It stores the frequent itemsets, even to count them.
    Apriori,
}

/// Which of the frequent itemsets are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// All of them.
    Frequent,
    /// Those that lose baskets whichever item is added.
    Closed,
    /// Those that stop being frequent whichever item is added.
    Maximal,
}

ml_core::settings! {
    /// Finds frequent itemsets and association rules. Every threshold is inclusive.
    pub struct Miner {
        /// The least share of the baskets that hold an itemset. Without it or `min_count`, 0.01;
        /// or, for the `top_k` frequent or closed itemsets, one basket.
        min_support: Option<f64> = None,
        /// The least number of baskets that hold an itemset.
        min_count: Option<usize> = None,
        /// The fewest items in an itemset, or in both sides of a rule together.
        min_len: usize = 1,
        /// The most items in an itemset, or in both sides of a rule together.
        max_len: Option<usize> = None,
        /// The itemsets that are returned, or split into rules.
        kind: Kind = Kind::Frequent,
        /// Keeps only the first results: the commonest itemsets, or the rules of highest lift.
        top_k: Option<usize> = None,
        /// The least confidence of a rule.
        min_confidence: f64 = 0.2,
        /// The least lift of a rule.
        min_lift: f64 = 0.0,
        /// The least leverage of a rule.
        min_leverage: Option<f64> = None,
        /// The least conviction of a rule.
        min_conviction: Option<f64> = None,
        /// What may stand on the left of a rule.
        antecedent: Side = Side::new(),
        /// What may stand on the right of a rule.
        consequent: Side = Side::new(),
        /// How itemsets are searched for.
        algorithm: Algorithm = Algorithm::Eclat,
        /// The most itemsets, and the most rules, that are stored. More is an error.
        max_results: usize = 10_000_000,
    }
}

impl Miner {
    /// The itemsets that meet the thresholds.
    pub fn itemsets<T>(&self, baskets: &Baskets<T>) -> Result<Itemsets<T>> {
        self.itemsets_with(baskets, &Context::new())
    }

    /// As [`itemsets`](Self::itemsets), with progress and cancelling.
    pub fn itemsets_with<T>(&self, baskets: &Baskets<T>, context: &Context) -> Result<Itemsets<T>> {
        let sets = self.list(&baskets.ranked, context)?;
        Ok(Itemsets { items: baskets.items.clone(), sets, n_baskets: baskets.ranked.n_baskets })
    }

    /// The number of itemsets, which are not stored. It may reach 1,000 times `max_results`.
    pub fn count<T>(&self, baskets: &Baskets<T>) -> Result<u64> {
        self.count_with(baskets, &Context::new())
    }

    /// As [`count`](Self::count), with progress and cancelling.
    pub fn count_with<T>(&self, baskets: &Baskets<T>, context: &Context) -> Result<u64> {
        match self.top_k {
            Some(_) => Ok(self.list(&baskets.ranked, context)?.len() as u64),
            None => self.search(&baskets.ranked, context)?.count(),
        }
    }

    /// Hands each itemset to `visit` as it is found, until `visit` breaks. There is no limit on their
    /// number. They come in the algorithm's own order, which is the same in every run.
    pub fn stream<T: Sync>(
        &self,
        baskets: &Baskets<T>,
        visit: impl FnMut(Itemset<'_, T>) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        self.stream_with(baskets, &Context::new(), visit)
    }

    /// As [`stream`](Self::stream), with progress and cancelling.
    pub fn stream_with<T: Sync>(
        &self,
        baskets: &Baskets<T>,
        context: &Context,
        visit: impl FnMut(Itemset<'_, T>) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let (values, n_baskets) = (baskets.items(), baskets.ranked.n_baskets);
        let state = Mutex::new((visit, false));
        let consume = |batch: &Sets| {
            let (visit, has_stopped) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            let mut itemsets =
                batch.iter().map(|(codes, count)| Itemset { values, codes, count, n_baskets });
            *has_stopped = itemsets.try_for_each(visit).is_break();
            if *has_stopped { Err(error!(Cancelled, "stopped")) } else { Ok(()) }
        };
        let outcome = match self.top_k {
            Some(_) => consume(&self.list(&baskets.ranked, context)?),
            None => self.search(&baskets.ranked, context)?.stream(&consume),
        };
        let (_, has_stopped) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
        if has_stopped { Ok(()) } else { outcome }
    }

    /// The rules that meet the thresholds and filters.
    pub fn rules<T: Display>(&self, baskets: &Baskets<T>) -> Result<Rules<T>> {
        self.rules_with(baskets, &Context::new())
    }

    /// As [`rules`](Self::rules), with progress and cancelling.
    pub fn rules_with<T: Display>(
        &self,
        baskets: &Baskets<T>,
        context: &Context,
    ) -> Result<Rules<T>> {
        let search = self.search(&baskets.ranked, context)?;
        let name = |code: usize| baskets.items()[code].to_string();
        Ok(Rules::new(baskets.items.clone(), rules::find(self, &search, &name)?))
    }

    /// The least number of baskets that a frequent itemset is in, out of `n_baskets`.
    pub fn threshold(&self, n_baskets: usize) -> usize {
        let usual = if self.min_count.is_some() { 0.0 } else { DEFAULT_SUPPORT };
        let support = self.min_support.unwrap_or(usual);
        // The product can round up past a whole number, as 0.07 * 100 does. The quotient cannot.
        let mut count = (support * n_baskets as f64).ceil() as usize;
        if count > 0 && (count - 1) as f64 / n_baskets as f64 >= support {
            count -= 1;
        } else if (count as f64 / n_baskets as f64) < support {
            count = count.saturating_add(1);
        }
        count.max(self.min_count.unwrap_or(1))
    }

    fn list(&self, baskets: &Ranked, context: &Context) -> Result<Sets> {
        let search = self.search(baskets, context)?;
        // What is maximal depends on the threshold, which so cannot be left to the search.
        if let Some(k) = self.top_k.filter(|_| self.kind != Kind::Maximal) {
            let is_free = self.min_support.is_none() && self.min_count.is_none();
            let min_count = if is_free { 1 } else { search.min_count };
            return top::commonest(&Search { min_count, ..search }, k);
        }
        let mut sets = search.list()?;
        sets.truncate(self.top_k.unwrap_or(usize::MAX));
        Ok(sets)
    }

    fn search<'a>(&self, baskets: &'a Ranked, context: &'a Context) -> Result<Search<'a>> {
        self.check()?;
        context.check()?;
        Ok(Search {
            baskets,
            context,
            algorithm: self.algorithm,
            kind: self.kind,
            min_count: self.threshold(baskets.n_baskets as usize).try_into().unwrap_or(u32::MAX),
            min_len: self.min_len,
            max_len: self.max_len.unwrap_or(usize::MAX),
            max_results: self.max_results,
            parallel: true,
            level: simd::level(),
        })
    }

    /// Refuses settings that are out of range, as every search does first.
    pub fn check(&self) -> Result<()> {
        self.min_support.map_or(Ok(()), |support| share("min_support", support))?;
        at_least("min_count", self.min_count.unwrap_or(1), 1)?;
        at_least("min_len", self.min_len, 1)?;
        at_least("max_len", self.max_len.unwrap_or(usize::MAX), self.min_len)?;
        at_least("max_results", self.max_results, 1)?;
        at_least("top_k", self.top_k.unwrap_or(1), 1)?;
        let fits = self.top_k.is_none_or(|k| k <= self.max_results);
        ensure!(fits, Setting, "top_k is above max_results, {}; raise that too", self.max_results);
        between("min_confidence", self.min_confidence, 0.0, 1.0)?;
        not_negative("min_lift", self.min_lift)?;
        between("min_leverage", self.min_leverage.unwrap_or(0.0), -1.0, 1.0)?;
        not_negative("min_conviction", self.min_conviction.unwrap_or(0.0))?;
        self.antecedent.check().map_err(|error| error.at("antecedent"))?;
        self.consequent.check().map_err(|error| error.at("consequent"))
    }
}
