//! Finds an itemset by the XOR of a random word for each item, which one more item changes in one step.

use foldhash::HashMap;
use ml_core::rand::RngExt;
use ml_core::seed;
use rayon::prelude::*;

use crate::sets::Sets;

pub(super) struct Index {
    pub(super) words: Vec<u64>,
    /// The place and the count.
    pub(super) sets: HashMap<u64, (u32, u32)>,
}

impl Index {
    /// Only stored itemsets are looked up, so once their hashes all differ no answer can be wrong.
    pub(super) fn new(frequent: &Sets, n_items: usize) -> Self {
        let mut random = seed::stream(0, 0);
        loop {
            let mut index = Self {
                words: (0..n_items).map(|_| random.random()).collect(),
                sets: HashMap::default(),
            };
            let entry =
                |at: usize| (index.hash(frequent.get(at).0), (at as u32, frequent.get(at).1));
            let entries: Vec<_> =
                (0..frequent.len()).into_par_iter().with_min_len(1 << 12).map(entry).collect();
            index.sets.extend(entries);
            if index.sets.len() == frequent.len() {
                return index;
            }
        }
    }

    #[inline]
    pub(super) fn hash(&self, codes: &[u32]) -> u64 {
        codes.iter().fold(0, |hash, &code| hash ^ self.words[code as usize])
    }
}
