//! From a new leaf's rows to the best splits of it and its sibling, on several threads.

use std::sync::Mutex;

use rayon::prelude::*;

use super::{Grower, Growth, Leaf, MIN_PARALLEL_WORK};
use crate::boosting::binned::Binned;
use crate::boosting::histogram::{self, Pair, unpack};
use crate::boosting::split::{CATEGORY_L2_ROWS, Search};

/// One band's part of each thread's histogram, and of the parent's.
type Band<'a> = (Vec<&'a mut [Pair]>, Option<&'a mut [Pair]>);

impl Grower<'_> {
    /// Sums the rows of `leaf`, takes them from the parent's sums to leave its `sibling`'s, and queues
    /// the best split of each.
    pub(super) fn examine(
        &mut self,
        growth: &mut Growth,
        leaf: usize,
        mut sibling: Option<(usize, Vec<Pair>)>,
    ) {
        let Leaf { n_rows, total, .. } = growth.leaves[leaf];
        let Binned { ref columns, band_slots, row_cost, .. } = *self.binned;
        let n_bands = self.binned.bands.len();
        // Threads share a large leaf by rows, each with a histogram of its own, and a small one by bands.
        let work = n_rows * row_cost;
        let n_parts = (work / (MIN_PARALLEL_WORK * n_bands * n_bands))
            .clamp(1, self.n_threads.min(self.shards.len()));
        let spare = |_| self.spares.pop().unwrap_or_else(|| vec![0; n_bands * band_slots]);
        let mut parts: Vec<Vec<Pair>> = (0..n_parts).map(spare).collect();
        if n_parts > 1 {
            self.sum_by_rows(leaf, &mut parts);
        }

        let leaves = [Some(leaf), sibling.as_ref().map(|sibling| sibling.0)];
        let searches = leaves.map(|leaf| {
            let leaf = leaf.filter(|&leaf| self.may_split(&growth.leaves[leaf]))?;
            let dice = self.dice.fork(growth.branches.len() as u64).fork(leaf as u64);
            Some((
                self.search_of(growth, leaf),
                dice.subset(self.shape.max_features, columns.len()),
            ))
        });
        let examine_band = |(band, (mut parts, mut parent)): (usize, Band<'_>)| {
            let cols = self.binned.bands[band].clone();
            let (sums, others) = parts.split_first_mut().expect("at least one part");
            if n_parts == 1 {
                histogram::clear(&columns[cols.clone()], sums);
                self.shards.iter().for_each(|shard| shard.add_to(band, sums, leaf));
            }
            histogram::accumulate(
                &columns[cols.clone()],
                total,
                sums,
                others,
                parent.as_deref_mut(),
            );
            [(&searches[0], Some(&**sums)), (&searches[1], parent.as_deref())].map(
                |(search, sums)| {
                    let (search, chosen) = search.as_ref()?;
                    let [start, end] =
                        [cols.start, cols.end].map(|col| chosen.partition_point(|&c| c < col));
                    search.best(columns, &chosen[start..end], sums?)
                },
            )
        };
        let mut chunks: Vec<_> = parts.iter_mut().map(|part| part.chunks_mut(band_slots)).collect();
        let mut parents = sibling.iter_mut().flat_map(|sibling| sibling.1.chunks_mut(band_slots));
        let band = |_| (chunks.iter_mut().flat_map(Iterator::next).collect(), parents.next());
        let bands: Vec<_> = (0..n_bands).map(band).collect();
        let at_least = if self.n_threads > 1 { 1 } else { n_bands };
        let splits: Vec<_> =
            bands.into_par_iter().enumerate().with_min_len(at_least).map(examine_band).collect();

        let sums = parts.swap_remove(0);
        self.spares.append(&mut parts);
        for (side, (leaf, sums)) in [(leaf, sums)].into_iter().chain(sibling).enumerate() {
            let splits = splits.iter().filter_map(|splits| splits[side].as_ref());
            let mut sums = Some(sums);
            if let Some(split) = splits.reduce(|a, b| if b.gain > a.gain { b } else { a }) {
                growth.queue.push((split.gain.to_bits(), leaf));
                let kept = sums.take_if(|_| self.binned.repays_keeping(growth.leaves[leaf].n_rows));
                growth.leaves[leaf].best = Some((split.clone(), kept));
            }
            self.spares.extend(sums);
        }
    }

    /// Each of `parts` starts on its own run of shards, which is likely still in its thread's cache, and
    /// then helps with the others from their far end.
    fn sum_by_rows(&self, leaf: usize, parts: &mut [Vec<Pair>]) {
        let Binned { ref columns, ref bands, band_slots, .. } = *self.binned;
        let runs = self.shards.chunks(self.shards.len().div_ceil(parts.len()));
        let runs: Vec<_> = runs.map(|run| Mutex::new(run.iter())).collect();
        let lock =
            |run: usize| runs[run % runs.len()].lock().expect("no thread panics with the lock");
        parts.par_iter_mut().enumerate().for_each(|(own, part)| {
            let own_shards = std::iter::from_fn(|| lock(own).next());
            let others = (1..runs.len())
                .flat_map(|away| std::iter::from_fn(move || lock(own + away).next_back()));
            for (band, sums) in bands.iter().zip(part.chunks_mut(band_slots)) {
                histogram::clear(&columns[band.clone()], sums);
            }
            for shard in own_shards.chain(others) {
                part.chunks_mut(band_slots)
                    .enumerate()
                    .for_each(|(band, sums)| shard.add_to(band, sums, leaf));
            }
        });
    }

    pub(super) fn search_of(&self, growth: &Growth, leaf: usize) -> Search<'_> {
        let (Leaf { n_rows, total, bounds, .. }, shape) = (&growth.leaves[leaf], self.shape);
        let (gradient, hessian) = unpack(*total);
        // The histograms hold no counts, so rows are counted by their share of the Hessian.
        let per_row = hessian.max(1.0) / *n_rows as f64;
        let rows = |count: f64| if count > 1.0 { (count - 0.5) * per_row } else { 1.0 };
        let least = shape.min_samples_leaf as f64;
        Search {
            total: *total,
            l2: shape.l2 * growth.scales[1],
            category_l2: CATEGORY_L2_ROWS.min(least / 2.0) * shape.mean_weight * growth.scales[1],
            min_hessian: rows(least).max(shape.min_child_weight * growth.scales[1]).max(1.0),
            min_category: rows(CATEGORY_L2_ROWS.min(least)).max(1.0),
            min_gain: 4.0 * (1.0 + (gradient / hessian.max(1.0)).powi(2)) / per_row,
            monotonic: &shape.monotonic,
            bounds: *bounds,
        }
    }
}
