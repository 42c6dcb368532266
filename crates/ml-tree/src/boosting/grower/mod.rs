//! Grows one tree, best leaf first. Only the smaller child of a split is summed: the other's histogram
//! is what remains of the parent's.

mod examine;

use std::collections::BinaryHeap;

use ml_core::{Context, Result};
use rayon::prelude::*;

use super::binned::Binned;
use super::histogram::Pair;
use super::loss::Objective;
use super::rounding::{Rounding, magnitudes};
use super::shard::Shard;
use super::split::Split;
use crate::dice::Dice;
use crate::tree::{Branch, Child, Tree, weigh_branches};

/// A sample that chooses the splits has at least this many rows for each leaf, and this many in all.
const ROWS_A_LEAF: usize = 10_000;
const MIN_SEARCHED: usize = 300_000;
/// Less work than this, in additions, is not worth sharing between threads.
const MIN_PARALLEL_WORK: usize = 1 << 14;

/// How trees are grown. Hessians and weights are in the units of the scaled weights.
pub(super) struct Shape {
    pub(super) learning_rate: f64,
    pub(super) max_leaf_nodes: usize,
    pub(super) max_depth: usize,
    pub(super) min_samples_leaf: usize,
    pub(super) min_child_weight: f64,
    pub(super) l2: f64,
    pub(super) mean_weight: f64,
    pub(super) subsample: f64,
    pub(super) sample_splits: bool,
    pub(super) max_features: usize,
    pub(super) monotonic: Vec<i8>,
    /// What a step of 1 is in the model's own units.
    pub(super) unit: f64,
}

impl Shape {
    /// About how many of `n_rows` choose a tree's splits, if not all.
    fn n_searched(&self, n_rows: usize) -> Option<usize> {
        let enough =
            self.max_leaf_nodes.saturating_mul(ROWS_A_LEAF).max(MIN_SEARCHED).max(n_rows / 3);
        (self.sample_splits && self.subsample == 1.0 && enough < n_rows).then_some(enough)
    }
}

struct Leaf {
    n_rows: usize,
    total: Pair,
    depth: usize,
    /// What monotone constraints allow its value, in rounded units.
    bounds: [f64; 2],
    /// The split above it, and its side there.
    parent: Option<(usize, usize)>,
    /// Its best split, with its running sums if those are kept.
    best: Option<(Split, Option<Vec<Pair>>)>,
}

pub(super) struct Grower<'a> {
    pub(super) binned: &'a Binned,
    pub(super) shape: &'a Shape,
    pub(super) objective: Objective,
    pub(super) shards: Vec<Shard<'a>>,
    /// Histograms that are no longer needed.
    pub(super) spares: &'a mut Vec<Vec<Pair>>,
    pub(super) n_threads: usize,
    pub(super) dice: Dice,
}

/// A tree in the making.
struct Growth {
    /// What the gradients and the Hessians were multiplied by before rounding.
    scales: [f64; 2],
    leaves: Vec<Leaf>,
    /// The bits of each splittable leaf's gain, which sort as the gains do, and its number.
    queue: BinaryHeap<(u64, usize)>,
    branches: Vec<Branch>,
}

