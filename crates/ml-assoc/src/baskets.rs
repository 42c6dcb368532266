//! The input: baskets of the user's own items, which the miners see as codes.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use ml_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::data::{Builder, Ranked};

/// Baskets of strings, integers or any other ordered items. An item repeated in a basket counts once.
#[derive(Clone, Debug)]
pub struct Baskets<T> {
    pub(crate) items: Arc<Items<T>>,
    pub(crate) ranked: Ranked,
}

impl<T: Ord> Baskets<T> {
    /// Takes lists of items. An empty one counts as a basket. Results name items in sorted order.
    pub fn new(baskets: impl IntoIterator<Item: IntoIterator<Item = T>>) -> Result<Self>
    where
        T: Hash,
    {
        let (mut builder, mut known) = (Builder::default(), HashMap::<T, u32>::default());
        for basket in baskets {
            for item in basket {
                let code = *known.entry(item).or_insert_with(|| builder.new_code());
                builder.push(code);
            }
            builder.end_basket()?;
        }
        let mut known: Vec<(T, u32)> = known.into_iter().collect();
        known.sort_unstable();
        let (items, codes): (Vec<T>, Vec<u32>) = known.into_iter().unzip();
        Ok(Self { items: Arc::new(Items::new(items)), ranked: builder.finish(&codes)? })
    }

    /// Takes lists of places in `items`, whose order results keep.
    pub fn from_codes(
        items: Vec<T>,
        baskets: impl IntoIterator<Item: AsRef<[u32]>>,
    ) -> Result<Self> {
        let (mut builder, n_items) = (Builder::default(), items.len());
        let codes: Vec<u32> = items.iter().map(|_| builder.new_code()).collect();
        for (at, basket) in baskets.into_iter().enumerate() {
            for &code in basket.as_ref() {
                let is_known = (code as usize) < n_items;
                ensure!(is_known, Data, "basket {at}: expected a code below {n_items}, got {code}");
                builder.push(code);
            }
            builder.end_basket()?;
        }
        let items = Items::new(items);
        items.check_distinct()?;
        Ok(Self { items: Arc::new(items), ranked: builder.finish(&codes)? })
    }
}

impl<T> Baskets<T> {
    /// The number of baskets.
    pub fn n_baskets(&self) -> usize {
        self.ranked.n_baskets as usize
    }

    /// The distinct items.
    pub fn items(&self) -> &[T] {
        &self.items.values
    }

    /// Each item with the number of baskets that hold it, commonest first.
    pub fn item_counts(&self) -> impl ExactSizeIterator<Item = (&T, usize)> {
        let ranked = self.ranked.codes.iter().zip(&self.ranked.counts);
        ranked.map(|(&code, &count)| (&self.items.values[code as usize], count as usize))
    }
}

/// The item behind each code.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Items<T> {
    pub(crate) values: Vec<T>,
    #[serde(skip)]
    sorted: OnceLock<Vec<u32>>,
}

impl<T: Ord> Items<T> {
    fn new(values: Vec<T>) -> Self {
        Self { values, sorted: OnceLock::new() }
    }

    fn sorted(&self) -> &[u32] {
        self.sorted.get_or_init(|| {
            let mut codes: Vec<u32> = (0..self.values.len() as u32).collect();
            codes.sort_by_key(|&code| &self.values[code as usize]);
            codes
        })
    }

    pub(crate) fn check_distinct(&self) -> Result<()> {
        for &[a, b] in self.sorted().array_windows() {
            let differ = self.values[a as usize] != self.values[b as usize];
            ensure!(differ, Data, "items {a} and {b} are the same; list each item once");
        }
        Ok(())
    }

    pub(crate) fn code_of<Q: Ord + ?Sized>(&self, item: &Q) -> Option<u32>
    where
        T: Borrow<Q>,
    {
        let compare = |&code: &u32| self.values[code as usize].borrow().cmp(item);
        self.sorted().binary_search_by(compare).ok().map(|place| self.sorted()[place])
    }
}
