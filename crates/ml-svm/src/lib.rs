#![doc = include_str!("../README.md")]

mod calibration;
mod classifier;
mod decay;
mod expansion;
mod kernel;
mod linear;
mod one_class;
mod regressor;
mod solver;
mod strip;
mod training;

pub use classifier::{SvmClassifier, SvmClassifierModel};
pub use expansion::{Expansion, Machine};
pub use kernel::{CustomKernel, Gamma, Kernel};
pub use linear::{
    HingeLoss, LinearSvmClassifier, LinearSvmClassifierModel, LinearSvmRegressor,
    LinearSvmRegressorModel, TubeLoss,
};
pub use ml_core::{self, ClassWeight, Classifier, Error, Features, Fitted, Result};
pub use one_class::{OneClassSvm, OneClassSvmModel};
pub use regressor::{SvmRegressor, SvmRegressorModel};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/svm.md")]
struct Manual;
