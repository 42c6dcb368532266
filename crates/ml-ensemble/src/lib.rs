#![doc = include_str!("../README.md")]

mod adaboost;
mod bagging;
mod columns;
mod committee;
mod either;
mod members;
mod parallel;
mod sampled;
mod settings;
mod stacking;
mod voting;

pub use adaboost::{
    AdaBoostClassifier, AdaBoostClassifierModel, AdaBoostLoss, AdaBoostRegressor,
    AdaBoostRegressorModel, StopReason,
};
pub use bagging::{
    Amount, BaggingClassifier, BaggingClassifierModel, BaggingRegressor, BaggingRegressorModel,
};
pub use committee::MemberView;
pub use either::Either;
pub use members::{FittedMember, Members};
pub use ml_core::{self, Classifier, Error, Features, Fitted, Result};
pub use stacking::{
    StackingClassifier, StackingClassifierModel, StackingRegressor, StackingRegressorModel,
};
pub use voting::{
    Voting, VotingClassifier, VotingClassifierModel, VotingRegressor, VotingRegressorModel,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/ensembles.md")]
struct EnsemblesPage;
