//! Linkage from the distance between every two clusters: complete, average, and Ward's on wide rows.
//!
//! Two rows that are each other's nearest will merge whatever else does, so they are merged before the
//! triangle of distances is made. That usually saves a third of its memory, and of the time.

use memmap2::MmapMut;
use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Context, Result, bytemuck, ensure, error, math};
use ml_neighbors::Leaves;
use rayon::prelude::*;

use super::Linkage;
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
    fn new(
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
        let batches = batches.with_min_len((leaves.per_task() - 1) * LEAF / BATCH);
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

    /// What `keep` makes of the distance between every two positions.
    pub(super) fn of_rows(
        leaves: &Leaves<'_>,
        keep: impl Fn(f64) -> f64 + Sync,
        context: &Context,
    ) -> Result<Self> {
        let alone: Vec<_> = (0..leaves.rows().len()).map(|position| [position; 2]).collect();
        Self::new(leaves, &alone, |distance, _| keep(distance), context)
    }

    /// The distances from `slot` to the lower ones.
    #[inline]
    pub(super) fn row(&self, slot: usize) -> &[f64] {
        &bytemuck::cast_slice(&self.0)[start(slot)..][..slot]
    }
}

struct Pairs {
    linkage: Linkage,
    triangle: Triangle,
    sizes: Vec<f64>,
    /// The slots in use, in order.
    live: Vec<u32>,
    /// Added to distances: 0 for a slot in use, and infinity for an empty one.
    absence: Vec<f64>,
}

/// The merges of complete or average linkage, in no set order.
pub(super) fn merges(
    leaves: &Leaves<'_>,
    linkage: Linkage,
    context: &Context,
) -> Result<Vec<Edge>> {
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
    let triangle = match linkage {
        Linkage::Average => Triangle::new(leaves, &groups, |a, b| mean(a, b, 0.5), context)?,
        _ => Triangle::new(leaves, &groups, larger, context)?,
    };
    let sizes = groups.iter().map(|[low, high]| if low == high { 1.0 } else { 2.0 }).collect();
    let rows: Vec<u32> = groups.iter().map(|group| rows[group[1]]).collect();
    edges.extend(merge_all(&mut Pairs::new(linkage, triangle, sizes), &rows, context)?);
    Ok(edges)
}

/// Ward's merges, from squared distances in a unit that keeps them in range.
pub(super) fn ward_merges(leaves: &Leaves<'_>, context: &Context) -> Result<Vec<Edge>> {
    let (rows, mut from_first) = (leaves.rows(), Vec::new());
    leaves.fill(&[0], leaves.n_leaves(), &mut from_first);
    let farthest = from_first[..rows.len()].iter().copied().fold(0.0, f64::max);
    let unit = math::power_of_two_below(farthest / 1e120);
    let shrink = unit.recip();
    let triangle = Triangle::of_rows(leaves, |distance| (distance * shrink).powi(2), context)?;
    let mut pairs = Pairs::new(Linkage::Ward, triangle, vec![1.0; rows.len()]);
    let mut edges = merge_all(&mut pairs, rows, context)?;
    edges.iter_mut().for_each(|edge| edge.height = edge.height.sqrt() * unit);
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
    fn new(linkage: Linkage, triangle: Triangle, sizes: Vec<f64>) -> Self {
        let (live, absence) = ((0..sizes.len() as u32).collect(), vec![0.0; sizes.len()]);
        Self { linkage, triangle, sizes, live, absence }
    }

    /// `blend` takes a third cluster's distances to `high` and to `low`, and its size.
    #[inline(always)]
    fn update(&mut self, low: usize, high: usize, blend: impl Fn(f64, f64, f64) -> f64) {
        let all: &mut [f64] = bytemuck::cast_slice_mut(&mut self.triangle.0);
        let (lower, rest) = all.split_at_mut(start(high));
        let (own, higher) = rest.split_at_mut(high);
        let [first, last] =
            [low, high].map(|slot| self.live.partition_point(|&live| (live as usize) < slot));
        for ((own, &other), &size) in
            own.iter_mut().zip(&lower[start(low)..][..low]).zip(&self.sizes)
        {
            *own = blend(*own, other, size);
        }
        for slot in self.live[first + 1..last].iter().map(|&slot| slot as usize) {
            own[slot] = blend(own[slot], lower[start(slot) + low], self.sizes[slot]);
        }
        for slot in self.live[last + 1..].iter().map(|&slot| slot as usize) {
            let row = start(slot) - start(high + 1);
            higher[row + high] = blend(higher[row + high], higher[row + low], self.sizes[slot]);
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
        let (n_high, n_low, apart) =
            (self.sizes[high], self.sizes[low], self.triangle.row(high)[low]);
        (self.sizes[high], self.absence[low]) = (n_high + n_low, f64::INFINITY);
        let share = n_low / (n_high + n_low);
        match self.linkage {
            Linkage::Average => self.update(low, high, |own, other, _| mean(own, other, share)),
            // Lance and Williams' formula, which rounding must not take below the last merge.
            Linkage::Ward => self.update(low, high, |own, other, size| {
                let sum = (n_high + size) * own + (n_low + size) * other - size * apart;
                larger(sum / (n_high + n_low + size), apart)
            }),
            _ => self.update(low, high, |own, other, _| larger(own, other)),
        }
    }
}
