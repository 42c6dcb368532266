//! CART (Breiman, Friedman, Olshen and Stone): the grower behind single trees and forests.
//!
//! [`grow`] takes the nodes in turn and asks a [`splitter`] for each one's split: [`best`], which reads
//! [`strips`] of small integer [`codes`] and has [`search`] score eight cuts at a time, or [`random`] for
//! extra trees. Each [`node`] keeps its rows grouped by class. [`draft`] prunes and packs the result.

mod best;
mod categories;
mod choose;
mod codes;
mod draft;
mod grow;
mod node;
mod random;
mod screen;
mod search;
mod splitter;
mod strips;

use ml_core::{Classes, Context, Features, Result, math};

use self::best::BestSplitter;
use self::codes::{Coder, Codes};
use self::node::Sample;
use self::random::RandomSplitter;
use crate::Criterion;
use crate::tree::Tree;

/// What a tree learns to predict.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    Classes(&'a Classes, Criterion),
    Values(&'a [f64]),
}

impl Goal<'_> {
    pub(crate) fn n_outputs(self) -> usize {
        match self {
            Self::Classes(classes, _) => classes.n_classes(),
            Self::Values(_) => 1,
        }
    }
}

/// How a column's threshold is chosen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Thresholds {
    /// The best of all.
    Exact,
    /// The same, for a single tree, which would not repay ranking every column.
    ExactOnce,
    /// Columns compete on a grid that is fitted to each node; the winner's cut is then refined.
    Grid,
    /// One at random, as in extra trees.
    Random,
}

/// When to stop splitting, and how columns compete.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub(crate) max_depth: usize,
    pub(crate) max_leaf_nodes: Option<usize>,
    pub(crate) min_samples_split: usize,
    pub(crate) min_samples_leaf: usize,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) ccp_alpha: f64,
    pub(crate) max_features: usize,
    /// Whether a categorical column competes on its gain less what chance would give it.
    pub(crate) discounts_luck: bool,
}

/// Training rows made ready for any number of trees.
pub(crate) struct Grower<'a> {
    x: Features<'a>,
    goal: Goal<'a>,
    limits: Limits,
    thresholds: Thresholds,
    is_categorical: Vec<bool>,
    codes: Codes<'a>,
    /// The rows that count, grouped by class.
    order: Vec<u32>,
    /// Values are measured in this unit, so that their squares neither overflow nor vanish.
    value_unit: f64,
}

/// A tree, with the impurity that each column removed.
pub(crate) struct Grown {
    pub(crate) tree: Tree,
    /// Pairs of a column and its share.
    pub(crate) importances: Vec<(usize, f64)>,
}

impl<'a> Grower<'a> {
    pub(crate) fn new(
        x: Features<'a>,
        goal: Goal<'a>,
        limits: Limits,
        thresholds: Thresholds,
        context: &Context,
    ) -> Result<Self> {
        let is_categorical = crate::columns::categorical_marks(x);
        let keeps_values = thresholds == Thresholds::Random;
        // Up to here a rank takes two bytes, and sorts in fewer passes than a float.
        let borrows_floats = thresholds == Thresholds::ExactOnce && x.n_rows() > u16::MAX.into();
        let coder =
            Coder { x, is_categorical: &is_categorical, borrows_floats, keeps_values, context };
        let codes = match thresholds {
            Thresholds::Random if !x.is_sparse() => Codes::default(),
            Thresholds::Grid => coder.codes()?.tiled(),
            _ => coder.codes()?,
        };
        let mut order: Vec<u32> = x.counted_rows().into_iter().map(|row| row as u32).collect();
        let mut largest = 1.0;
        match goal {
            Goal::Classes(classes, _) => order.sort_by_key(|&row| classes.codes()[row as usize]),
            Goal::Values(y) => {
                largest = order.iter().fold(0.0, |top, &row| y[row as usize].abs().max(top));
            }
        }
        let value_unit = math::power_of_two_below(largest);
        Ok(Self { x, goal, limits, thresholds, is_categorical, codes, order, value_unit })
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.goal.n_outputs()
    }

    /// Grows one tree on the rows whose `weight` is above zero. Threads change nothing in it.
    pub(crate) fn grow(
        &self,
        weight: impl Fn(usize) -> f64,
        seed: u64,
        in_parallel: bool,
        context: &Context,
    ) -> Result<Grown> {
        let mut samples = vec![Sample::default(); self.order.len()];
        let mut len = 0;
        for &row in &self.order {
            let class = match self.goal {
                Goal::Classes(classes, _) => classes.codes()[row as usize],
                Goal::Values(_) => 0,
            };
            let weight = weight(row as usize);
            samples[len] = Sample { row, class, weight };
            len += usize::from(weight > 0.0);
        }
        let grow = match self.thresholds {
            Thresholds::Random => grow::grow::<RandomSplitter<'_>>,
            _ => grow::grow::<BestSplitter<'_>>,
        };
        grow(self, &mut samples[..len], seed, in_parallel, context)
    }

    /// Converts a setting in units of impurity to the units of a split's gain.
    fn as_gain(&self, impurity: f64, total_weight: f64) -> f64 {
        match self.goal {
            Goal::Classes(_, Criterion::Gini) => impurity * total_weight,
            Goal::Classes(_, Criterion::Entropy) => {
                impurity * total_weight * std::f64::consts::LN_2
            }
            Goal::Values(_) => impurity / self.value_unit / self.value_unit * total_weight,
        }
    }
}
