//! One decision tree, with exact splits.

use std::marker::PhantomData;

use ml_core::{Accepts, Classes, Context, Estimator, Features, Refit, Result, Saved, file};
use serde::{Deserialize, Serialize};

use crate::average::{Average, averaging_model};
use crate::cart::{Grower, Thresholds};
use crate::settings::cart_settings;
use crate::{Classification, Names, Regression, Rules, Task};

cart_settings! {
    /// A decision tree that predicts a class. It grows until its leaves are pure, unless limited.
    classifier TreeClassifier, max_features All,
}

cart_settings! {
    /// A decision tree that predicts a number, by least squares.
    regressor TreeRegressor, max_features All,
}

macro_rules! tree_estimator {
    ($name:ident, $target:ty, $task:ty) => {
        impl Estimator for $name {
            type Target = $target;
            type Model = TreeModel<$task>;

            fn accepts(&self) -> Accepts {
                Accepts::ALL
            }

            fn check_settings(&self) -> Result<()> {
                self.check_limits()
            }

            fn reseed(&mut self, seed: u64) {
                self.seed = seed;
            }

            fn learn(
                &self,
                x: Features<'_>,
                y: &$target,
                context: &Context,
            ) -> Result<Self::Model> {
                let weights = self.row_weights(y, x.weights())?;
                let x = x.with_optional_weights(weights.as_deref());
                let limits = self.limits(x.n_cols())?;
                let grower = Grower::new(x, self.goal(y), limits, Thresholds::ExactOnce, context)?;
                TreeModel::grow(&grower, x, self.seed, context)
            }

            fn refitter<'a>(
                &'a self,
                x: Features<'a>,
                y: &'a $target,
            ) -> Result<Refit<'a, Self::Model>> {
                self.check(x, y)?;
                let (x, limits) = (x.with_optional_weights(None), self.limits(x.n_cols())?);
                let grower =
                    Grower::new(x, self.goal(y), limits, Thresholds::Exact, &Context::new())?;
                Ok(Box::new(move |weights, seed, context| {
                    ml_core::check_weights(weights, x.n_rows())?;
                    let weights = self.row_weights(y, Some(weights))?;
                    TreeModel::grow(
                        &grower,
                        x.with_optional_weights(weights.as_deref()),
                        seed,
                        context,
                    )
                }))
            }
        }
    };
}

tree_estimator!(TreeClassifier, Classes, Classification);
tree_estimator!(TreeRegressor, [f64], Regression);

/// A fitted [`TreeClassifier`].
pub type TreeClassifierModel = TreeModel<Classification>;
/// A fitted [`TreeRegressor`].
pub type TreeRegressorModel = TreeModel<Regression>;

/// A fitted decision tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct TreeModel<T> {
    average: Average,
    #[serde(skip)]
    task: PhantomData<T>,
}

averaging_model!(TreeModel);

impl<T: Task> TreeModel<T> {
    fn grow(grower: &Grower<'_>, x: Features<'_>, seed: u64, context: &Context) -> Result<Self> {
        let grown = grower.grow(|row| x.weight(row), seed, true, context)?;
        let average = Average::new(vec![grown], x.n_cols(), grower.n_outputs());
        Ok(Self { average, task: PhantomData })
    }

    /// The most splits from the root to a leaf.
    pub fn depth(&self) -> usize {
        self.average.sum.trees[0].depth()
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.average.sum.trees[0].n_leaves()
    }

    /// The tree as rules, to print.
    pub fn rules(&self, names: &Names) -> Rules<'_> {
        Rules::new(&self.average.sum.trees[0], names, T::CLASSIFIES)
    }
}

impl<T: Task> std::fmt::Display for TreeModel<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.rules(&Names::default()).fmt(f)
    }
}

impl<T: Task> Saved for TreeModel<T> {
    const KIND: &'static str = if T::CLASSIFIES { "tree-classifier" } else { "tree-regressor" };

    fn validate(&self) -> Result<()> {
        file::check_len("trees", self.average.sum.trees.len(), 1)?;
        self.average.validate::<T>()
    }
}
