//! Outliers as the rows that an autoencoder rebuilds badly.

use ml_core::{
    Accepts, Context, Estimator, Features, Model, OutlierModel, Predictor, Result, Saved, ensure,
    math, settings,
};
use serde::{Deserialize, Serialize};

use super::AutoencoderModel;
use crate::rows::ACCEPTS;
use crate::training::{check_sizes, network_settings};
use crate::{Activation, Schedule, Solver};

network_settings! {
    /// Scores each row by how badly an autoencoder rebuilds it.
    pub struct AutoencoderDetector {
        /// The units in the middle layer; unless given, a quarter of the columns, at most 16.
        n_components: Option<usize> = None,
        /// The units in each hidden layer of the encoder; the decoder mirrors them.
        hidden_layer_sizes: Vec<usize> = vec![32],
        /// `tanh`, `relu`, `sigmoid` or `identity`. One that is bounded cannot rebuild a far row.
        activation: Activation = Activation::Tanh,
        /// The share of the training rows to call outliers; unless given, those whose distance from
        /// their reconstruction is over 3 interquartile ranges above the upper quartile.
        contamination: Option<f64> = None,
    }
    defaults {
        dropout: 0.0,
        solver: Solver::Adam,
        learning_rate: 0.001,
        schedule: Schedule::Cosine,
        epochs: 30,
        usual_batch: [8, 200],
        early_stopping: Some(false),
        n_iter_no_change: None,
    }
}

impl AutoencoderDetector {
    ml_core::fit_methods!(unsupervised);
}

impl Estimator for AutoencoderDetector {
    type Target = ();
    type Model = AutoencoderDetectorModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        check_sizes("n_components", self.n_components.as_slice())?;
        check_sizes("hidden_layer_sizes", &self.hidden_layer_sizes)?;
        settings::between("contamination", self.contamination.unwrap_or(0.0), 0.0, 0.5)?;
        self.plan().check()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<Self::Model> {
        let n_components = self.n_components.unwrap_or(x.n_cols().div_ceil(4).min(16));
        let hidden = (&self.hidden_layer_sizes[..], self.activation);
        let untrained = AutoencoderModel::new(x, hidden, n_components, self.seed)?;
        let autoencoder = untrained.teach(&self.plan(), x, context)?;

        let errors = autoencoder.errors(x)?.into_iter().enumerate();
        let mut sorted: Vec<_> = errors.map(|(row, error)| (error, x.weight(row))).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let quantile = |share| math::weighted_quantile(&sorted, share).unwrap_or(0.0);
        let [lower, upper] = [0.25, 0.75].map(|share| quantile(share).sqrt());
        let fence = (upper + 3.0 * (upper - lower)).powi(2).max(quantile(0.75));
        let threshold = self.contamination.map_or(fence, |share| quantile(1.0 - share));
        ensure!(threshold.is_finite(), Numerical, "the scores overflow; lower learning_rate");
        Ok(AutoencoderDetectorModel { autoencoder, threshold })
    }
}

/// A fitted [`AutoencoderDetector`]. Its scores are the autoencoder's
/// [`errors`](AutoencoderModel::errors).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoencoderDetectorModel {
    autoencoder: AutoencoderModel,
    threshold: f64,
}

impl AutoencoderDetectorModel {
    /// The network, with its history.
    pub fn autoencoder(&self) -> &AutoencoderModel {
        &self.autoencoder
    }
}

impl Model for AutoencoderDetectorModel {
    fn n_features(&self) -> usize {
        self.autoencoder.n_features()
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn converged(&self) -> bool {
        self.autoencoder.converged()
    }
}

impl Predictor for AutoencoderDetectorModel {
    fn block_rows(&self, x: Features<'_>) -> usize {
        self.autoencoder.block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.autoencoder.write_errors(x, out);
    }
}

impl OutlierModel for AutoencoderDetectorModel {
    fn threshold(&self) -> f64 {
        self.threshold
    }
}

impl Saved for AutoencoderDetectorModel {
    const KIND: &'static str = "autoencoder-detector";

    fn validate(&self) -> Result<()> {
        self.autoencoder.validate()
    }
}
