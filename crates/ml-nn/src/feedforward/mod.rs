//! Networks of fully connected layers over the rows of a table.

mod autoencoder;
mod classifier;
mod detector;
mod network;
mod regressor;

pub use autoencoder::{Autoencoder, AutoencoderModel};
pub use classifier::{MlpClassifier, MlpClassifierModel};
pub use detector::{AutoencoderDetector, AutoencoderDetectorModel};
pub use regressor::{MlpRegressor, MlpRegressorModel};
