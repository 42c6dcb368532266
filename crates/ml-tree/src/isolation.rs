//! Isolation forest (Liu, Ting and Zhou): random splits isolate a strange row sooner than a usual one.

use ml_core::rand::seq::index;
use ml_core::settings::{at_least, between};
use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Model, OutlierModel, Predictor, Result,
    Saved, ensure, file, math, seed,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::columns::categorical_marks;
use crate::dice::Dice;
use crate::partition::partition;
use crate::settings::MAX_TREES;
use crate::tree::{Branch, Child, Test, Tree, TreeSum};

const ACCEPTS: Accepts = Accepts { weights: false, ..Accepts::ALL };
/// The default threshold is Tukey's upper fence of the scores of at most this many training rows.
const FENCE_ROWS: usize = 2048;
/// Many outliers widen that fence, but they cannot raise it past this.
const ALWAYS_STRANGE: f64 = 0.65;

ml_core::settings! {
    /// An isolation forest, which scores rows from 0 to 1: near 1 is strange, below 0.5 is usual.
    pub struct IsolationForest {
        /// The number of trees.
        n_estimators: usize = 100,
        /// The rows that each tree draws, if there are that many.
        max_samples: usize = 256,
        /// The share of the training rows to call outliers. If unset, those far above the usual scores.
        contamination: Option<f64> = None,
        /// The seed of every random choice.
        seed: u64 = 0,
    }
}

impl IsolationForest {
    ml_core::fit_methods!(unsupervised);
}

/// A fitted [`IsolationForest`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IsolationForestModel {
    /// A leaf holds its path length, over the usual one for the tree's rows.
    sum: TreeSum,
    threshold: f64,
}

impl Estimator for IsolationForest {
    type Target = ();
    type Model = IsolationForestModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        between("n_estimators", self.n_estimators, 1, MAX_TREES)?;
        between("contamination", self.contamination.unwrap_or(0.0), 0.0, 0.5)?;
        at_least("max_samples", self.max_samples, 2)
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<IsolationForestModel> {
        ensure!(x.n_rows() >= 2, Data, "an isolation forest needs at least 2 rows, got 1");
        let (is_categorical, stage) =
            (categorical_marks(x), context.stage("trees", self.n_estimators));
        let grow = |tree: usize| {
            let seed = seed::derive(self.seed, tree as u64);
            let sample = draw_rows(x, self.max_samples, seed);
            let tree = Isolator::new(sample.view(), &is_categorical, Dice::new(seed)).grow();
            stage.advance(1).map(|()| tree)
        };
        let trees = (0..self.n_estimators).into_par_iter().map(grow).collect::<Result<_>>()?;
        let sum = TreeSum::new(x.n_cols(), 1, trees);
        let mut model = IsolationForestModel { sum, threshold: 0.5 };
        model.threshold = match self.contamination {
            Some(share) => model.quantiles(x, [1.0 - share])?[0],
            // The paper's 0.5 alone would flag half of a table whose rows are evenly spread.
            None => {
                let sample = draw_rows(x, FENCE_ROWS, self.seed);
                let [low, high] = model.quantiles(sample.view(), [0.25, 0.75])?;
                (high + 1.5 * (high - low)).clamp(0.5, ALWAYS_STRANGE)
            }
        };
        Ok(model)
    }
}

/// At most `n_rows` rows, drawn without replacement.
fn draw_rows(x: Features<'_>, n_rows: usize, seed: u64) -> FeatureMatrix {
    let rows = index::sample(&mut seed::stream(seed, 1), x.n_rows(), n_rows.min(x.n_rows()));
    x.select_rows(&rows.into_vec())
}

impl IsolationForestModel {
    fn quantiles<const N: usize>(&self, x: Features<'_>, shares: [f64; N]) -> Result<[f64; N]> {
        let mut scores: Vec<_> = self.outputs(x)?.into_iter().map(|score| (score, 1.0)).collect();
        scores.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Ok(shares.map(|share| math::weighted_quantile(&scores, share).expect("there are rows")))
    }
}

/// Grows one tree on its sample.
struct Isolator<'a> {
    x: Features<'a>,
    is_categorical: &'a [bool],
    /// The columns that are not all zero.
    columns: Vec<usize>,
    /// The last column read, for the rows of one node.
    values: Vec<f64>,
    dice: Dice,
}

impl<'a> Isolator<'a> {
    fn new(x: Features<'a>, is_categorical: &'a [bool], dice: Dice) -> Self {
        let mut is_used = vec![false; x.n_cols()];
        (0..x.n_rows())
            .for_each(|row| x.for_each_in_row(row, |col, value| is_used[col] |= value != 0.0));
        let columns = (0..x.n_cols()).filter(|&col| is_used[col]).collect();
        Self { x, is_categorical, columns, values: Vec::new(), dice }
    }

