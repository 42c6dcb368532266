#![doc = include_str!("../README.md")]

mod classes;
mod feedforward;
mod layers;
mod loss;
mod matrix;
mod parameter;
mod perceptron;
mod rows;
mod seq2seq;
mod text_cnn;
mod tokens;
mod training;
mod vectors;

pub use feedforward::{
    Autoencoder, AutoencoderDetector, AutoencoderDetectorModel, AutoencoderModel, MlpClassifier,
    MlpClassifierModel, MlpRegressor, MlpRegressorModel,
};
pub use layers::Activation;
pub use ml_core::{self, ClassWeight, Classifier, Error, Features, Fitted, Result};
pub use perceptron::{PerceptronClassifier, PerceptronClassifierModel};
pub use seq2seq::{Hypothesis, MAX_SEQUENCE, Seq2Seq, Seq2SeqModel};
pub use text_cnn::{MAX_TOKENS, TextCnnClassifier, TextCnnClassifierModel, token_rows};
pub use tokens::UNKNOWN;
pub use training::{History, Schedule, Solver};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/networks.md")]
struct Manual;
