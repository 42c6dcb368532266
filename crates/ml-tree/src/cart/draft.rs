//! A tree as it grows, and its pruning and packing.

use std::num::NonZeroU32;

use ml_core::{Features, Moments};

use super::node::Sample;
use super::splitter::DraftTest;
use super::{Goal, Grower, Grown};
use crate::average::normalise;
use crate::tree::{Branch, Child, Test, Tree, threshold_between, weigh_branches};

/// One side of a split.
#[derive(Clone, Copy)]
pub(super) struct Link(NonZeroU32);

impl Link {
    pub(super) fn new(split: usize, side: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add((2 * split + side) as u32))
    }

    fn parts(self) -> (usize, usize) {
        let number = self.0.get() as usize - 1;
        (number / 2, number % 2)
    }
}

/// A deep tree has nearly as many of these as rows, so its numbers are kept narrow.
pub(super) struct DraftSplit {
    parent: Option<Link>,
    feature: u32,
    test: DraftTest,
    /// The weighted impurity that it removes.
    pub(super) gain: f64,
    /// Where the left child's samples start, where the right child's do, and where they end.
    pub(super) bounds: [u32; 3],
    /// The children that are splits. The root is nobody's child, so 0 stands for a leaf.
    children: [u32; 2],
}

impl DraftSplit {
    pub(super) fn new(
        parent: Option<Link>,
        feature: usize,
        test: DraftTest,
        gain: f64,
        bounds: [usize; 3],
    ) -> Self {
        let (feature, bounds) = (feature as u32, bounds.map(|place| place as u32));
        Self { parent, feature, test, gain, bounds, children: [0; 2] }
    }
}

/// Splits in any order that has parents first.
#[derive(Default)]
pub(super) struct Draft(Vec<DraftSplit>);

impl Draft {
    pub(super) fn push(&mut self, split: DraftSplit) -> usize {
        let index = self.0.len();
        if let Some((split, side)) = split.parent.map(Link::parts) {
            self.0[split].children[side] = index as u32;
        }
        self.0.push(split);
        index
    }

    pub(super) fn graft(&mut self, parent: Option<Link>, subtree: Self) {
        let offset = self.0.len();
        for split in subtree.0 {
            let moved =
                split.parent.map(Link::parts).map(|(at, side)| Link::new(at + offset, side));
            self.push(DraftSplit { parent: moved.or(parent), ..split });
        }
    }

    /// Minimal cost-complexity pruning: a subtree stays if it gains more than `cost` for each split.
    fn prune(&mut self, cost: f64) {
        let mut profits: Vec<f64> = self.0.iter().map(|split| split.gain - cost).collect();
        for index in (0..self.0.len()).rev() {
            match (self.0[index].parent.map(Link::parts), profits[index] > 0.0) {
                (Some((parent, _)), true) => profits[parent] += profits[index],
                (Some((parent, side)), false) => self.0[parent].children[side] = 0,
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
        self.read_thresholds(grower.x);
        let mut leaves = Leaves::new(grower);
        let mut branches: Vec<Branch> = Vec::with_capacity(self.0.len());
        let (mut missing_is_open, mut gains) = (Vec::new(), vec![0.0; grower.x.n_cols()]);
        let mut pending = vec![(0, None)];
        if self.0.is_empty() {
            pending.clear();
            leaves.add(samples);
        }
        while let Some((index, parent)) = pending.pop() {
            let DraftSplit { feature, bounds, children, gain, ref mut test, .. } = self.0[index];
            let (feature, bounds) = (feature as usize, bounds.map(|place| place as usize));
            if let Some((split, side)) = parent.map(Link::parts) {
                branches[split].children[side] = Child::split(branches.len());
            }
            missing_is_open.push(matches!(test, DraftTest::AtMost { missing_right: None, .. }));
            let test = match *test {
                DraftTest::AtMost { threshold, missing_right } => {
                    Test::AtMost { threshold, missing_right: missing_right == Some(true) }
                }
                DraftTest::OneOf(ref mut listed) => Test::OneOf(std::mem::take(listed).into()),
                DraftTest::Between { .. } => unreachable!("the thresholds have been read"),
            };
            let mut branch =
                Branch { feature, test, children: [Child::split(0); 2], weights: [0.0; 2] };
            for side in [1, 0] {
                if children[side] > 0 {
                    pending.push((children[side] as usize, Some(Link::new(branches.len(), side))));
                } else {
                    let samples = &samples[bounds[side]..bounds[side + 1]];
                    (branch.children[side], branch.weights[side]) = leaves.add(samples);
                }
            }
            branches.push(branch);
            gains[feature] += gain;
        }
        drop(self);
        weigh_branches(&mut branches);
        for (Branch { test, weights, .. }, is_open) in branches.iter_mut().zip(missing_is_open) {
            if let (Test::AtMost { missing_right, .. }, true) = (test, is_open) {
                *missing_right = weights[1] >= weights[0];
            }
        }
        normalise(&mut gains);
        let tree = Tree::new(branches.into_iter(), leaves.values, grower.goal.n_outputs());
        let importances = gains.into_iter().enumerate().filter(|&(_, share)| share > 0.0).collect();
        Grown { tree: tree.expect("a draft is a tree"), importances }
    }

    fn read_thresholds(&mut self, x: Features<'_>) {
        for split in &mut self.0 {
            let DraftTest::Between { rows, missing_right } = split.test else { continue };
            let threshold = match (
                x.get(rows[0] as usize, split.feature as usize),
                x.get(rows[1] as usize, split.feature as usize),
            ) {
                (low, _) if low.is_nan() => f64::NEG_INFINITY,
                (_, high) if high.is_nan() => f64::INFINITY,
                (low, high) => threshold_between(low, high),
            };
            split.test = DraftTest::AtMost { threshold, missing_right };
        }
    }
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
