//! The settings that single trees and forests share.

use ml_core::settings::{self, IntoSetting};
use ml_core::{Result, ensure};
use serde::{Deserialize, Serialize};

/// How a classifier measures the impurity of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// The chance that two rows drawn from the node differ in class.
    #[default]
    Gini,
    /// Shannon entropy, in bits.
    #[serde(alias = "log_loss")]
    Entropy,
}

/// How many columns are tried at each split. A setter also takes a plain count or share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[serde(expecting = "expected all, sqrt, log2, a number of columns or a share such as 0.5")]
pub enum MaxFeatures {
    /// Every column.
    #[serde(alias = "none")]
    All,
    /// The square root of the number of columns.
    Sqrt,
    /// The binary logarithm of the number of columns.
    Log2,
    /// This many columns.
    #[serde(untagged)]
    Count(usize),
    /// This share of the columns.
    #[serde(untagged)]
    Share(f64),
}

impl IntoSetting<MaxFeatures> for usize {
    fn into_setting(self) -> MaxFeatures {
        MaxFeatures::Count(self)
    }
}

impl IntoSetting<MaxFeatures> for f64 {
    fn into_setting(self) -> MaxFeatures {
        MaxFeatures::Share(self)
    }
}

impl MaxFeatures {
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Count(count) => settings::at_least("max_features", count, 1),
            Self::Share(share) => settings::share("max_features", share),
            _ => Ok(()),
        }
    }

    pub(crate) fn of(self, n_cols: usize) -> Result<usize> {
        let count = match self {
            Self::All => n_cols,
            Self::Sqrt => n_cols.isqrt(),
            Self::Log2 => n_cols.ilog2() as usize,
            Self::Count(count) => count,
            Self::Share(share) => (share * n_cols as f64) as usize,
        };
        ensure!(
            count <= n_cols,
            Setting,
            "max_features is {count}, but there are {n_cols} columns"
        );
        Ok(count.max(1))
    }
}

/// The most trees in one model.
pub(crate) const MAX_TREES: usize = 1_000_000;

/// Declares the settings of a CART estimator: its own fields, those of its task, and the limits.
macro_rules! cart_settings {
    ($(#[$doc:meta])* classifier $name:ident, max_features $max_features:ident, $($own:tt)*) => {
        $crate::settings::cart_settings! {
            $(#[$doc])* any $name, max_features $max_features,
            $($own)*
            /// How impurity is measured: `gini` or `entropy`.
            criterion: $crate::Criterion = $crate::Criterion::Gini,
            /// How much each class counts: `none`, `balanced` or a factor for each label.
            class_weight: ml_core::ClassWeight = ml_core::ClassWeight::None,
        }

        impl $name {
            ml_core::fit_methods!(classifier);

            fn goal<'a>(&self, y: &'a ml_core::Classes) -> $crate::cart::Goal<'a> {
                $crate::cart::Goal::Classes(y, self.criterion)
            }

            fn row_weights<'a>(
                &self,
                y: &ml_core::Classes,
                weights: Option<&'a [f64]>,
            ) -> ml_core::Result<Option<std::borrow::Cow<'a, [f64]>>> {
                self.class_weight.apply(y, weights)
            }
        }
    };
    ($(#[$doc:meta])* regressor $name:ident, max_features $max_features:ident, $($own:tt)*) => {
        $crate::settings::cart_settings! { $(#[$doc])* any $name, max_features $max_features, $($own)* }

        impl $name {
            ml_core::fit_methods!(regressor);

            fn goal<'a>(&self, y: &'a [f64]) -> $crate::cart::Goal<'a> {
                $crate::cart::Goal::Values(y)
            }

            fn row_weights<'a>(
                &self,
                _: &[f64],
                weights: Option<&'a [f64]>,
            ) -> ml_core::Result<Option<std::borrow::Cow<'a, [f64]>>> {
                Ok(weights.map(Into::into))
            }
        }
    };
    ($(#[$doc:meta])* any $name:ident, max_features $max_features:ident, $($own:tt)*) => {
        ml_core::settings! {
            $(#[$doc])*
            pub struct $name {
                $($own)*
                /// The columns tried at each split: `all`, `sqrt`, `log2`, a number or a share.
                max_features: $crate::MaxFeatures = $crate::MaxFeatures::$max_features,
                /// The most splits from the root to a leaf.
                max_depth: Option<usize> = None,
                /// The most leaves; the splits that gain most are made first.
                max_leaf_nodes: Option<usize> = None,
                /// The fewest rows that a node needs to be split.
                min_samples_split: usize = 2,
                /// The fewest rows in a leaf.
                min_samples_leaf: usize = 1,
                /// The least that a split must lower the tree's mean impurity.
                min_impurity_decrease: f64 = 0.0,
                /// Cost-complexity pruning: the mean impurity that each further leaf must remove.
                ccp_alpha: f64 = 0.0,
                /// The seed of every random choice.
                seed: u64 = 0,
            }
        }

        impl $name {
            fn check_limits(&self) -> ml_core::Result<()> {
                use ml_core::settings::{at_least, not_negative};
                at_least("max_depth", self.max_depth.unwrap_or(1), 1)?;
                at_least("max_leaf_nodes", self.max_leaf_nodes.unwrap_or(2), 2)?;
                at_least("min_samples_split", self.min_samples_split, 2)?;
                at_least("min_samples_leaf", self.min_samples_leaf, 1)?;
                not_negative("min_impurity_decrease", self.min_impurity_decrease)?;
                not_negative("ccp_alpha", self.ccp_alpha)?;
                self.max_features.check()
            }

            fn limits(&self, n_cols: usize) -> ml_core::Result<$crate::cart::Limits> {
                Ok($crate::cart::Limits {
                    max_depth: self.max_depth.unwrap_or(usize::MAX),
                    max_leaf_nodes: self.max_leaf_nodes,
                    min_samples_split: self.min_samples_split,
                    min_samples_leaf: self.min_samples_leaf,
                    min_impurity_decrease: self.min_impurity_decrease,
                    ccp_alpha: self.ccp_alpha,
                    max_features: self.max_features.of(n_cols)?,
                    discounts_luck: false,
                })
            }
        }
    };
}

pub(crate) use cart_settings;
