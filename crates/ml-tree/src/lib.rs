#![doc = include_str!("../README.md")]

mod average;
mod cart;
mod dice;
mod forest;
mod settings;
mod single;
mod task;
mod tree;

pub use forest::{
    ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestClassifierModel,
    ForestModel, ForestRegressor, ForestRegressorModel,
};
pub use ml_core::{self, ClassWeight, Classifier, Error, Features, Fitted, Result};
pub use settings::{Criterion, MaxFeatures};
pub use single::{
    TreeClassifier, TreeClassifierModel, TreeModel, TreeRegressor, TreeRegressorModel,
};
pub use task::{Classification, Regression, Task};
pub use tree::{Names, Rules};
