//! The loop that merges the two nearest clusters until one is left (after Müllner's generic method).
//!
//! Each cluster has a slot, and waits in a heap with the partner that it last found. If that partner
//! has merged since, the old distance is still a lower bound, so it looks again only on reaching the top.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ml_core::{Context, Result};
use rayon::prelude::*;

use crate::graph::Edge;

/// Clusters in numbered slots.
pub(super) trait Slots: Sync {
    /// The distance to the nearest cluster, and its slot. Lower slots are enough if a merged
    /// cluster is never nearer to a third than both of its parts were.
    fn nearest(&self, slot: usize) -> Option<(f64, usize)>;

    /// Merges the cluster in `low` into that in `high`.
    fn merge(&mut self, low: usize, high: usize);
}

/// The merges in order, with `rows` naming a row of each slot.
pub(super) fn merge_all(
    slots: &mut dyn Slots,
    rows: &[u32],
    context: &Context,
) -> Result<Vec<Edge>> {
    const GONE: u32 = u32::MAX;
    // A distance's bits, the slot, its partner, and how many merges had been made.
    let look = |slots: &dyn Slots, slot: usize, step: u32| {
        let (distance, partner) = slots.nearest(slot)?;
        Some(Reverse((distance.to_bits(), slot as u32, partner as u32, step)))
    };
    // Filled in place, since a parallel filter would hold it twice.
    let mut first = vec![Reverse((0, GONE, 0, 0)); rows.len()];
    first.par_iter_mut().enumerate().with_min_len(256).with_max_len(256).try_for_each(
        |(slot, entry)| {
            *entry = look(slots, slot, 0).unwrap_or(*entry);
            context.check()
        },
    )?;
    first.retain(|Reverse((_, slot, ..))| *slot != GONE);
    let mut waiting = BinaryHeap::from(first);
    let stage = context.stage("merges", rows.len() - 1);
    let (mut changed, mut edges) = (vec![0; rows.len()], Vec::with_capacity(rows.len()));
    while let Some(Reverse((bits, slot, partner, step))) = waiting.pop() {
        let (mut slot, partner) = (slot as usize, partner as usize);
        if changed[slot] > step {
            continue;
        }
        if changed[partner] <= step {
            let low = slot.min(partner);
            slot = slot.max(partner);
            slots.merge(low, slot);
            edges.push(Edge { ends: [rows[low], rows[slot]], height: f64::from_bits(bits) });
            (changed[low], changed[slot]) = (GONE, edges.len() as u32);
            stage.advance(1)?;
        }
        waiting.extend(look(slots, slot, edges.len() as u32));
    }
    Ok(edges)
}
