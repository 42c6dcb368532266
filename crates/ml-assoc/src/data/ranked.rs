//! Baskets with their items renumbered from the commonest, and sorted.
//!
//! At any threshold the frequent items are then the start of each row, so no search copies them.

use std::cmp::Reverse;

use ml_core::simd::{self, prelude::*, u32x16};
use ml_core::{Result, ensure};

use super::{Column, END};

/// Rows up to this long are sorted without branches.
const SHORT_ROW: usize = 64;
const ENTRIES_PER_TASK: usize = 1 << 13;

#[derive(Clone, Debug)]
pub(crate) struct Ranked {
    /// The ranks in each basket, rising, and then [`END`].
    pub(crate) entries: Vec<u32>,
    /// By rank, the number of baskets that hold the item.
    pub(crate) counts: Vec<u32>,
    /// By rank, the item's place among the user's items.
    pub(crate) codes: Vec<u32>,
    pub(crate) n_baskets: u32,
}

impl Ranked {
    /// The items in at least `min_count` baskets.
    pub(crate) fn frequent(&self, min_count: u32) -> Vec<Column> {
        let counts = self.counts.iter().take_while(|&&count| count >= min_count);
        (0..).zip(counts).map(|(item, &count)| Column { item, count, at: item }).collect()
    }
}

#[derive(Clone, Copy)]
struct Seen {
    count: u32,
    last_basket: u32,
}

#[derive(Default)]
pub(crate) struct Builder {
    entries: Vec<u32>,
    seen: Vec<Seen>,
    n_baskets: u32,
}

impl Builder {
    pub(crate) fn new_code(&mut self) -> u32 {
        self.seen.push(Seen { count: 0, last_basket: END });
        self.seen.len() as u32 - 1
    }

    #[inline]
    pub(crate) fn push(&mut self, code: u32) {
        let seen = &mut self.seen[code as usize];
        if seen.last_basket != self.n_baskets {
            *seen = Seen { count: seen.count + 1, last_basket: self.n_baskets };
            self.entries.push(code);
        }
    }

    #[inline]
    pub(crate) fn end_basket(&mut self) -> Result<()> {
        self.entries.push(END);
        self.n_baskets += 1;
        let fits = self.entries.len() < END as usize;
        ensure!(fits, Limit, "the baskets and their items number more than the limit of {END}");
        Ok(())
    }

    /// `order` lists the codes in the order of the user's items.
    pub(crate) fn finish(mut self, order: &[u32]) -> Result<Ranked> {
        ensure!(self.n_baskets > 0, Data, "there are no baskets");
        let count = |place: u32| self.seen[order[place as usize] as usize].count;
        let mut by_count: Vec<_> =
            (0..order.len() as u32).map(|at| (Reverse(count(at)), at)).collect();
        by_count.sort_unstable();
        let (counts, codes): (Vec<u32>, Vec<u32>) =
            by_count.into_iter().map(|(count, place)| (count.0, place)).unzip();
        let mut ranks = vec![END; order.len() + 1];
        (0..).zip(&codes).for_each(|(rank, &place)| ranks[order[place as usize] as usize] = rank);
        rank_rows(&mut self.entries, &ranks);
        Ok(Ranked { entries: self.entries, counts, codes, n_baskets: self.n_baskets })
    }
}

/// The last of `ranks` is [`END`], which so maps to itself.
fn rank_rows(entries: &mut [u32], ranks: &[u32]) {
    let middle = entries.len() / 2;
    if entries.len() > ENTRIES_PER_TASK
        && let Some(end) = entries[..middle].iter().rposition(|&entry| entry == END)
    {
        let (top, bottom) = entries.split_at_mut(end + 1);
        rayon::join(|| rank_rows(top, ranks), || rank_rows(bottom, ranks));
        return;
    }
    entries.iter_mut().for_each(|entry| *entry = ranks[(*entry as usize).min(ranks.len() - 1)]);
    let padded = [&*entries, &[END; 16]].concat();
    simd::dispatch!(simd::level(), simd => sort_rows(simd, &padded, entries));
}

/// Items in a row differ, so the place of each is the number of smaller ones.
#[inline(always)]
fn sort_rows<S: Simd>(simd: S, padded: &[u32], sorted: &mut [u32]) {
    let mut start = 0;
    while start < sorted.len() {
        let mut len = 0;
        let tail = loop {
            let lanes = u32x16::from_slice(simd, &padded[start + len..][..16]);
            let n_items = (lanes.simd_eq(END).to_bitmask() | 1 << 16).trailing_zeros() as usize;
            len += n_items;
            if n_items < 16 {
                break lanes;
            }
        };
        let (row, out) = (&padded[start..start + len], &mut sorted[start..start + len]);
        start += len + 1;
        if len > SHORT_ROW {
            out.sort_unstable();
            continue;
        }
        let in_row = (1 << (len % 16)) - 1;
        for &item in row {
            let mut place = (tail.simd_lt(item).to_bitmask() & in_row).count_ones();
            for lanes in row.as_chunks::<16>().0 {
                place += u32x16::from_slice(simd, lanes).simd_lt(item).to_bitmask().count_ones();
            }
            out[place as usize] = item;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_every_length_are_sorted_at_every_level() {
        let row = |len: u32| (0..len).map(move |at| (at * 37 + len) % 101).chain([END]);
        let entries: Vec<u32> = (0..80).flat_map(row).collect();
        let mut expected = entries.clone();
        expected.split_mut(|&entry| entry == END).for_each(<[u32]>::sort_unstable);
        let padded = [entries.as_slice(), &[END; 16]].concat();
        for level in simd::levels() {
            let mut sorted = entries.clone();
            simd::dispatch!(level, simd => sort_rows(simd, &padded, &mut sorted));
            assert_eq!(sorted, expected);
        }
    }
}
