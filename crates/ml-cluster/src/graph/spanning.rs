//! The minimum spanning tree, by Borůvka's method: in each round, every part takes its shortest way out.
//!
//! A row remembers its few nearest outsiders. It searches again only when they have all joined its
//! part and it could still beat the part's best, so later rounds search little. Those bests change only
//! between waves of searches, which makes ties fall the same way at any thread count.

use std::collections::LinkedList;
use std::hint::select_unpredictable;

use ml_core::{Context, Result, Stage, simd};
use ml_neighbors::{Leaves, shortlist};
use rayon::prelude::*;

use super::{Edge, LEAF, Runs, Sets, all_pairs, places};

const KEPT: usize = 4;
const NOBODY: u32 = u32::MAX;
/// Each wave takes the leaves at this stride that no earlier wave took.
const WAVES: [usize; 3] = [64, 8, 1];

/// A row's nearest outsiders, nearest first. No other outsider is nearer than the last length.
#[derive(Clone, Copy)]
struct Outlook<const N: usize> {
    lengths: [f64; N],
    ends: [u32; N],
}

impl<const N: usize> Outlook<N> {
    fn empty(horizon: f64) -> Self {
        Self { lengths: [horizon; N], ends: [NOBODY; N] }
    }

    fn horizon(&self) -> f64 {
        self.lengths[N - 1]
    }

    /// Inserts an edge without a branch to mispredict. The bits of lengths are in their order.
    #[inline(always)]
    fn offer(&mut self, length: u64, end: u32) {
        let (before, mut carried) = (*self, (length, end));
        for at in 0..N {
            let held = (before.lengths[at].to_bits(), before.ends[at]);
            let gives_way = length < held.0;
            self.lengths[at] = f64::from_bits(select_unpredictable(gives_way, carried.0, held.0));
            self.ends[at] = select_unpredictable(gives_way, carried.1, held.1);
            carried.0 = select_unpredictable(gives_way, held.0, length);
            carried.1 = select_unpredictable(gives_way, held.1, end);
        }
    }
}

/// The state of one round.
struct Round<'a> {
    leaves: &'a Leaves<'a>,
    /// For each position, the least length of its edges; empty for none.
    cores: &'a [f64],
    /// The root of each position's part.
    parts: Vec<u32>,
    runs: Runs,
}

impl<'a> Round<'a> {
    fn new(leaves: &'a Leaves<'a>, cores: &'a [f64], parts: Vec<u32>) -> Self {
        let shared = |parts: &[u32]| parts.iter().all(|&part| part == parts[0]).then_some(parts[0]);
        Self { leaves, cores, runs: Runs::new(parts.chunks(LEAF).map(shared)), parts }
    }

    fn core(&self, position: usize) -> f64 {
        self.cores.get(position).copied().unwrap_or(0.0)
    }

    /// Renews the outlooks of a leaf's rows that may hide an edge shorter than their part's `best`.
    /// Returns whether there were any.
    fn search<const N: usize>(
        &self,
        leaf: usize,
        outlooks: &mut [Outlook<N>],
        best: impl Fn(u32) -> f64,
    ) -> bool {
        let (first, mut limits) = (leaf * LEAF, [-1.0; LEAF]);
        for (place, outlook) in outlooks.iter_mut().enumerate() {
            let best = best(self.parts[first + place]);
            if outlook.horizon() < best {
                (*outlook, limits[place]) = (Outlook::empty(best), best.next_down());
            }
        }
        if limits == [-1.0; LEAF] {
            return false;
        }
        let (own, level) = (self.runs.mark(leaf..leaf + 1), simd::level());
        let wanted = |leaves| own.is_none() || self.runs.mark(leaves) != own;
        self.leaves.walk(leaf, limits, &wanted, &mut |met, limits| {
            let start = met.leaf * LEAF;
            let parts = &self.parts[self.leaves.positions(met.leaf)];
            let mut floors = [0.0; LEAF];
            if let Some(cores) = self.cores.get(self.leaves.positions(met.leaf)) {
                floors[..cores.len()].copy_from_slice(cores);
            }
            simd::dispatch!(level, simd => for place in places(met.finders) {
                let (part, mut outside) = (self.parts[first + place], 0);
                for (at, &other) in parts.iter().enumerate() {
                    outside |= u32::from(other != part) << at;
                }
                let (mut outlook, core) = (outlooks[place], self.core(first + place));
                let mut lengths = met.reduced[place];
                for (length, floor) in lengths.iter_mut().zip(&floors) {
                    *length = f64::from_bits(length.to_bits().max(floor.to_bits()).max(core.to_bits()));
                }
                for at in places(shortlist(simd, &lengths, met.found[place] & outside, N)) {
                    outlook.offer(lengths[at].to_bits(), (start + at) as u32);
                }
                outlooks[place] = outlook;
                let horizon = outlook.horizon();
                limits[place] = if horizon > core { horizon.next_down() } else { -1.0 };
            });
        });
        true
    }

