//! Random forests (Breiman) and extra trees (Geurts, Ernst and Wehenkel).
//!
//! The columns are ranked once for all the trees, and a bootstrap sample is a set of whole-number
//! weights, so no tree copies the data.

mod out_of_bag;
mod settings;

use std::marker::PhantomData;

use ml_core::sample::{Bag, Bootstrap, OutOfBag};
use ml_core::{Context, Features, Result, Saved, seed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::settings::{
    ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestRegressor,
};
use crate::average::{Average, averaging_model};
use crate::cart::{Goal, Grower, Limits, Thresholds};
use crate::{Classification, Names, Regression, Rules, Task};

/// A fitted [`ForestClassifier`] or [`ExtraTreesClassifier`].
pub type ForestClassifierModel = ForestModel<Classification>;
/// A fitted [`ForestRegressor`] or [`ExtraTreesRegressor`].
pub type ForestRegressorModel = ForestModel<Regression>;

/// A fitted forest, which predicts the mean of its trees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct ForestModel<T> {
    average: Average,
    out_of_bag: Option<OutOfBag>,
    #[serde(skip)]
    task: PhantomData<T>,
}

averaging_model!(ForestModel);

/// The settings of any of the four forests.
struct Plan {
    n_estimators: usize,
    /// The share of the rows to draw for each tree, if they are drawn.
    bootstrap: Option<f64>,
    oob_score: bool,
    limits: Limits,
    thresholds: Thresholds,
    seed: u64,
}

impl Plan {
    /// `x` carries the weights to grow by; out-of-bag rows are scored under `row_weights`.
    fn fit(
        &self,
        x: Features<'_>,
        goal: Goal<'_>,
        row_weights: Option<&[f64]>,
        context: &Context,
    ) -> Result<(Average, Option<OutOfBag>)> {
        let grower = Grower::new(x, goal, self.limits, self.thresholds, context)?;
        let bootstrap = self.bootstrap.map(|share| Bootstrap::new(x, share));
        let in_parallel = self.n_estimators < rayon::current_num_threads();
        let stage = context.stage("trees", self.n_estimators);
        let grow = |tree: usize| {
            let seed = seed::derive(self.seed, tree as u64);
            let counts = bootstrap.as_ref().map(|bootstrap| bootstrap.draw(seed));
            let grown = match &counts {
                Some(counts) => grower.grow(|row| counts[row].into(), seed, in_parallel, context),
                None => grower.grow(|row| x.weight(row), seed, in_parallel, context),
            }?;
            stage.advance(1)?;
            Ok((grown, counts.filter(|_| self.oob_score).map(|counts| Bag::new(&counts))))
        };
        let trees = (0..self.n_estimators).into_par_iter().with_max_len(1).map(grow);
        let (grown, bags): (Vec<_>, Vec<_>) = trees.collect::<Result<_>>()?;
        drop(grower);
        let average = Average::new(grown, x.n_cols(), goal.n_outputs());
        let x = x.with_optional_weights(row_weights);
        let bags: Option<Vec<Bag>> = bags.into_iter().collect();
        let out_of_bag =
            bags.map(|bags| out_of_bag::predict(&average.sum, &bags, x, goal)).transpose()?;
        Ok((average, out_of_bag))
    }
}

impl<T: Task> ForestModel<T> {
    /// The number of trees.
    pub fn n_trees(&self) -> usize {
        self.average.sum.trees.len()
    }

    /// One tree as rules, to print; `None` past the last tree.
    pub fn rules(&self, tree: usize, names: &Names) -> Option<Rules<'_>> {
        Some(Rules::new(self.average.sum.trees.get(tree)?, names, T::CLASSIFIES))
    }

    /// The accuracy or R² of the out-of-bag predictions. `None` unless `oob_score` was set, and where
    /// the score is undefined.
    pub fn oob_score(&self) -> Option<f64> {
        self.out_of_bag.as_ref()?.score()
    }

    /// For each training row, the mean output (its value, or the probability of each class) of the
    /// trees that did not draw it, if there are any. Empty unless `oob_score` was set.
    pub fn oob_predictions(&self) -> Vec<Option<&[f64]>> {
        let width = self.average.sum.n_outputs;
        self.out_of_bag.iter().flat_map(|rows| rows.predictions(width)).collect()
    }
}

impl<T: Task> Saved for ForestModel<T> {
    const KIND: &'static str = if T::CLASSIFIES { "forest-classifier" } else { "forest-regressor" };

    fn validate(&self) -> Result<()> {
        self.average.validate::<T>()
    }
}
