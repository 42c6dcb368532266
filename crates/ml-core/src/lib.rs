#![doc = include_str!("../README.md")]

pub mod blocks;
mod context;
#[cfg(feature = "contract")]
pub mod contract;
#[cfg(feature = "distributions")]
pub mod distributions;
mod error;
mod estimator;
pub mod file;
mod input;
mod labels;
pub mod linalg;
pub mod math;
pub mod memory;
mod model;
mod moments;
pub mod sample;
pub mod scores;
pub mod scratch;
pub mod seed;
pub mod settings;
pub mod simd;
pub mod split;
pub mod tasks;
pub mod tile;

pub use context::{Context, Progress, Stage};
pub use error::{Error, ErrorKind, Result};
pub use estimator::{Estimator, Refit, Target, refit_afresh};
pub use file::Saved;
pub use input::{
    Accepts, Csr, Dense, FeatureMatrix, Features, MAX_CATEGORIES, Precision, Real, Storage,
    check_weights,
};
pub use labels::{ClassWeight, Classes, Label};
pub use model::{
    ClassModel, Classifier, Fitted, Model, OutlierModel, Predictor, Transformer, ValueModel,
};
pub use moments::Moments;
pub use nalgebra::{self, DMatrix, DVector};
pub use nalgebra_sparse::{self, CsrMatrix};
pub use settings::Settings;
pub use {bytemuck, rand};
