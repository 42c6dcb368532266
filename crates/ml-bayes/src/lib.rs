#![doc = include_str!("../README.md")]

mod inspect;
mod model;
mod scorer;
mod settings;
mod tally;

pub use inspect::{ColumnLikelihood, Explanation};
pub use ml_core::{self, Classifier, Error, Features, Result};
pub use model::{NaiveBayesClassifierModel, PartialFit};
pub use settings::{Likelihood, NaiveBayesClassifier};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/naive-bayes.md")]
struct Manual;
