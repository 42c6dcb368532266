//! Networks of fully connected layers over the rows of a table.

mod autoencoder;
mod classifier;
mod detector;
mod network;
mod regressor;

pub use autoencoder::{Autoencoder, AutoencoderModel};
pub use classifier::{MlpClassifier, MlpClassifierModel};
pub use detector::{AutoencoderDetector, AutoencoderDetectorModel};
use ml_core::Accepts;
pub use regressor::{MlpRegressor, MlpRegressorModel};

pub(crate) use self::network::by_rows;

pub(crate) const ACCEPTS: Accepts = Accepts { sparse: true, weights: true, ..Accepts::PLAIN };
