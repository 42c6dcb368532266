//! Predicts with many small trees by testing every split, on 64 rows at a time.
//!
//! A row is turned into bytes once for all the trees that share at most 254 thresholds a column, as
//! boosted trees do. A tree is then read from its leaves up: each split picks, lane by lane, the leaf of its left or right child.
//! That is more tests than a walk makes, but they cost a small part of a cycle each.

use std::ops::Range;
use std::sync::OnceLock;

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, u8x16, u8x64};
use ml_core::{Features, MAX_CATEGORIES, Real, scratch, with_values};

use super::{Branch, Test, Tree, TreeSum};
use crate::bins::{Bins, MAX_BINS};

/// The rows that each split is applied to at once.
pub(super) const ROWS: usize = 256;
/// A leaf's number must fit in a byte.
const MAX_LEAVES: usize = 256;
/// With fewer trees, turning the rows into bytes costs more than it saves.
const MIN_TREES: usize = 8;
/// The trees whose leaves are added to a row in one go.
const TREES_AT_ONCE: usize = 8;

type Bytes = [u8; ROWS];

/// Runs of trees that together make up a [`TreeSum`], prepared when a batch first repays it.
#[derive(Clone, Debug, Default)]
pub(super) struct Sweeps(OnceLock<Option<Vec<Sweep>>>);

