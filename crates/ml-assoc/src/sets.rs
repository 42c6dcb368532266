//! Itemsets as codes in one flat array, and the order in which results come.

use rayon::prelude::*;

#[derive(Clone, Copy, Debug)]
struct Record {
    start: usize,
    len: u32,
    count: u32,
}

/// Itemsets with their counts. The codes of each rise.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sets {
    records: Vec<Record>,
    codes: Vec<u32>,
}

impl Sets {
    pub(crate) fn len(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn n_codes(&self) -> usize {
        self.codes.len()
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> (&[u32], u32) {
        let Record { start, len, count } = self.records[at];
        (&self.codes[start..][..len as usize], count)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&[u32], u32)> {
        (0..self.len()).map(|at| self.get(at))
    }

    #[inline]
    pub(crate) fn push(&mut self, codes: &[u32], count: u32) {
        self.records.push(Record { start: self.codes.len(), len: codes.len() as u32, count });
        self.codes.extend_from_slice(codes);
    }

    pub(crate) fn append(&mut self, more: &Self) {
        let moved = |record: &Record| Record { start: record.start + self.codes.len(), ..*record };
        self.records.extend(more.records.iter().map(moved));
        self.codes.extend_from_slice(&more.codes);
    }

    pub(crate) fn clear(&mut self) {
        self.records.clear();
        self.codes.clear();
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.records.truncate(len);
    }

    /// Sorts by falling count, then by length, then by the codes, which are below `n_items`.
    ///
    /// As much of that as fits is packed in an integer, so that few comparisons read the codes.
    pub(crate) fn sort(&mut self, n_items: usize) {
        let width = |most: usize| usize::BITS - most.leading_zeros();
        let most = |field: fn(&Record) -> u32| self.records.iter().map(field).max().unwrap_or(0);
        let (top_count, top_len) = (most(|record| record.count), most(|record| record.len));
        let (len_bits, code_bits) = (width(top_len as usize), width(n_items).max(1));
        let place_bits = width(self.len());
        let n_packed = (128 - width(top_count as usize) - len_bits - place_bits) / code_bits;
        let key = |place: usize| {
            let (codes, count) = self.get(place);
            let codes = &codes[..codes.len().min(n_packed as usize)];
            let head =
                u128::from(top_count - count) << len_bits | u128::from(self.records[place].len);
            let key = codes.iter().fold(head, |key, &code| key << code_bits | u128::from(code));
            key << ((n_packed - codes.len() as u32) * code_bits + place_bits) | place as u128
        };
        let mut keys: Vec<u128> =
            (0..self.len()).into_par_iter().with_min_len(1 << 12).map(key).collect();
        ml_core::tasks::sort(&mut keys, rayon::current_num_threads());
        let place = |key: &u128| (key & ((1 << place_bits) - 1)) as usize;
        if top_len > n_packed {
            let ties = keys.par_chunk_by_mut(|a, b| a >> place_bits == b >> place_bits);
            ties.for_each(|tied| tied.sort_unstable_by_key(|key| self.get(place(key)).0));
        }
        self.records = keys.into_iter().map(|key| self.records[place(&key)]).collect();
    }
}
