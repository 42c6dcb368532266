//! A tree as it grows, and its pruning and packing.

use ml_core::Moments;

use super::node::Sample;
use super::partition::Parted;
use super::{Goal, Grower, Grown};
use crate::tree::{Branch, Child, Test, Tree};

/// One side of a split.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) split: usize,
    pub(super) side: usize,
}

pub(super) struct DraftSplit {
    parent: Option<Link>,
    feature: usize,
    test: Test,
    missing_is_open: bool,
    /// The weighted impurity that it removes.
    pub(super) gain: f64,
    /// Where the left child's samples start, where the right child's do, and where they end.
    pub(super) bounds: [usize; 3],
    /// The children that are splits. The root is nobody's child, so 0 stands for a leaf.
    children: [usize; 2],
}

impl DraftSplit {
    pub(super) fn new(
        parent: Option<Link>,
        feature: usize,
        Parted { test, missing_is_open, .. }: Parted,
        gain: f64,
        bounds: [usize; 3],
    ) -> Self {
        Self { parent, feature, test, missing_is_open, gain, bounds, children: [0; 2] }
    }
}

/// Splits in any order that has parents first.
#[derive(Default)]
pub(super) struct Draft(Vec<DraftSplit>);

impl Draft {
    pub(super) fn push(&mut self, split: DraftSplit) -> usize {
        let index = self.0.len();
        if let Some(Link { split, side }) = split.parent {
            self.0[split].children[side] = index;
        }
        self.0.push(split);
        index
    }

    pub(super) fn graft(&mut self, parent: Option<Link>, subtree: Self) {
        let offset = self.0.len();
        for split in subtree.0 {
            let moved = split.parent.map(|link| Link { split: link.split + offset, ..link });
            self.push(DraftSplit { parent: moved.or(parent), ..split });
        }
    }

    /// Minimal cost-complexity pruning: a subtree stays if it gains more than `cost` for each split.
    fn prune(&mut self, cost: f64) {
        let mut profits: Vec<f64> = self.0.iter().map(|split| split.gain - cost).collect();
        for index in (0..self.0.len()).rev() {
            match (self.0[index].parent, profits[index] > 0.0) {
                (Some(parent), true) => profits[parent.split] += profits[index],
                (Some(parent), false) => self.0[parent.split].children[parent.side] = 0,
                (None, true) => {}
                (None, false) => self.0.clear(),
            }
        }
    }

    /// Prunes, fills in the leaves and packs the splits in depth-first order.
    pub(super) fn finish(mut self, grower: &Grower<'_>, samples: &[Sample], cost: f64) -> Grown {
        if cost > 0.0 {
            self.prune(cost);
        }
        let mut leaves = Leaves::new(grower);
        let mut branches: Vec<Branch> = Vec::with_capacity(self.0.len());
        let (mut is_open, mut gains) = (Vec::new(), Vec::new());
        let mut pending = vec![(0, None)];
        if self.0.is_empty() {
            pending.clear();
            leaves.add(samples);
        }
        while let Some((index, parent)) = pending.pop() {
            let DraftSplit { feature, bounds, children, .. } = self.0[index];
            if let Some(Link { split, side }) = parent {
                branches[split].children[side] = Child::split(branches.len());
            }
            let test = std::mem::replace(&mut self.0[index].test, Test::OneOf(Vec::new()));
            let mut branch =
                Branch { feature, test, children: [Child::split(0); 2], weights: [0.0; 2] };
            for side in [1, 0] {
                if children[side] > 0 {
                    pending.push((children[side], Some(Link { split: branches.len(), side })));
                } else {
                    let samples = &samples[bounds[side]..bounds[side + 1]];
                    (branch.children[side], branch.weights[side]) = leaves.add(samples);
                }
            }
            branches.push(branch);
            is_open.push(self.0[index].missing_is_open);
            gains.push((feature, self.0[index].gain));
        }
        drop(self);
        weigh_branches(&mut branches, &is_open);
        let tree = Tree::new(branches.into_iter(), leaves.values, grower.goal.n_outputs());
        Grown {
            tree: tree.expect("a draft is a tree"),
            importances: shares(gains, grower.x.n_cols()),
        }
    }
}

/// Sums the leaves' weights upwards, and sends missing values that were never seen to the heavier side.
fn weigh_branches(branches: &mut [Branch], missing_is_open: &[bool]) {
    for index in (0..branches.len()).rev() {
        for side in 0..2 {
            if let Some(child) = branches[index].children[side].as_split() {
                branches[index].weights[side] = branches[child].weights.iter().sum();
            }
        }
        let Branch { test, weights: [left, right], .. } = &mut branches[index];
        if let (Test::AtMost { missing_right, .. }, true) = (test, missing_is_open[index]) {
            *missing_right = right >= left;
        }
    }
}

fn shares(gains: Vec<(usize, f64)>, n_features: usize) -> Vec<(usize, f64)> {
    let mut sums = vec![0.0; n_features];
    gains.into_iter().for_each(|(feature, gain)| sums[feature] += gain);
    let total: f64 = sums.iter().sum();
    let used = sums.into_iter().enumerate().filter(|&(_, sum)| sum > 0.0);
    used.map(|(feature, sum)| (feature, sum / total)).collect()
}

/// The table of leaf values.
struct Leaves<'a> {
    grower: &'a Grower<'a>,
    values: Vec<f64>,
    /// Most leaves of a deep classifier hold one class, and share that class's row.
    pure: Vec<Option<Child>>,
}

impl<'a> Leaves<'a> {
    fn new(grower: &'a Grower<'a>) -> Self {
        Self { grower, values: Vec::new(), pure: vec![None; grower.goal.n_outputs()] }
    }

    /// The leaf of `samples`, and their weight.
    fn add(&mut self, samples: &[Sample]) -> (Child, f64) {
        let (start, width) = (self.values.len(), self.pure.len());
        if let Goal::Values(y) = self.grower.goal {
            let (mut moments, unit) = (Moments::default(), self.grower.value_unit);
            samples.iter().for_each(|s| moments.push(y[s.row as usize] / unit, s.weight));
            self.values.push(moments.mean * unit);
            return (Child::leaf(start), moments.weight);
        }
        let class = samples[0].class;
        let sum_up =
            |(weight, is_pure), s: &Sample| (weight + s.weight, is_pure & (s.class == class));
        let (weight, is_pure) = samples.iter().fold((0.0, true), sum_up);
        if let (true, Some(leaf)) = (is_pure, self.pure[class as usize]) {
            return (leaf, weight);
        }
        self.values.resize(start + width, 0.0);
        let shares = &mut self.values[start..];
        samples.iter().for_each(|sample| shares[sample.class as usize] += sample.weight);
        shares.iter_mut().for_each(|share| *share /= weight);
        let leaf = Child::leaf(start / width);
        if is_pure {
            self.pure[class as usize] = Some(leaf);
        }
        (leaf, weight)
    }
}
