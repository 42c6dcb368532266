//! Exact Shapley values of tree predictions (TreeSHAP, by Lundberg, Erion and Lee).
//!
//! A column that is left out sends a row down both sides of its splits, by their training weights. A
//! leaf's share for a column is then the integral, over `t` from 0 to 1, of a product with one linear
//! factor for each other column on its path. Gauss-Legendre points give that exactly, and the products
//! are shared along the tree, so a row costs leaves times depth instead of times depth squared.

use ml_core::{Features, Predictor, Result};
use rayon::prelude::*;

use super::{Child, Tree, TreeSum};

/// What each column adds to each output of each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanations {
    base: Vec<f64>,
    n_features: usize,
    values: Vec<f64>,
}

impl Explanations {
    /// Explains `offsets` plus `factor` times the sum of the trees.
    pub(crate) fn new(
        model: &impl Predictor,
        sum: &TreeSum,
        x: Features<'_>,
        factor: f64,
        offsets: &[f64],
    ) -> Result<Self> {
        let (n_features, mut base) = (sum.n_features, offsets.to_vec());
        for (index, tree) in sum.trees.iter().enumerate() {
            tree.add_mean(factor, &mut base[sum.first_output(index)..]);
        }
        let longest = sum.trees.iter().map(Tree::depth).max().unwrap_or(0).min(n_features);
        let points = gauss_legendre(longest.div_ceil(2).max(1));
        let width = n_features * sum.n_outputs;
        let mut values = vec![0.0; x.n_rows() * width];
        model.map_blocks(x, width, &mut values, |x, out| {
            let rows = out.par_chunks_mut(width).enumerate();
            rows.for_each_init(
                || Walk::new(&points, n_features),
                |walk, (row, out)| {
                    for (index, tree) in sum.trees.iter().enumerate() {
                        walk.add_shares(
                            tree,
                            |col| x.get(row, col),
                            &mut out[sum.first_output(index) * n_features..],
                        );
                    }
                    out.iter_mut().for_each(|share| *share *= factor);
                },
            );
        })?;
        Ok(Self { base, n_features, values })
    }

    /// The number of rows explained.
    pub fn n_rows(&self) -> usize {
        self.values.len() / (self.n_features * self.base.len())
    }

    /// Each output's mean over the training rows, from which the contributions start.
    pub fn base_values(&self) -> &[f64] {
        &self.base
    }

    /// What each column adds to one output of one row. With the base value, they sum to that output.
    ///
    /// # Panics
    /// If there is no such row or output.
    pub fn contributions(&self, row: usize, output: usize) -> &[f64] {
        assert!(output < self.base.len(), "there are only {} outputs", self.base.len());
        &self.values[(row * self.base.len() + output) * self.n_features..][..self.n_features]
    }
}

impl Tree {
    fn share(&self, split: usize, side: usize) -> f64 {
        let weights = self.weights[split];
        weights[side] / (weights[0] + weights[1])
    }

    /// Adds `factor` times the weighted mean of the leaves to `out`.
    fn add_mean(&self, factor: f64, out: &mut [f64]) {
        let mut pending = vec![(self.root(), factor)];
        while let Some((node, reach)) = pending.pop() {
            match node.as_split() {
                Some(at) => pending
                    .extend([0, 1].map(|side| {
                        (self.splits[at].children[side], reach * self.share(at, side))
                    })),
                None => out
                    .iter_mut()
                    .zip(self.leaf_values(node))
                    .for_each(|(sum, value)| *sum += reach * value),
            }
        }
    }
}

/// What the path so far says of one column.
#[derive(Clone, Copy)]
struct Factor {
    /// The share of the weight that follows the path through this column's splits.
    share: f64,
    /// Whether the row follows it.
    is_followed: bool,
}

impl Factor {
    const UNTESTED: Self = Self { share: 1.0, is_followed: true };

    fn at(self, t: f64) -> f64 {
        self.share + (f64::from(self.is_followed) - self.share) * t
    }

    /// The slope over the value, which for a path that is not followed does not depend on the share.
    fn log_slope(self, t: f64) -> f64 {
        if self.is_followed { (1.0 - self.share) / self.at(t) } else { -1.0 / (1.0 - t) }
    }
}

/// A split on the current path.
struct Frame {
    split: usize,
    /// How many of its children have been entered.
    entered: usize,
    /// Its column's factor above it.
    above: Factor,
}

