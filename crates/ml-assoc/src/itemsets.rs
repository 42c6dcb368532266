//! Itemsets as the user sees them.

use std::fmt;
use std::sync::Arc;

use crate::baskets::Items;
use crate::sets::Sets;

/// Some items, and how many baskets hold them all. It prints as `bread, butter`.
pub struct Itemset<'a, T> {
    pub(crate) values: &'a [T],
    pub(crate) codes: &'a [u32],
    pub(crate) count: u32,
    pub(crate) n_baskets: u32,
}

impl<'a, T> Itemset<'a, T> {
    /// The items, in the order of [`Baskets::items`](crate::Baskets::items).
    pub fn items(self) -> impl ExactSizeIterator<Item = &'a T> + Clone {
        self.codes.iter().map(|&code| &self.values[code as usize])
    }

    /// The number of baskets that hold all the items.
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// The share of the baskets that hold all the items.
    pub fn support(self) -> f64 {
        f64::from(self.count) / f64::from(self.n_baskets)
    }
}

impl<T> Clone for Itemset<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Itemset<'_, T> {}

impl<T: fmt::Display> fmt::Display for Itemset<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = std::iter::once("").chain(std::iter::repeat(", "));
        separators
            .zip(self.items())
            .try_for_each(|(separator, item)| write!(f, "{separator}{item}"))
    }
}

impl<T: fmt::Debug> fmt::Debug for Itemset<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.items()).finish()?;
        write!(f, " in {} baskets", self.count)
    }
}

/// Itemsets by falling count, then shortest first, then in the order of their items.
#[derive(Clone, Debug)]
pub struct Itemsets<T> {
    pub(crate) items: Arc<Items<T>>,
    pub(crate) sets: Sets,
    pub(crate) n_baskets: u32,
}

impl<T> Itemsets<T> {
    /// The number of itemsets.
    pub fn len(&self) -> usize {
        self.sets.len()
    }

    /// Whether no itemset met the thresholds.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The itemsets, in order.
    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = Itemset<'_, T>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|at| {
            let (codes, count) = self.sets.get(at);
            Itemset { values: &self.items.values, codes, count, n_baskets: self.n_baskets }
        })
    }
}
