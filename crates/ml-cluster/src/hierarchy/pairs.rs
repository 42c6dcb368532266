//! Complete and average linkage, which need the distance between every two clusters.
//!
//! Two rows that are each other's nearest will merge whatever else does, so they are merged before the
//! triangle of distances is made. That usually saves a third of its memory, and of the time.

use memmap2::MmapMut;
use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Context, Result, bytemuck, ensure, error};
use ml_neighbors::Leaves;
use rayon::prelude::*;

use super::merging::{Slots, merge_all};
use crate::graph::{Edge, LEAF, nearest_others};

/// The most rows for complete and average linkage: up to 10 GB of distances.
pub(super) const MAX_ROWS: usize = 50_000;
/// Slots whose distances are measured together, sharing each reading of the other rows.
const BATCH: usize = 4;

/// For each slot, its distances to the lower ones.
pub(super) struct Triangle(MmapMut);

#[inline(always)]
fn start(slot: usize) -> usize {
    slot * slot.saturating_sub(1) / 2
}

impl Triangle {
    /// The distances between `groups` of two positions, which may be the same, in the order of the
    /// second and higher. `blend` makes one distance of two.
    pub(super) fn new(
        leaves: &Leaves<'_>,
        groups: &[[usize; 2]],
        blend: impl Fn(f64, f64) -> f64 + Sync,
        context: &Context,
    ) -> Result<Self> {
        let bytes = 8 * start(groups.len()).max(1);
        let mut map = MmapMut::map_anon(bytes).map_err(|cause| {
            error!(Limit, "no room for {} MB of distances: {cause}", bytes / 1_000_000)
        })?;
        // Walking down a column touches a page for each row. Huge pages are a hint that may be refused.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let mut rest: &mut [f64] = bytemuck::cast_slice_mut(&mut map);
        let mut rows: Vec<_> = (0..groups.len()).filter_map(|n| rest.split_off_mut(..n)).collect();
        let stage = context.stage("rows", groups.len());
        let batches = rows.par_chunks_mut(BATCH).zip(groups.par_chunks(BATCH)).with_max_len(64);
        batches.try_for_each_init(Vec::new, |measured, (rows, batch)| {
            let mut from = batch.as_flattened().to_vec();
            from.dedup();
            let n_leaves = from[from.len() - 1] / LEAF + 1;
            leaves.fill(&from, n_leaves, measured);
            let mut lines = measured.chunks_mut(n_leaves * LEAF);
            for (row, [low, high]) in rows.iter_mut().zip(batch) {
                let line = lines.next().expect("a line for each position");
                if low != high {
                    let second = lines.next().expect("a line for each position");
                    line.iter_mut().zip(second).for_each(|(a, b)| *a = blend(*a, *b));
                }
                row.iter_mut()
                    .zip(groups)
                    .for_each(|(out, &[a, b])| *out = blend(line[a], line[b]));
            }
            let fine = rows.iter().all(|row| row.iter().fold(true, |fine, d| fine & d.is_finite()));
            ensure!(fine, Numerical, "the distances overflow; rescale the data");
            stage.advance(batch.len())
        })?;
        Ok(Self(map))
    }

    /// The distances from `slot` to the lower ones.
    #[inline]
    pub(super) fn row(&self, slot: usize) -> &[f64] {
        &bytemuck::cast_slice(&self.0)[start(slot)..][..slot]
    }
}

struct Pairs {
    average: bool,
    triangle: Triangle,
    sizes: Vec<f64>,
    /// The slots in use, in order.
    live: Vec<u32>,
    /// Added to distances: 0 for a slot in use, and infinity for an empty one.
    absence: Vec<f64>,
}

/// The merges, in no set order.
pub(super) fn merges(leaves: &Leaves<'_>, average: bool, context: &Context) -> Result<Vec<Edge>> {
    let (rows, mut edges, mut groups) = (leaves.rows(), Vec::new(), Vec::new());
    let nearest = nearest_others(leaves, context)?;
    for (position, &(reduced, other)) in nearest.iter().enumerate() {
        if nearest.get(other).is_none_or(|&(_, back)| back != position) {
            groups.push([position; 2]);
        } else if other < position {
            groups.push([other, position]);
            edges.push(Edge {
                ends: [rows[other], rows[position]],
                height: leaves.distance(reduced),
            });
        }
    }
    let triangle = match average {
        true => Triangle::new(leaves, &groups, |a, b| mean(a, b, 0.5), context)?,
        false => Triangle::new(leaves, &groups, larger, context)?,
    };
    let mut pairs = Pairs {
        average,
        triangle,
        sizes: groups.iter().map(|[low, high]| if low == high { 1.0 } else { 2.0 }).collect(),
        live: (0..groups.len() as u32).collect(),
        absence: vec![0.0; groups.len()],
    };
    let rows: Vec<u32> = groups.iter().map(|group| rows[group[1]]).collect();
    edges.extend(merge_all(&mut pairs, &rows, context)?);
    Ok(edges)
}

/// In this form the mean of equal values is exact, and nothing overflows.
#[inline(always)]
fn mean(a: f64, b: f64, share_of_b: f64) -> f64 {
    a + (b - a) * share_of_b
}

#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Pairs {
    #[inline(always)]
    fn update(&mut self, low: usize, high: usize, blend: impl Fn(f64, f64) -> f64) {
        let all: &mut [f64] = bytemuck::cast_slice_mut(&mut self.triangle.0);
        let (lower, rest) = all.split_at_mut(start(high));
        let (own, higher) = rest.split_at_mut(high);
        let [first, last] =
            [low, high].map(|slot| self.live.partition_point(|&live| (live as usize) < slot));
        for (own, &other) in own.iter_mut().zip(&lower[start(low)..][..low]) {
            *own = blend(*own, other);
        }
        for slot in self.live[first + 1..last].iter().map(|&slot| slot as usize) {
            own[slot] = blend(own[slot], lower[start(slot) + low]);
        }
        for &slot in &self.live[last + 1..] {
            let row = start(slot as usize) - start(high + 1);
            higher[row + high] = blend(higher[row + high], higher[row + low]);
        }
        self.live.remove(first);
    }
}

impl Slots for Pairs {
    fn nearest(&self, slot: usize) -> Option<(f64, usize)> {
        let (row, absence) = (self.triangle.row(slot), &self.absence[..slot]);
        let mut best = (f64::INFINITY, slot);
        let ((lines, _), (absences, _)) = (row.as_chunks::<8>(), absence.as_chunks::<8>());
        let offer = |best: &mut (f64, usize), others: std::ops::Range<usize>| {
            for other in others.rev() {
                if row[other] + absence[other] < best.0 {
                    *best = (row[other], other);
                }
            }
        };
        // Near slots tend to hold near clusters, so going down finds the best early.
        offer(&mut best, 8 * lines.len()..slot);
        simd::dispatch!(simd::level(), simd => {
            for (at, (line, absences)) in lines.iter().zip(absences).enumerate().rev() {
                let line = f64x8::load_array_ref(simd, line) + f64x8::load_array_ref(simd, absences);
                if line.simd_lt(best.0).to_bitmask() != 0 {
                    offer(&mut best, 8 * at..8 * at + 8);
                }
            }
        });
        Some(best).filter(|best| best.1 != slot)
    }

    fn merge(&mut self, low: usize, high: usize) {
        self.sizes[high] += self.sizes[low];
        self.absence[low] = f64::INFINITY;
        let share = self.sizes[low] / self.sizes[high];
        match self.average {
            true => self.update(low, high, |own, other| mean(own, other, share)),
            false => self.update(low, high, larger),
        }
    }
}
