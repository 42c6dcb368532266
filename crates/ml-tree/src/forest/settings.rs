//! The four forests differ only in their defaults, their task and how they choose thresholds.

use std::marker::PhantomData;

use ml_core::{Accepts, Classes, Context, Estimator, Features, Result, ensure, settings};

use super::{ForestModel, Plan};
use crate::cart::{Limits, Thresholds};
use crate::settings::{MAX_TREES, cart_settings};
use crate::{Classification, Regression};

macro_rules! forest {
    (
        $(#[$doc:meta])* $kind:ident $name:ident($target:ty, $task:ty),
        max_features $max_features:ident, bootstrap $bootstrap:literal,
        thresholds $thresholds:expr, $($own:tt)*
    ) => {
        cart_settings! {
            $(#[$doc])* $kind $name, max_features $max_features,
            /// The number of trees.
            n_estimators: usize = 100,
            /// Whether each tree draws its rows with replacement, in proportion to their weights.
            bootstrap: bool = $bootstrap,
            /// The share of the rows that each tree draws.
            max_samples: f64 = 1.0,
            /// Whether to predict and score each row with the trees that did not draw it.
            oob_score: bool = false,
            $($own)*
        }

        impl Estimator for $name {
            type Target = $target;
            type Model = ForestModel<$task>;

            fn accepts(&self) -> Accepts {
                Accepts::ALL
            }

            fn check_settings(&self) -> Result<()> {
                settings::between("n_estimators", self.n_estimators, 1, MAX_TREES)?;
                settings::share("max_samples", self.max_samples)?;
                ensure!(
                    self.bootstrap || (!self.oob_score && self.max_samples == 1.0),
                    Setting,
                    "oob_score and max_samples need bootstrap=true"
                );
                self.check_limits()
            }

            fn reseed(&mut self, seed: u64) {
                self.seed = seed;
            }

            fn learn(&self, x: Features<'_>, y: &$target, context: &Context) -> Result<Self::Model> {
                let thresholds: fn(&Self) -> Thresholds = $thresholds;
                let plan = Plan {
                    n_estimators: self.n_estimators,
                    bootstrap: self.bootstrap.then_some(self.max_samples),
                    oob_score: self.oob_score,
                    limits: Limits { discounts_luck: true, ..self.limits(x.n_cols())? },
                    thresholds: thresholds(self),
                    seed: self.seed,
                };
                let weights = self.row_weights(y, x.weights())?;
                let weighted = x.with_optional_weights(weights.as_deref());
                let (average, out_of_bag) = plan.fit(weighted, self.goal(y), x.weights(), context)?;
                Ok(ForestModel { average, out_of_bag, task: PhantomData })
            }
        }
    };
    ($(#[$doc:meta])* random $kind:ident $name:ident($($types:tt)*), max_features $max:ident) => {
        forest! {
            $(#[$doc])* $kind $name($($types)*), max_features $max, bootstrap true,
            thresholds |this| if this.exact { Thresholds::Exact } else { Thresholds::Grid },
            /// Whether columns compete on every threshold, and not on a grid fitted to each node.
            exact: bool = false,
        }
    };
    ($(#[$doc:meta])* extra $kind:ident $name:ident($($types:tt)*), max_features $max:ident) => {
        forest! {
            $(#[$doc])* $kind $name($($types)*), max_features $max, bootstrap false,
            thresholds |_| Thresholds::Random,
        }
    };
}

forest! {
    /// A random forest that predicts a class.
    random classifier ForestClassifier(Classes, Classification), max_features Sqrt
}

forest! {
    /// A random forest that predicts a number.
    random regressor ForestRegressor([f64], Regression), max_features All
}

forest! {
    /// Extremely randomised trees that predict a class: each column offers one random threshold.
    extra classifier ExtraTreesClassifier(Classes, Classification), max_features Sqrt
}

forest! {
    /// Extremely randomised trees that predict a number: each column offers one random threshold.
    extra regressor ExtraTreesRegressor([f64], Regression), max_features All
}