impl Grower<'_> {
    /// Grows a tree and adds it to the scores. Returns it with the column and gain of each split.
    pub(super) fn grow(mut self, context: &Context) -> Result<(Tree, Vec<(usize, f64)>)> {
        let (mut growth, mut gains) = (self.start(), Vec::new());
        while growth.leaves.len() < self.shape.max_leaf_nodes {
            context.check()?;
            let Some((_, leaf)) = growth.queue.pop() else { break };
            let (split, sums) =
                growth.leaves[leaf].best.take().expect("queued leaves have a split");
            gains.push((split.col, split.gain * growth.scales[1] / growth.scales[0].powi(2)));
            self.split(&mut growth, leaf, &split);
            self.search_children(&mut growth, leaf, sums);
        }
        self.spares.extend(growth.leaves.iter_mut().filter_map(|leaf| leaf.best.take()?.1));
        Ok((self.finish(growth), gains))
    }

    /// Calls `work` on every shard, on several threads if the job is large.
    fn each_shard<T: Send>(
        &mut self,
        cost: usize,
        work: impl Fn(usize, &mut Shard<'_>) -> T + Sync,
    ) -> Vec<T> {
        let work = |(index, shard): (usize, &mut Shard<'_>)| work(index, shard);
        if self.n_threads > 1 && cost >= MIN_PARALLEL_WORK {
            return self.shards.par_iter_mut().enumerate().map(work).collect();
        }
        self.shards.iter_mut().enumerate().map(work).collect()
    }

    fn n_rows(&self) -> usize {
        self.shards.iter().map(|shard| shard.truth.n_rows).sum()
    }

    fn start(&mut self) -> Growth {
        let (n_rows, share, dice) =
            (self.n_rows(), self.shape.subsample, self.dice.fork(u32::MAX.into()));
        let magnitudes = self.each_shard(n_rows / 4, |_, shard| magnitudes(shard.slab));
        let rounding = Rounding::new(&magnitudes, self.shape.n_searched(n_rows));
        let roots = self.each_shard(n_rows, |index, shard| {
            shard.start(rounding, share, dice.fork(index as u64))
        });
        let (n_rows, total) =
            roots.iter().fold((0, 0), |(n, sum), root| (n + root.0, sum + root.1));
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        let root = Leaf { n_rows, total, depth: 0, bounds, parent: None, best: None };
        let (queue, branches) = Default::default();
        let mut growth =
            Growth { scales: rounding.scales.map(f64::from), leaves: vec![root], queue, branches };
        self.examine(&mut growth, 0, None);
        growth
    }

    /// Parts a leaf's rows. The left child keeps its number, and the right takes the next.
    fn split(&mut self, growth: &mut Growth, leaf: usize, split: &Split) {
        let Leaf { n_rows, total, depth, bounds, parent, .. } = growth.leaves[leaf];
        let column = (split.col, &self.binned.columns[split.col]);
        let (test, goes_left) = split.test(total, &column.1.bins);
        let n_left = self
            .each_shard(2 * n_rows, |_, shard| shard.split(leaf, column, &goes_left))
            .iter()
            .sum();

        let (search, totals) = (self.search_of(growth, leaf), [split.left, total - split.left]);
        let middle = search.value(totals[0]).midpoint(search.value(totals[1]));
        let bounds = match self.shape.monotonic.get(split.col) {
            Some(1) => [[bounds[0], middle], [middle, bounds[1]]],
            Some(-1) => [[middle, bounds[1]], [bounds[0], middle]],
            _ => [bounds; 2],
        };
        let index = growth.branches.len();
        if let Some((parent, side)) = parent {
            growth.branches[parent].children[side] = Child::split(index);
        }
        let children = [leaf, growth.leaves.len()].map(Child::leaf);
        growth.branches.push(Branch { feature: split.col, test, children, weights: [0.0; 2] });
        let child = |side: usize, n_rows| {
            let (total, bounds, parent) = (totals[side], bounds[side], Some((index, side)));
            Leaf { n_rows, total, depth: depth + 1, bounds, parent, best: None }
        };
        growth.leaves[leaf] = child(0, n_left);
        growth.leaves.push(child(1, n_rows - n_left));
    }

    fn may_split(&self, leaf: &Leaf) -> bool {
        leaf.depth < self.shape.max_depth && leaf.n_rows / 2 >= self.shape.min_samples_leaf
    }

    fn search_children(&mut self, growth: &mut Growth, left: usize, parent: Option<Vec<Pair>>) {
        let mut children = [left, growth.leaves.len() - 1];
        children.sort_by_key(|&leaf| growth.leaves[leaf].n_rows);
        let [smaller, larger] = children;
        let is_full = growth.leaves.len() == self.shape.max_leaf_nodes;
        if is_full || !self.may_split(&growth.leaves[larger]) {
            return self.spares.extend(parent);
        }
        if parent.is_none() {
            self.examine(growth, larger, None);
        }
        if parent.is_some() || self.may_split(&growth.leaves[smaller]) {
            self.examine(growth, smaller, parent.map(|sums| (larger, sums)));
        }
    }

    /// Gives each leaf its step, from the exact derivatives or the residuals, and adds it to the scores.
    fn finish(mut self, Growth { scales, leaves, mut branches, .. }: Growth) -> Tree {
        let (n_rows, n_leaves, Self { shape, objective, .. }) =
            (self.n_rows(), leaves.len(), &self);
        let (shape, objective) = (*shape, *objective);
        let by_shard = self.each_shard(2 * n_rows, |_, shard| {
            (0..n_leaves).map(|leaf| shard.sums(leaf)).collect::<Vec<_>>()
        });
        let sums = |leaf: usize| {
            [0, 1, 2].map(|at| by_shard.iter().map(|sums| sums[leaf][at]).sum::<f64>())
        };
        let step = |leaf: usize| {
            let [gradient, hessian, weight] = sums(leaf);
            let step = match objective.needs_residuals() {
                _ if weight == 0.0 || hessian == 0.0 => 0.0,
                true => objective.step_for(
                    &mut self.shards.iter().flat_map(|s| s.residuals(leaf)).collect::<Vec<_>>(),
                ),
                false => (-gradient / (hessian + shape.l2))
                    .clamp(-objective.max_step(), objective.max_step()),
            };
            let [low, high] = leaves[leaf].bounds.map(|bound| bound * scales[1] / scales[0]);
            step.clamp(low, high) * shape.learning_rate
        };
        let at_least = if objective.needs_residuals() { 1 } else { n_leaves };
        let steps: Vec<f64> =
            (0..n_leaves).into_par_iter().with_min_len(at_least).map(step).collect();
        self.each_shard(2 * n_rows, |_, shard| shard.take_steps(&steps));

        for (index, leaf) in leaves.iter().enumerate() {
            if let Some((parent, side)) = leaf.parent {
                branches[parent].weights[side] = sums(index)[2].max(f64::MIN_POSITIVE);
            }
        }
        weigh_branches(&mut branches);
        let values = steps.iter().map(|step| step * shape.unit).collect();
        Tree::new(branches.into_iter(), values, 1).expect("the branches form a tree")
    }
}