struct Walk<'a> {
    /// Pairs of a place and its weight.
    points: &'a [(f64, f64)],
    factors: Vec<Factor>,
    frames: Vec<Frame>,
    /// For each depth: the product of the factors at each point, then for each output the sum of value
    /// times product over the leaves below.
    levels: Vec<f64>,
}

impl<'a> Walk<'a> {
    fn new(points: &'a [(f64, f64)], n_features: usize) -> Self {
        Self {
            points,
            factors: vec![Factor::UNTESTED; n_features],
            frames: Vec::new(),
            levels: Vec::new(),
        }
    }

    /// Adds each column's share in each of the tree's outputs to `out`, output after output.
    fn add_shares(&mut self, tree: &Tree, cell: impl Fn(usize) -> f64, out: &mut [f64]) {
        let level = self.points.len() * (1 + tree.width);
        self.levels.clear();
        self.levels.resize(level, 1.0);
        self.enter(tree, tree.root());
        while let Some(frame) = self.frames.last_mut() {
            let Frame { split, entered: side, above } = *frame;
            let col = tree.splits[split].feature();
            frame.entered += 1;
            if side > 0 {
                self.leave(col, above, level, out);
            }
            if side == 2 {
                self.factors[col] = above;
                self.frames.pop();
                continue;
            }
            let share = tree.share(split, side);
            let is_followed = above.is_followed && tree.goes_right(split, cell(col)) == (side == 1);
            let below = Factor { share: above.share * share, is_followed };
            self.factors[col] = below;
            let parent = self.levels.len() - level;
            self.levels.resize(parent + 2 * level, 0.0);
            let (parent, child) = self.levels[parent..].split_at_mut(level);
            for ((child, parent), &(t, _)) in child.iter_mut().zip(parent).zip(self.points) {
                *child =
                    *parent * if above.is_followed { below.at(t) / above.at(t) } else { share };
            }
            self.enter(tree, tree.splits[split].children[side]);
        }
    }

    /// Takes up a node whose level has just been added.
    fn enter(&mut self, tree: &Tree, node: Child) {
        if let Some(split) = node.as_split() {
            let above = self.factors[tree.splits[split].feature()];
            return self.frames.push(Frame { split, entered: 0, above });
        }
        let n_points = self.points.len();
        let start = self.levels.len() - n_points * (1 + tree.width);
        let (products, sums) = self.levels[start..].split_at_mut(n_points);
        for (sums, value) in sums.chunks_exact_mut(n_points).zip(tree.leaf_values(node)) {
            sums.iter_mut().zip(&*products).for_each(|(sum, product)| *sum = value * product);
        }
    }

    /// Credits the finished child's leaves to the column of the split above it, in place of what an
    /// earlier split on that column will credit, and adds them to that split's.
    fn leave(&mut self, col: usize, above: Factor, level: usize, out: &mut [f64]) {
        let (n_points, below, start) =
            (self.points.len(), self.factors[col], self.levels.len() - 2 * level);
        let (parent, child) = self.levels[start..].split_at_mut(level);
        let (slopes, sums) = child.split_at_mut(n_points);
        parent[n_points..].iter_mut().zip(&*sums).for_each(|(parent, sum)| *parent += sum);
        if above.is_followed {
            for (slope, &(t, weight)) in slopes.iter_mut().zip(self.points) {
                *slope = weight * (below.log_slope(t) - above.log_slope(t));
            }
            for (sums, out) in sums.chunks_exact(n_points).zip(out.chunks_mut(self.factors.len())) {
                out[col] += sums.iter().zip(&*slopes).map(|(sum, slope)| sum * slope).sum::<f64>();
            }
        }
        self.levels.truncate(start + level);
    }
}

/// `n` places in 0..1, with weights that integrate polynomials of degree below `2n` exactly.
fn gauss_legendre(n: usize) -> Vec<(f64, f64)> {
    let point = |index: usize| {
        let mut root = (std::f64::consts::PI * (index as f64 + 0.75) / (n as f64 + 0.5)).cos();
        let mut slope = 0.0;
        for _ in 0..6 {
            let next = |(value, previous): (f64, f64), k: f64| {
                (((2.0 * k - 1.0) * root * value - (k - 1.0) * previous) / k, value)
            };
            let (value, previous) = (1..=n).map(|k| k as f64).fold((1.0, 0.0), next);
            slope = n as f64 * (root * value - previous) / (root * root - 1.0);
            root -= value / slope;
        }
        ((1.0 - root) / 2.0, 1.0 / ((1.0 - root * root) * slope * slope))
    };
    (0..n).map(point).collect()
}
