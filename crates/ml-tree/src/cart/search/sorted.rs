//! An exact search over many keys: radix-sort the rows, then give each distinct key a bin of its own,
//! a histogram's worth at a time.

use ml_core::simd::dispatch;

use super::histogram::PLANE;
use super::tally::sum_up_to;
use super::{Cut, MAX_BINS, Query, Search};
use crate::cart::codes::Span;
use crate::cart::node::Impurity;

const MAX_DIGIT_BITS: u32 = 11;

impl Search {
    pub(super) fn in_order(&mut self, query: &Query<'_>, allowed: Span) -> Option<Cut> {
        let Query { node, span, .. } = *query;
        self.start_planes(node);
        // Often most rows have the lowest key. They fill the first bin without being sorted.
        for (plane, channel) in self.bins.chunks_mut(PLANE).zip(&node.channels) {
            let (keys, amounts) = node.run(channel, query.keys);
            plane[0] = dispatch!(self.level, simd => sum_up_to(simd, span.low, keys, amounts));
        }
        sort_above_lowest(query.keys, span, &mut self.items);
        let key = |item: u64| span.low + (item >> 32) as u32;
        let (mut best, mut query, mut next) = (None, *query, 0);
        let mut first_key = Some(span.low);
        while let Some(lowest) = first_key {
            let mut keys = [lowest; MAX_BINS];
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
            first_key = self.items[0].get(next).map(|&item| key(item));
        }
        best
    }
}

/// Leaves in `items[0]` the keys above the lowest, sorted: each less the lowest in its high half, with
/// its place in its low.
fn sort_above_lowest(keys: &[u32], span: Span, [items, spare]: &mut [Vec<u64>; 2]) {
    items.resize(keys.len(), 0);
    let (all, mut len) = (items.as_mut_slice(), 0);
    for (place, &key) in keys.iter().enumerate() {
        all[len] = u64::from(key - span.low) << 32 | place as u64;
        len += usize::from(key != span.low);
    }
    items.truncate(len);
    spare.resize(len, 0);
    let key_bits = (span.high - span.low).ilog2() + 1;
    // The counters of a pass should not far outnumber the rows.
    let n_passes = key_bits.div_ceil((len.max(16).ilog2() + 1).min(MAX_DIGIT_BITS));
    let digit_bits = key_bits.div_ceil(n_passes);
    let mut counters = ml_core::scratch::zeros::<u32>(1 << digit_bits);
    let starts = &mut *counters;
    for pass in 0..n_passes {
        let (shift, mask) = (32 + pass * digit_bits, starts.len() - 1);
        let digit = |item: u64| (item >> shift) as usize & mask;
        starts.fill(0);
        items.iter().for_each(|&item| starts[digit(item)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &item in items.iter() {
            let start = &mut starts[digit(item)];
            spare[*start as usize] = item;
            *start += 1;
        }
        std::mem::swap(items, spare);
    }
}
