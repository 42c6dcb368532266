//! Searches among the rows themselves, a leaf at a time, for clustering. All the rows of a leaf walk
//! the tree together, across the vector lanes, each with a limit of its own.

use std::ops::Range;

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Dense, Features, Result, with_values};

use super::line::{Line, at_most, load, outside, places, totals};
use super::{LEAF, Span, Tree};
use crate::distance::{Norm, with_norm};
use crate::scan::Sieve;
use crate::{Distance, Metric, NeighborSearch};

/// From this many columns, it pays to give up on a sum that has passed its limit.
const WIDE: usize = 24;
/// From this many columns, sifting all the pairs is quicker than a tree.
const TOO_WIDE: usize = 48;
/// The most work, in pairs times columns, that is over before a second thread could help.
const SMALL: usize = 1 << 23;

type Between<'a> = Box<dyn Fn(usize, usize) -> f64 + Sync + 'a>;

/// Rows in leaves of [`LEN`](Self::LEN), near ones together if the distance allows a tree.
///
/// A row's *position* is its leaf times `LEN`, plus its *place* in the leaf. Distances are *reduced*:
/// in the same order as the real ones, but without the final root.
pub struct Leaves<'a> {
    distance: Option<Distance>,
    layout: Layout<'a>,
}

enum Layout<'a> {
    Tree(Tree<f64>, Norm),
    Sifted(Box<Sieve<'a>>),
    Plain(Vec<u32>, Between<'a>),
}

/// What the rows of a walking leaf found in another leaf.
#[repr(C, align(64))]
pub struct Meeting {
    /// The reduced distance from each finder to each place found.
    pub reduced: [Line; LEAF],
    /// The other leaf.
    pub leaf: usize,
    /// A bit for each place of the walking leaf that found anything. Only these have entries.
    pub finders: u32,
    /// A bit for each place of the other leaf that is within the finder's limit.
    pub found: [u32; LEAF],
}

impl<'a> Leaves<'a> {
    /// The rows in a leaf; the last may have fewer.
    pub const LEN: usize = LEAF;

    /// Arranges the rows of `x` under the distance of `search`.
    pub fn new(search: &NeighborSearch, x: Features<'a>) -> Result<Self> {
        let distance = search.distance(x)?;
        let (n_rows, n_cols, norm) = (x.n_rows(), x.n_cols(), distance.norm);
        let factors = || (0..n_rows).map(|row| distance.factor(x, row));
        let is_cosine = distance.metric == Metric::Cosine;
        // Under the cosine, a row of zeros has no place in a tree.
        let has_zeros = || is_cosine && factors().any(|factor| factor == 0.0);
        let fits_a_tree = n_cols < TOO_WIDE && distance.metric != Metric::Gower && !has_zeros();
        let layout = if !fits_a_tree && x.is_sparse() {
            let (distance, factors) = (distance.clone(), Vec::from_iter(factors()));
            Layout::plain(n_rows, move |a, b| {
                distance.sparse(x.rows(a..a + 1), factors[a], x.rows(b..b + 1), factors[b])
            })
        } else if !fits_a_tree {
            Layout::Sifted(Box::new(Sieve::new(&distance, x, |sketches| Tree::new(sketches).rows)))
        } else if is_cosine || x.is_sparse() || distance.scale != 1.0 {
            let mut loaded = vec![0.0; n_rows * n_cols];
            loaded
                .chunks_mut(n_cols)
                .zip(0..)
                .for_each(|(out, row)| _ = distance.load(x, row, out));
            Layout::Tree(Tree::new(Dense::from_rows(&loaded, n_rows, n_cols)), norm)
        } else {
            let tree =
                with_values!(x, |dense| Tree::widened(dense), |_| unreachable!("dense rows"));
            Layout::Tree(tree, norm)
        };
        Ok(Self { distance: Some(distance), layout })
    }

    /// Rows under any distance: `between` takes two row numbers, the lower first, and must give a
    /// finite number, 0 or more.
    pub fn by(n_rows: usize, between: impl Fn(usize, usize) -> f64 + Sync + 'a) -> Self {
        Self { distance: None, layout: Layout::plain(n_rows, between) }
    }

    /// The row number at each position.
    pub fn rows(&self) -> &[u32] {
        match &self.layout {
            Layout::Tree(tree, _) => &tree.rows,
            Layout::Sifted(sieve) => &sieve.rows,
            Layout::Plain(rows, _) => rows,
        }
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.rows().len().div_ceil(LEAF)
    }

    /// Whether measuring all the pairs takes only a moment.
    pub fn is_small(&self) -> bool {
        let Layout::Tree(tree, norm) = &self.layout else { return false };
        // A power for each cell is too slow for that.
        !matches!(norm, Norm::Lp(_))
            && tree.rows.len().saturating_pow(2) <= SMALL / (tree.n_cols + 4)
    }

    /// The fewest leaves that are worth a parallel task.
    pub fn per_task(&self) -> usize {
        if self.is_small() { self.n_leaves() } else { 1 }
    }

    /// The positions of a leaf.
    #[inline]
    pub fn positions(&self, leaf: usize) -> Range<usize> {
        leaf * LEAF..self.rows().len().min((leaf + 1) * LEAF)
    }

    /// The real distance, given the reduced one.
    #[inline]
    pub fn distance(&self, reduced: f64) -> f64 {
        self.distance.as_ref().map_or(reduced, |distance| distance.finish(reduced))
    }

    /// The largest reduced distance that is within `radius`, to the last bit.
    pub fn reduced(&self, radius: f64) -> f64 {
        let bit_by_bit = (0..63).rev().fold(0, |bits: u64, bit| {
            let within = self.distance(f64::from_bits(bits | 1 << bit)) <= radius;
            bits | u64::from(within) << bit
        });
        f64::from_bits(bit_by_bit)
    }

    /// Calls `visit`, nearer leaves first, for each leaf in which a row of `leaf` finds rows within
    /// its limit, itself included. A negative limit finds nothing, and `visit` may lower the limits.
    /// Runs of leaves that are not `wanted` are passed over.
    pub fn walk(
        &self,
        leaf: usize,
        mut limits: Line,
        wanted: &dyn Fn(Range<usize>) -> bool,
        visit: &mut dyn FnMut(&Meeting, &mut Line),
    ) {
        limits[self.positions(leaf).len()..].fill(-1.0);
        if limits.iter().all(|&limit| limit < 0.0) {
            return;
        }
        let met = &mut Meeting { leaf, finders: 0, found: [0; LEAF], reduced: [[0.0; LEAF]; LEAF] };
        let mut outwards = (0..self.n_leaves().next_power_of_two())
            .map(|step| leaf ^ step)
            .filter(|&other| other < self.n_leaves() && wanted(other..other + 1));
        match &self.layout {
            Layout::Tree(tree, norm) => {
                simd::dispatch!(simd::level(), simd => with_norm!(*norm, |norm| {
                    tree.walk(simd, norm, met, &mut limits, wanted, visit)
                }));
            }
            Layout::Sifted(sieve) => {
                let queries = sieve.load(self.positions(leaf).collect());
                sieve.walk(&queries, &mut outwards, (met, &mut limits), visit);
            }
            Layout::Plain(_, between) => {
                for other in outwards {
                    (met.leaf, met.finders) = (other, 0);
                    for (place, from) in self.positions(leaf).enumerate() {
                        if limits[place] >= 0.0 {
                            let mut found = 0;
                            for (at, to) in self.positions(other).enumerate() {
                                met.reduced[place][at] = between(from, to);
                                found |= u32::from(met.reduced[place][at] <= limits[place]) << at;
                            }
                            met.note(place, found);
                        }
                    }
                    visit(met, &mut limits);
                }
            }
        }
    }

    /// Writes, for each of the positions `from` in turn, its reduced distances to the first
    /// `n_leaves` leaves. A last leaf that is not full is padded.
    pub fn fill_reduced(&self, from: &[usize], n_leaves: usize, out: &mut [f64]) {
        let lines = out.as_chunks_mut::<LEAF>().0;
        match &self.layout {
            Layout::Tree(tree, norm) => {
                simd::dispatch!(simd::level(), simd => with_norm!(*norm, |norm| {
                    for leaf in 0..n_leaves {
                        for (at, &from) in from.iter().enumerate() {
                            let line = tree.measure(simd, norm, from, leaf, f64::INFINITY);
                            lines[at * n_leaves + leaf] = line;
                        }
                    }
                }));
            }
            Layout::Sifted(sieve) => {
                let (queries, len) = (sieve.load(from.to_vec()), n_leaves * LEAF);
                for to in 0..len.min(sieve.rows.len()) {
                    (0..from.len())
                        .for_each(|at| out[at * len + to] = sieve.measure(&queries, at, to));
                }
            }
            Layout::Plain(rows, between) => {
                for (out, &from) in out.chunks_mut(n_leaves * LEAF).zip(from) {
                    out.iter_mut()
                        .zip(0..rows.len())
                        .for_each(|(out, to)| *out = between(from, to));
                }
            }
        }
    }

    /// As [`fill_reduced`](Self::fill_reduced), with real distances.
    pub fn fill(&self, from: &[usize], n_leaves: usize, out: &mut Vec<f64>) {
        out.resize(from.len() * n_leaves * LEAF, 0.0);
        self.fill_reduced(from, n_leaves, out);
        let Some(distance) = &self.distance else { return };
        // The common case is spelled out so that it is vectorised.
        if (distance.norm, distance.scale) == (Norm::L2, 1.0) && distance.metric != Metric::Cosine {
            simd::dispatch!(simd::level(), _ => for value in out.iter_mut() {
                *value = value.sqrt();
            });
        } else {
            out.iter_mut().for_each(|value| *value = distance.finish(*value));
        }
    }
}

impl<'a> Layout<'a> {
    fn plain(n_rows: usize, between: impl Fn(usize, usize) -> f64 + Sync + 'a) -> Self {
        let ordered = move |a: usize, b| if a == b { 0.0 } else { between(a.min(b), a.max(b)) };
        Self::Plain((0..n_rows as u32).collect(), Box::new(ordered))
    }
}

impl Meeting {
    #[inline(always)]
    pub(crate) fn note(&mut self, place: usize, found: u32) {
        self.found[place] = found;
        self.finders |= u32::from(found != 0) << place;
    }
}

impl Tree<f64> {
    #[inline(always)]
    fn columns(&self, leaf: usize) -> &[Line] {
        &self.values[leaf * self.n_cols..][..self.n_cols]
    }

    #[inline(always)]
    fn walk<S: Simd>(
        &self,
        simd: S,
        norm: Norm,
        met: &mut Meeting,
        limits: &mut Line,
        wanted: &dyn Fn(Range<usize>) -> bool,
        visit: &mut dyn FnMut(&Meeting, &mut Line),
    ) {
        let (leaf, own) = (met.leaf, self.columns(met.leaf));
        let (mut waiting, mut n_waiting) = ([self.root(); 32], 1);
        while n_waiting > 0 {
            n_waiting -= 1;
            let span = waiting[n_waiting];
            let leaves = span.first_leaf as usize..(span.first_leaf + span.n_leaves) as usize;
            if !wanted(leaves.clone()) {
                continue;
            }
            let is_above = span.n_leaves > 1 && leaves.contains(&leaf);
            let near = if is_above { u32::MAX } else { self.near(simd, norm, own, span, limits) };
            if near == 0 {
                continue;
            }
            if span.n_leaves > 1 {
                let node = self.nodes[span.node as usize];
                let place = near.trailing_zeros() as usize;
                let right = match own.get(node.axis as usize) {
                    Some(column) if !is_above => column[place] > node.split,
                    _ => leaf >= span.child(true).first_leaf as usize,
                };
                waiting[n_waiting] = span.child(!right);
                waiting[n_waiting + 1] = span.child(right);
                n_waiting += 2;
                continue;
            }
            (met.leaf, met.finders) = (leaves.start, 0);
            let filled = u32::MAX >> (leaves.end * LEAF).saturating_sub(self.rows.len());
            for place in places(near) {
                let line = self.measure(simd, norm, leaf * LEAF + place, met.leaf, limits[place]);
                met.reduced[place] = line;
                met.note(place, at_most(simd, &line, limits[place]) & filled);
            }
            if met.finders != 0 {
                visit(met, limits);
            }
        }
    }

    /// A bit for each of the rows `own` that has the node's box within its limit.
    #[inline(always)]
    fn near<S: Simd>(&self, simd: S, norm: Norm, own: &[Line], span: Span, limits: &Line) -> u32 {
        let sides = &self.boxes[span.node as usize * own.len()..][..own.len()];
        let bounds = totals(
            simd,
            norm,
            own.len(),
            #[inline(always)]
            |col, part| {
                let [low, high] = sides[col];
                outside(
                    load(simd, &own[col], part),
                    f64x8::splat(simd, low),
                    f64x8::splat(simd, high),
                )
            },
            |_| false,
        );
        let (bounds, limits, mut bits) = (bounds.as_chunks::<8>().0, limits.as_chunks::<8>().0, 0);
        for at in 0..LEAF / 8 {
            let bounds = f64x8::load_array_ref(simd, &bounds[at]);
            bits |=
                bounds.simd_le(f64x8::load_array_ref(simd, &limits[at])).to_bitmask() << (8 * at);
        }
        bits as u32
    }

    /// The reduced distances from a position to a leaf or, if all are past `limit`, any that are too.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, norm: Norm, from: usize, leaf: usize, limit: f64) -> Line {
        let (own, columns) = (self.columns(from / LEAF), self.columns(leaf));
        totals(
            simd,
            norm,
            own.len(),
            #[inline(always)]
            |col, part| load(simd, &columns[col], part) - own[col][from % LEAF],
            #[inline(always)]
            |totals| own.len() >= WIDE && at_most(simd, totals, limit) == 0,
        )
    }
}
