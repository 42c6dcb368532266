//! What goes with a basket.

use std::borrow::Borrow;

use foldhash::HashMap;

use super::{Found, Rule, Rules};

/// An item that a basket lacks, with the most confident rule that suggests it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recommendation<'a, T> {
    /// The item.
    pub item: &'a T,
    /// A rule whose antecedent is in the basket and whose consequent holds the item.
    pub rule: Rule<'a, T>,
}

impl<T: Ord> Rules<T> {
    /// The items that the rules suggest for `basket`, by falling confidence and then lift. Items
    /// that no rule knows are passed over.
    pub fn recommend<'q, Q: Ord + ?Sized + 'q>(
        &self,
        basket: impl IntoIterator<Item = &'q Q>,
    ) -> Vec<Recommendation<'_, T>>
    where
        T: Borrow<Q>,
    {
        let codes = basket.into_iter().filter_map(|item| self.items.code_of(item)).collect();
        let triggers = self.triggers.get_or_init(|| self.rules.triggers(self.items.values.len()));
        let recommendation = |(rule, code): (usize, u32)| Recommendation {
            item: &self.items.values[code as usize],
            rule: self.rule(rule),
        };
        self.rules.suggest(codes, triggers).into_iter().map(recommendation).collect()
    }
}

impl Found {
    /// Files each rule under the item of its antecedent that has the fewest rules so far.
    fn triggers(&self, n_items: usize) -> Vec<Vec<usize>> {
        let mut triggers = vec![Vec::new(); n_items];
        for (rule, &side) in self.antecedents.iter().enumerate() {
            if let Some(&code) =
                self.codes(side).iter().min_by_key(|&&code| triggers[code as usize].len())
            {
                triggers[code as usize].push(rule);
            }
        }
        triggers
    }

    /// Each suggested item after its rule, best first.
    fn suggest(&self, mut basket: Vec<u32>, triggers: &[Vec<usize>]) -> Vec<(usize, u32)> {
        basket.sort_unstable();
        basket.dedup();
        let holds = |code: &u32| basket.binary_search(code).is_ok();
        // Positive floats sort as their bits do, and earlier rules have the higher lift.
        let rank = |rule: usize| {
            let tried = self.side_counts[self.antecedents[rule] as usize];
            (!(f64::from(self.counts[rule]) / f64::from(tried)).to_bits(), rule)
        };
        let mut best = HashMap::default();
        for &rule in basket.iter().flat_map(|&code| &triggers[code as usize]) {
            if self.codes(self.antecedents[rule]).iter().all(holds) {
                for &code in self.codes(self.consequents[rule]).iter().filter(|code| !holds(code)) {
                    let so_far = best.entry(code).or_insert(rank(rule));
                    *so_far = rank(rule).min(*so_far);
                }
            }
        }
        let mut best: Vec<_> = best.into_iter().map(|(code, rank)| (rank, code)).collect();
        best.sort_unstable();
        best.into_iter().map(|((_, rule), code)| (rule, code)).collect()
    }
}
