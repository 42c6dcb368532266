//! Association rules: "baskets with these items tend to hold those too".

mod generate;
mod index;
mod recommend;
mod rule;
mod side;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use generate::find;
use ml_core::file::{self, check_len};
use ml_core::{Result, Saved, ensure};
pub use recommend::Recommendation;
pub use rule::Rule;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use side::Side;

use crate::Itemset;
use crate::baskets::Items;

/// Rules as numbers. Each distinct side is stored once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Found {
    n_baskets: u32,
    n_itemsets: usize,
    /// The codes of every side's items, one side after another.
    side_items: Vec<u32>,
    side_ends: Vec<usize>,
    side_counts: Vec<u32>,
    antecedents: Vec<u32>,
    consequents: Vec<u32>,
    counts: Vec<u32>,
}

impl Found {
    fn codes(&self, side: u32) -> &[u32] {
        let start = side.checked_sub(1).map_or(0, |before| self.side_ends[before as usize]);
        &self.side_items[start..self.side_ends[side as usize]]
    }

    fn validate(&self, n_items: usize) -> Result<()> {
        let Self {
            n_baskets,
            side_items,
            side_ends,
            side_counts,
            antecedents,
            consequents,
            counts,
            ..
        } = self;
        check_len("side_counts", side_counts.len(), side_ends.len())?;
        check_len("side_items", side_items.len(), side_ends.last().copied().unwrap_or(0))?;
        check_len("antecedents", antecedents.len(), counts.len())?;
        check_len("consequents", consequents.len(), counts.len())?;
        let ends_rise = side_ends.first() != Some(&0) && side_ends.is_sorted_by(|a, b| a < b);
        ensure!(ends_rise, ModelFile, "side_ends does not rise");
        ensure!(
            side_items.iter().all(|&code| (code as usize) < n_items),
            ModelFile,
            "a side holds an unknown item"
        );
        for (rule, count) in counts.iter().enumerate() {
            let fits = |side: u32| {
                side_counts
                    .get(side as usize)
                    .is_some_and(|side| (count..=n_baskets).contains(&side))
            };
            let is_sound = *count > 0 && fits(antecedents[rule]) && fits(consequents[rule]);
            ensure!(is_sound, ModelFile, "rule {rule} has an unknown side or an impossible count");
        }
        Ok(())
    }
}

/// Rules by falling lift, then by falling confidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules<T> {
    items: Arc<Items<T>>,
    rules: Found,
    /// For each item, the rules to check when a basket holds it.
    #[serde(skip)]
    triggers: OnceLock<Vec<Vec<usize>>>,
}

impl<T> Rules<T> {
    pub(crate) fn new(items: Arc<Items<T>>, rules: Found) -> Self {
        Self { items, rules, triggers: OnceLock::new() }
    }

    /// The number of rules.
    pub fn len(&self) -> usize {
        self.rules.counts.len()
    }

    /// Whether no rule met the thresholds.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of baskets that the rules were found in.
    pub fn n_baskets(&self) -> usize {
        self.rules.n_baskets as usize
    }

    /// The number of itemsets that met the thresholds.
    pub fn n_itemsets(&self) -> usize {
        self.rules.n_itemsets
    }

    /// The rules, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Rule<'_, T>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|at| self.rule(at))
    }

    fn rule(&self, at: usize) -> Rule<'_, T> {
        let Self { items, rules, .. } = self;
        let [antecedent, consequent] =
            [rules.antecedents[at], rules.consequents[at]].map(|side| Itemset {
                values: &items.values,
                codes: rules.codes(side),
                count: rules.side_counts[side as usize],
                n_baskets: rules.n_baskets,
            });
        Rule { antecedent, consequent, count: rules.counts[at] }
    }
}

impl<T: Ord + Serialize + DeserializeOwned> Rules<T> {
    /// Writes a model file, gzipped if the name ends in `.gz`. Items must be owned, as `String` is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }
}

impl<T: Ord + Serialize + DeserializeOwned> Saved for Rules<T> {
    const KIND: &'static str = "association-rules";

    fn validate(&self) -> Result<()> {
        self.items.check_distinct()?;
        self.rules.validate(self.items.values.len())
    }
}
