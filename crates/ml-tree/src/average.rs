//! What a single tree and a forest have in common once fitted: the mean of some trees.

use ml_core::{Result, ensure, file};
use serde::{Deserialize, Serialize};

use crate::Task;
use crate::cart::Grown;
use crate::tree::TreeSum;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Average {
    pub(crate) sum: TreeSum,
    pub(crate) importances: Vec<f64>,
}

impl Average {
    pub(crate) fn new(grown: Vec<Grown>, n_features: usize, n_outputs: usize) -> Self {
        let mut importances = vec![0.0; n_features];
        for &(feature, share) in grown.iter().flat_map(|grown| &grown.importances) {
            importances[feature] += share;
        }
        normalise(&mut importances);
        let trees = grown.into_iter().map(|grown| grown.tree).collect();
        Self { sum: TreeSum::new(n_features, n_outputs, trees), importances }
    }

    pub(crate) fn validate<T: Task>(&self) -> Result<()> {
        if !T::CLASSIFIES {
            file::check_len("a leaf", self.sum.n_outputs, 1)?;
        }
        file::check_len("importances", self.importances.len(), self.sum.n_features)?;
        ensure!(!self.sum.trees.is_empty(), ModelFile, "it has no trees");
        self.sum.validate(self.sum.n_outputs)
    }
}

/// Makes `shares` sum to 1, unless they are all zero.
pub(crate) fn normalise(shares: &mut [f64]) {
    let total: f64 = shares.iter().sum();
    if total > 0.0 {
        shares.iter_mut().for_each(|share| *share /= total);
    }
}

/// Implements the model traits for a type, generic in its task, with an [`Average`] in `average`.
macro_rules! averaging_model {
    ($model:ident) => {
        impl<T: $crate::Task> $model<T> {
            /// Each column's share of the impurity that the splits removed from the training rows.
            /// It favours columns with many distinct values.
            pub fn feature_importances(&self) -> &[f64] {
                &self.average.importances
            }

            /// What each column adds to each row's value, or to its probability of each class.
            pub fn explain<'a>(
                &self,
                x: impl Into<ml_core::Features<'a>>,
            ) -> ml_core::Result<$crate::Explanations> {
                let sum = &self.average.sum;
                let factor = (sum.trees.len() as f64).recip();
                $crate::Explanations::new(self, sum, x.into(), factor, &vec![0.0; sum.n_outputs])
            }
        }

        impl<T: $crate::Task> ml_core::Model for $model<T> {
            fn n_features(&self) -> usize {
                self.average.sum.n_features
            }

            fn accepts(&self) -> ml_core::Accepts {
                ml_core::Accepts::ALL
            }
        }

        impl<T: $crate::Task> ml_core::Predictor for $model<T> {
            fn n_outputs(&self) -> usize {
                self.average.sum.n_outputs
            }

            fn block_rows(&self, x: ml_core::Features<'_>) -> usize {
                self.average.sum.block_rows(x)
            }

            fn write_outputs(&self, x: ml_core::Features<'_>, out: &mut [f64]) {
                self.average.sum.write_means(x, out);
            }
        }

        impl ml_core::ClassModel for $model<$crate::Classification> {
            fn write_classes(&self, x: ml_core::Features<'_>, out: &mut [u32]) {
                self.average.sum.write_largest(x, out);
            }
        }

        impl ml_core::ValueModel for $model<$crate::Regression> {}
    };
}

pub(crate) use averaging_model;
