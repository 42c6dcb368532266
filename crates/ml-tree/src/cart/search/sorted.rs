//! An exact search over many keys: radix-sort the rows, then give each distinct key a bin of its own,
//! a histogram's worth at a time.

use super::histogram::PLANE;
use super::{Cut, MAX_BINS, Query, Search};
use crate::cart::codes::Span;
use crate::cart::node::Impurity;

const MAX_DIGIT_BITS: u32 = 11;

impl Search {
    pub(super) fn in_order(&mut self, query: &Query<'_>, allowed: Span) -> Option<Cut> {
        let Query { node, span, .. } = *query;
        self.start_planes(node);
        sort(query.keys, span, &mut self.items);
        let key = |item: u64| span.low + (item >> 32) as u32;
        let (mut best, mut query, mut next) = (None, *query, 0);
        while next < query.keys.len() {
            let mut keys = [key(self.items[0][next]); MAX_BINS];
            let (mut bin, mut previous) = (0, keys[0]);
            for &item in &self.items[0][next..] {
                let new_bin = bin + usize::from(key(item) != previous);
                if new_bin >= MAX_BINS {
                    break;
                }
                (bin, previous, next) = (new_bin, key(item), next + 1);
                keys[bin] = previous;
                let place = item as u32 as usize;
                if node.scoring.impurity == Impurity::Variance {
                    self.bins[bin] += node.amounts[place];
                    self.bins[PLANE + bin] += node.amounts[query.keys.len() + place];
                } else {
                    let channel = node.channels.partition_point(|c| c.samples.end <= place);
                    self.bins[channel * PLANE + bin] += node.amounts[place];
                }
            }
            let keys = &keys[..=bin];
            let first = keys.partition_point(|&key| key < allowed.low) as u32;
            let end = keys.partition_point(|&key| key <= allowed.high) as u32;
            let (first, last) = if first < end { (first, end - 1) } else { (1, 0) };
            if let Some((score, cut)) = self.score_bins(&query, keys.len(), first, last) {
                best = Some(Cut { score, key: keys[cut as usize], step: 1 });
                query.to_beat = score;
            }
        }
        best
    }
}

/// Leaves `items[0]` sorted, each item a key less the lowest in its high half and a place in its low.
fn sort(keys: &[u32], span: Span, [items, spare]: &mut [Vec<u64>; 2]) {
    items.resize(keys.len(), 0);
    spare.resize(keys.len(), 0);
    // Often most rows have the lowest key, and those need no sorting.
    let mut n_lowest = 0;
    for (place, &key) in keys.iter().enumerate() {
        let item = u64::from(key - span.low) << 32 | place as u64;
        (items[n_lowest], spare[place - n_lowest]) = (item, item);
        n_lowest += usize::from(key == span.low);
    }
    let (items, n_others) = (&mut items[n_lowest..], keys.len() - n_lowest);
    let (mut from, mut to) = (&mut spare[..n_others], items);
    let key_bits = (span.high - span.low).ilog2() + 1;
    // The counters of a pass should not far outnumber the rows.
    let n_passes = key_bits.div_ceil((n_others.max(16).ilog2() + 1).min(MAX_DIGIT_BITS));
    let digit_bits = key_bits.div_ceil(n_passes);
    let mut counters = ml_core::scratch::zeros::<u32>(1 << digit_bits);
    let starts = &mut *counters;
    for pass in 0..n_passes {
        let (shift, mask) = (32 + pass * digit_bits, starts.len() - 1);
        let digit = |item: u64| (item >> shift) as usize & mask;
        starts.fill(0);
        from.iter().for_each(|&item| starts[digit(item)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &item in from.iter() {
            let start = &mut starts[digit(item)];
            to[*start as usize] = item;
            *start += 1;
        }
        (from, to) = (to, from);
    }
    if n_passes.is_multiple_of(2) {
        to.copy_from_slice(from);
    }
}