impl PartialEq for Sweeps {
    /// They follow from the trees, so they never tell two models apart.
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Sweeps {
    /// `None` where walking is quicker: few rows would leave most lanes empty, and sparse ones are
    /// slow to read by column.
    pub(super) fn for_block(&self, sum: &TreeSum, x: Features<'_>) -> Option<&[Sweep]> {
        if x.n_rows() < 48 || x.is_sparse() || sum.trees.len() < MIN_TREES {
            return None;
        }
        let prepare = || {
            let is_small = |tree: &Tree| {
                tree.width == 1 && tree.values.len().max(tree.n_leaves()) <= MAX_LEAVES
            };
            sum.trees.iter().all(is_small).then(|| Sweep::covering(sum, 0..sum.trees.len()))?
        };
        if x.n_rows() < ROWS { self.0.get()? } else { self.0.get_or_init(prepare) }.as_deref()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sweep {
    /// The columns that are tested.
    columns: Vec<(usize, Bins)>,
    /// For each output, its trees.
    outputs: Vec<Vec<SmallTree>>,
    steps: Vec<Step>,
    /// A bit for each bin that goes left.
    sets: Vec<[u8; 32]>,
    /// Padded so that any byte can index a tree's part.
    values: Vec<f64>,
    /// The slots up to here hold the leaf numbers; each split's result goes in a later one.
    n_leaves: usize,
}

#[derive(Clone, Debug)]
struct SmallTree {
    steps: Range<usize>,
    first_value: usize,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    column: u32,
    /// Index into `sets`, for a categorical column.
    set: Option<u32>,
    /// A row goes right if its bin less `shift`, wrapping, is above `last_left`.
    shift: u8,
    last_left: u8,
    /// The slots of the left child, the right child and the result.
    slots: [u16; 3],
}

impl Sweep {
    /// Halves the trees until each run's tests fit in bytes; `None` if a single tree's do not.
    fn covering(sum: &TreeSum, trees: Range<usize>) -> Option<Vec<Self>> {
        if let Some(columns) = bins_of(&sum.trees[trees.clone()]) {
            return Some(vec![Self::new(sum, trees, columns)]);
        }
        let middle =
            Some(trees.start.midpoint(trees.end)).filter(|&middle| middle > trees.start)?;
        Some(
            [Self::covering(sum, trees.start..middle)?, Self::covering(sum, middle..trees.end)?]
                .concat(),
        )
    }

    fn new(sum: &TreeSum, trees: Range<usize>, columns: Vec<(usize, Bins)>) -> Self {
        let sizes =
            sum.trees[trees.clone()].iter().map(|tree| tree.values.len().max(tree.n_leaves()));
        let n_leaves = sizes.max().unwrap_or(1);
        let (steps, sets, values) = Default::default();
        let mut sweep = Self {
            columns,
            outputs: vec![Vec::new(); sum.n_outputs],
            steps,
            sets,
            values,
            n_leaves,
        };
        for (index, tree) in trees.clone().zip(&sum.trees[trees]) {
            let (first_step, first_value) = (sweep.steps.len(), sweep.values.len());
            (0..tree.splits.len()).rev().for_each(|split| sweep.push(split, tree.branch(split)));
            sweep.values.extend(&tree.values);
            sweep.outputs[sum.first_output(index)]
                .push(SmallTree { steps: first_step..sweep.steps.len(), first_value });
        }
        sweep.values.extend([0.0; 256]);
        sweep
    }

    fn push(&mut self, split: usize, Branch { feature, test, children, .. }: Branch) {
        let column = self.columns.partition_point(|&(col, _)| col < feature);
        let [left, right] = children
            .map(|child| child.as_split().map_or(child.leaf_row(), |at| self.n_leaves + at));
        let slots = [left, right, self.n_leaves + split].map(|slot| slot as u16);
        let mut step = Step { column: column as u32, set: None, shift: 0, last_left: 0, slots };
        let bins = &self.columns[column].1;
        match test {
            Test::AtMost { threshold, missing_right }
                if threshold > f64::NEG_INFINITY || !missing_right =>
            {
                step.shift = missing_right.into();
                step.last_left = bins.bin(threshold) - step.shift;
            }
            test => {
                let mut set = [0; 32];
                if let Test::OneOf(listed) = test {
                    let bins = listed.into_iter().map(|category| bins.bin(category.into()));
                    bins.for_each(|bin| set[usize::from(bin / 8)] |= 1 << (bin % 8));
                }
                step.set = Some(self.sets.len() as u32);
                self.sets.push(set);
            }
        }
        self.steps.push(step);
    }

    /// Adds the trees to `out`, in the order that a walk would, so that the bits are the same.
    pub(super) fn add_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let mut bins = scratch::zeros::<Bytes>(self.columns.len());
        let mut slots = scratch::zeros::<Bytes>(2 * self.n_leaves);
        slots.iter_mut().zip(0..self.n_leaves).for_each(|(slot, leaf)| slot.fill(leaf as u8));
        let width = self.outputs.len();
        for (index, out) in out.chunks_mut(ROWS * width).enumerate() {
            let (first, n_rows) = (index * ROWS, out.len() / width);
            for ((col, column), bins) in self.columns.iter().zip(bins.iter_mut()) {
                with_values!(x, |x| column
                    .fill(&mut bins[..n_rows], |row| x.get(first + row, *col).to_f64()));
            }
            for (output, trees) in self.outputs.iter().enumerate() {
                let mut sums = [0.0; ROWS];
                let cells = out[output..].iter_mut().step_by(width);
                sums.iter_mut().zip(cells).for_each(|(sum, cell)| *sum = *cell);
                let (groups, rest) = trees.as_chunks::<TREES_AT_ONCE>();
                groups.iter().for_each(|group| self.add_trees(group, &bins, &mut slots, &mut sums));
                rest.as_chunks::<1>()
                    .0
                    .iter()
                    .for_each(|one| self.add_trees(one, &bins, &mut slots, &mut sums));
                out[output..]
                    .iter_mut()
                    .step_by(width)
                    .zip(sums)
                    .for_each(|(cell, sum)| *cell = sum);
            }
        }
    }

    fn add_trees<const N: usize>(
        &self,
        trees: &[SmallTree; N],
        bins: &[Bytes],
        slots: &mut [Bytes],
        sums: &mut [f64; ROWS],
    ) {
        let leaves = trees.each_ref().map(|tree| self.find_leaves(tree, bins, slots));
        let values = trees
            .each_ref()
            .map(|tree| self.values[tree.first_value..].first_chunk::<256>().expect("padded"));
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum =
                (0..N).fold(*sum, |sum, tree| sum + values[tree][usize::from(leaves[tree][row])]);
        }
    }

    fn find_leaves(&self, tree: &SmallTree, bins: &[Bytes], slots: &mut [Bytes]) -> Bytes {
        dispatch!(simd::level(), simd => {
            for step in &self.steps[tree.steps.clone()] {
                let [left, right, result] = step.slots.map(usize::from);
                for (vector, bins) in bins[step.column as usize].as_chunks().0.iter().enumerate() {
                    let bins = u8x64::load_array_ref(simd, bins);
                    let goes_right = match step.set {
                        None => (bins - step.shift).simd_gt(step.last_left),
                        Some(set) => bit_of(simd, &self.sets[set as usize], bins).simd_eq(0),
                    };
                    let right = u8x64::load_array_ref(simd, &slots[right].as_chunks().0[vector]);
                    let left = u8x64::load_array_ref(simd, &slots[left].as_chunks().0[vector]);
                    slots[result].as_chunks_mut().0[vector] = goes_right.select(right, left).to_array();
                }
            }
        });
        slots[if tree.steps.is_empty() { 0 } else { self.n_leaves }]
    }
}

/// Each lane's bit of `set`, in its place within a byte.
#[inline(always)]
fn bit_of<S: Simd>(simd: S, set: &[u8; 32], bins: u8x64<S>) -> u8x64<S> {
    let low = u8x64::block_splat(u8x16::from_slice(simd, &set[..16]));
    let high = u8x64::block_splat(u8x16::from_slice(simd, &set[16..]));
    let places = (bins >> 3) & 15;
    let bytes = bins
        .simd_lt(128)
        .select(low.swizzle_dyn_within_blocks(places), high.swizzle_dyn_within_blocks(places));
    bytes & u8x64::from_fn(simd, |lane| 1 << (lane % 8)).swizzle_dyn_within_blocks(bins & 7)
}

/// The coarsest bins that tell apart all that the trees do.
fn bins_of(trees: &[Tree]) -> Option<Vec<(usize, Bins)>> {
    // Each cut is a column, whether it is categorical, and a threshold or a category.
    let mut cuts: Vec<(usize, bool, f64)> = Vec::new();
    for Branch { feature, test, .. } in
        trees.iter().flat_map(|tree| (0..tree.splits.len()).map(|at| tree.branch(at)))
    {
        match test {
            Test::AtMost { threshold, .. } => cuts.push((feature, false, threshold)),
            Test::OneOf(listed) if listed.is_empty() => return None,
            Test::OneOf(listed) => {
                cuts.extend(listed.into_iter().map(|category| (feature, true, category.into())))
            }
        }
    }
    cuts.sort_unstable_by_key(|&(col, is_categorical, _)| (col, is_categorical));
    let bins = |cuts: &[(usize, bool, f64)]| {
        let (col, is_categorical, _) = cuts[0];
        let mut values: Vec<f64> =
            cuts.iter().map(|cut| cut.2).filter(|value| value.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let bins = match (is_categorical, cuts[cuts.len() - 1].1) {
            (false, false) if values.len() < MAX_BINS => Bins::numeric(values),
            (true, _)
                if values.len() <= MAX_BINS && values[values.len() - 1] < MAX_CATEGORIES as f64 =>
            {
                Bins::categorical(values.into_iter().map(|category| category as u32).collect())
            }
            _ => return None,
        };
        Some((col, bins))
    };
    cuts.chunk_by(|a, b| a.0 == b.0).map(bins).collect()
}