    /// The edge from each row of a leaf to its nearest known outsider, if it has one.
    fn exits(&self, leaf: usize, outlooks: &[Outlook<KEPT>]) -> impl Iterator<Item = Edge> {
        self.leaves.positions(leaf).zip(outlooks).filter_map(|(position, outlook)| {
            let part = self.parts[position];
            let outside = |&end: &u32| end != NOBODY && self.parts[end as usize] != part;
            let at = outlook.ends.iter().position(outside)?;
            Some(Edge { ends: [position as u32, outlook.ends[at]], height: outlook.lengths[at] })
        })
    }

    /// Makes each edge in turn the `best` of its part, if it is shorter.
    fn propose(&self, edges: LinkedList<Vec<Edge>>, best: &mut [Edge]) {
        for &edge in edges.iter().flatten() {
            let best = &mut best[self.parts[edge.ends[0] as usize] as usize];
            *best = select_unpredictable(edge.height < best.height, edge, *best);
        }
    }
}

/// The tree's edges between row numbers, shortest first. With `cores`, reduced and by position, an
/// edge is at least as long as the core of either end.
pub(crate) fn spanning_tree(
    leaves: &Leaves<'_>,
    cores: &[f64],
    context: &Context,
) -> Result<Vec<Edge>> {
    let stage = context.stage("merges", leaves.rows().len() - 1);
    let mut edges = if leaves.is_small() {
        stage.advance(leaves.rows().len() - 1)?;
        all_pairs::prim(leaves, cores)
    } else {
        boruvka(leaves, cores, context, &stage)?
    };
    for Edge { ends, height } in &mut edges {
        (*ends, *height) = (ends.map(|end| leaves.rows()[end as usize]), leaves.distance(*height));
    }
    edges.par_sort_unstable_by_key(|edge| (edge.height.to_bits(), edge.ends));
    Ok(edges)
}

/// The tree's edges between positions, with reduced lengths.
fn boruvka(
    leaves: &Leaves<'_>,
    cores: &[f64],
    context: &Context,
    stage: &Stage<'_>,
) -> Result<Vec<Edge>> {
    let n_rows = leaves.rows().len();
    let core = |position| Outlook::<KEPT>::empty(cores.get(position).copied().unwrap_or(0.0));
    let mut outlooks: Vec<_> = (0..n_rows).map(core).collect();
    let (sets, mut edges) = (Sets::new(n_rows), Vec::with_capacity(n_rows - 1));
    while edges.len() + 1 < n_rows {
        let round = Round::new(leaves, cores, (0..n_rows as u32).map(|at| sets.root(at)).collect());
        let mut best = vec![Edge { ends: [0, 0], height: f64::INFINITY }; n_rows];
        // The others will find the largest part, which would have the most searching to do.
        best[likely_largest(&round.parts) as usize].height = -1.0;
        let known = outlooks.par_chunks(LEAF).enumerate();
        let exits = known.flat_map_iter(|(leaf, outlooks)| round.exits(leaf, outlooks));
        round.propose(exits.collect_vec_list(), &mut best);
        for stride in WAVES {
            let in_wave =
                |leaf: usize| WAVES.iter().find(|&&s| leaf.is_multiple_of(s)) == Some(&stride);
            let wave = outlooks.par_chunks_mut(LEAF).enumerate().filter(|(leaf, _)| in_wave(*leaf));
            let exits = wave.flat_map_iter(|(leaf, outlooks)| {
                let renewed = context.check().is_ok()
                    && round.search(leaf, outlooks, |part| best[part as usize].height);
                round.exits(leaf, if renewed { outlooks } else { &[] })
            });
            round.propose(exits.collect_vec_list(), &mut best);
            context.check()?;
        }
        let before = edges.len();
        edges.extend(
            best.into_iter().filter(|&Edge { ends: [a, b], .. }| a != b && sets.join(a, b)),
        );
        stage.advance(edges.len() - before)?;
    }
    Ok(edges)
}

/// The part that holds most of the rows, if one does (Boyer and Moore's vote).
fn likely_largest(parts: &[u32]) -> u32 {
    let vote = |(leader, lead): (u32, u32), &part: &u32| match lead {
        0 => (part, 1),
        _ => (leader, if part == leader { lead + 1 } else { lead - 1 }),
    };
    parts.iter().fold((0, 0), vote).0
}

/// For each of two or more positions, the reduced distance to its nearest other, and that position.
pub(crate) fn nearest_others(leaves: &Leaves<'_>, context: &Context) -> Result<Vec<(f64, usize)>> {
    let n_rows = leaves.rows().len();
    let round = Round::new(leaves, &[], (0..n_rows as u32).collect());
    let mut outlooks = vec![Outlook::<1>::empty(0.0); n_rows];
    outlooks.par_chunks_mut(LEAF).with_min_len(leaves.per_task()).enumerate().try_for_each(
        |(leaf, outlooks)| {
            round.search(leaf, outlooks, |_| f64::INFINITY);
            context.check()
        },
    )?;
    Ok(outlooks.into_iter().map(|found| (found.lengths[0], found.ends[0] as usize)).collect())
}
