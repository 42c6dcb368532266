#![doc = include_str!("../README.md")]

mod average;
mod bins;
mod boosting;
mod cart;
mod columns;
mod dice;
mod forest;
mod isolation;
mod logarithm;
mod partition;
mod rank;
mod settings;
mod single;
mod task;
mod tree;

pub use boosting::{
    BoostingClassifier, BoostingClassifierModel, BoostingModel, BoostingRegressor,
    BoostingRegressorModel, Loss,
};
pub use forest::{
    ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestClassifierModel,
    ForestModel, ForestRegressor, ForestRegressorModel,
};
pub use isolation::{IsolationForest, IsolationForestModel};
pub use ml_core::{self, ClassWeight, Classifier, Error, Features, Fitted, Result};
pub use settings::{Criterion, MaxFeatures};
pub use single::{
    TreeClassifier, TreeClassifierModel, TreeModel, TreeRegressor, TreeRegressorModel,
};
pub use task::{Classification, Regression, Task};
pub use tree::{Explanations, Names, RuleNode, Rules};

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/trees.md")]
    struct Trees;
    #[doc = include_str!("../../../docs/boosting.md")]
    struct Boosting;
    #[doc = include_str!("../../../docs/model-file.md")]
    struct ModelFile;
    #[doc = include_str!("../../../docs/contract.md")]
    struct Contract;
}