    fn grow(mut self) -> Tree {
        let n_rows = self.x.n_rows();
        let (max_depth, usual) = (n_rows.next_power_of_two().ilog2(), usual_path_length(n_rows));
        let (mut rows, mut spare): (Vec<usize>, _) = ((0..n_rows).collect(), vec![0; n_rows]);
        let (mut branches, mut lengths): (Vec<Branch>, Vec<f64>) = Default::default();
        let mut pending = vec![(rows.as_mut_slice(), 0, None::<(usize, usize)>)];
        while let Some((rows, depth, parent)) = pending.pop() {
            let drawn = if depth < max_depth && rows.len() > 1 { self.draw(rows) } else { None };
            let node = if let Some((feature, test)) = drawn {
                let n_left =
                    partition(rows, &mut spare, |place, _| test.goes_left(self.values[place]));
                let (weights, index) =
                    ([n_left as f64, (rows.len() - n_left) as f64], branches.len());
                branches.push(Branch { feature, test, children: [Child::leaf(0); 2], weights });
                let (left, right) = rows.split_at_mut(n_left);
                pending.extend([
                    (right, depth + 1, Some((index, 1))),
                    (left, depth + 1, Some((index, 0))),
                ]);
                Child::split(index)
            } else {
                lengths.push((f64::from(depth) + usual_path_length(rows.len())) / usual);
                Child::leaf(lengths.len() - 1)
            };
            if let Some((parent, side)) = parent {
                branches[parent].children[side] = node;
            }
        }
        Tree::new(branches.into_iter(), lengths, 1).expect("the branches form a tree")
    }

    /// A random test of a random column that varies among `rows`.
    fn draw(&mut self, rows: &[usize]) -> Option<(usize, Test)> {
        for place in 0..self.columns.len() {
            let other = place + self.dice.below(self.columns.len() - place);
            self.columns.swap(place, other);
            let col = self.columns[place];
            self.values.clear();
            self.values.extend(rows.iter().map(|&row| self.x.get(row, col)));
            let low = self.values.iter().copied().fold(f64::INFINITY, f64::min);
            let high = self.values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let has_missing = self.values.iter().any(|value| value.is_nan());
            let test = match self.is_categorical[col] {
                _ if low > high || (low == high && !has_missing) => continue,
                true => self.draw_categories(),
                false if low == high => {
                    Test::AtMost { threshold: f64::INFINITY, missing_right: true }
                }
                false => {
                    let threshold = self.dice.between(low, high);
                    let n_left = self.values.iter().filter(|&&value| value <= threshold).count();
                    // A gap is not strange in itself, so it follows a random row.
                    let missing_right = self.dice.below(rows.len()) >= n_left;
                    Test::AtMost { threshold, missing_right }
                }
            };
            return Some((col, test));
        }
        None
    }

    /// Lists some of the categories present. One that was never seen goes with the rest.
    fn draw_categories(&mut self) -> Test {
        let mut present: Vec<u32> =
            self.values.iter().filter(|v| !v.is_nan()).map(|&v| v as u32).collect();
        present.sort_unstable();
        present.dedup();
        let count = 1 + self.dice.below(present.len().max(2) - 1);
        Test::OneOf(
            self.dice
                .fork(0)
                .subset(count, present.len())
                .into_iter()
                .map(|at| present[at])
                .collect(),
        )
    }
}

/// The mean length of a failed search in a binary tree of `n` rows.
fn usual_path_length(n: usize) -> f64 {
    const EULER: f64 = 0.577_215_664_901_532_9;
    let others = n as f64 - 1.0;
    if n <= 2 { others } else { 2.0 * (others.ln() + EULER) - 2.0 * others / n as f64 }
}

impl Model for IsolationForestModel {
    fn n_features(&self) -> usize {
        self.sum.n_features
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }
}

impl Predictor for IsolationForestModel {
    fn block_rows(&self, x: Features<'_>) -> usize {
        self.sum.block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.sum.write_means(x, out);
        out.iter_mut().for_each(|length| *length = (-*length).exp2());
    }
}

impl OutlierModel for IsolationForestModel {
    fn threshold(&self) -> f64 {
        self.threshold
    }
}

impl Saved for IsolationForestModel {
    const KIND: &'static str = "isolation-forest";

    fn validate(&self) -> Result<()> {
        ensure!(!self.sum.trees.is_empty(), ModelFile, "it has no trees");
        file::check_len("a leaf", self.sum.n_outputs, 1)?;
        self.sum.validate(1)
    }
}
