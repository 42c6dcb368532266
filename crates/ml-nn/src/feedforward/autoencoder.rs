//! A network that learns to rebuild each row from a few numbers.

use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Fitted, Model, Moments, Predictor, Real,
    Result, Saved, Storage, Transformer, file, scratch, simd,
};
use serde::{Deserialize, Serialize};

use super::network::Trace;
use crate::layers::{Input, Stack};
use crate::matrix::Matrix;
use crate::parameter::Initializer;
use crate::rows::{ACCEPTS, by_rows, centres_and_spread, narrow};
use crate::training::{Examples, Forward, Plan, Trained, check_sizes, network_settings};
use crate::{Activation, History, Schedule, Solver, loss};

network_settings! {
    /// An autoencoder, whose linear middle layer gives each row fewer columns.
    pub struct Autoencoder {
        /// The units in the middle layer.
        n_components: usize = 2,
        /// The units in each hidden layer of the encoder; the decoder mirrors them.
        hidden_layer_sizes: Vec<usize> = vec![64],
        /// `relu`, `tanh`, `sigmoid` or `identity`.
        activation: Activation = Activation::Relu,
    }
    defaults {
        dropout: 0.0,
        solver: Solver::Adam,
        learning_rate: 0.001,
        schedule: Schedule::Adaptive,
        epochs: 200,
        usual_batch: [8, 200],
        early_stopping: Some(false),
        n_iter_no_change: Some(10),
    }
}

impl Autoencoder {
    ml_core::fit_methods!(unsupervised);

    /// Trains a copy of `model` for `epochs` more, on the same rows or new ones. It keeps its layers.
    pub fn resume<'a>(
        &self,
        model: &AutoencoderModel,
        x: impl Into<Features<'a>>,
        context: &Context,
    ) -> Result<Fitted<AutoencoderModel>> {
        let x = x.into();
        self.check(x, &())?;
        model.check_input(x)?;
        model.clone().teach(&self.plan(), x, context).map(Fitted::new)
    }
}

impl Estimator for Autoencoder {
    type Target = ();
    type Model = AutoencoderModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        check_sizes("n_components", &[self.n_components])?;
        check_sizes("hidden_layer_sizes", &self.hidden_layer_sizes)?;
        self.plan().check()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<Self::Model> {
        let hidden = (&self.hidden_layer_sizes[..], self.activation);
        let untrained = AutoencoderModel::new(x, hidden, self.n_components, self.seed)?;
        untrained.teach(&self.plan(), x, context)
    }
}

/// The network sees the columns centred, and all divided by one number, so that their units count
/// as in PCA and their mean variance is 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Units {
    centres: Vec<f64>,
    scale: f64,
}

impl Units {
    fn of(x: Features<'_>) -> Result<Self> {
        let (centres, spread) = centres_and_spread(x, "the data")?;
        Ok(Self { centres, scale: if spread > 0.0 { spread } else { 1.0 } })
    }

    fn read(&self, x: Features<'_>, rows: impl ExactSizeIterator<Item = usize>, out: &mut Matrix) {
        out.reset(rows.len(), x.n_cols());
        let (factor, mut copy) = (self.scale.recip(), scratch::zeros::<f64>(x.n_cols()));
        simd::dispatch!(simd::level(), _ => {
            for (at, row) in rows.enumerate() {
                if let Storage::Dense32(dense) = x.storage()
                    && let Some(values) = dense.as_row(row)
                {
                    self.shift(values, factor, out.row_mut(at));
                } else {
                    x.rows(row..row + 1).copy_to(&mut copy);
                    self.shift(&copy, factor, out.row_mut(at));
                }
            }
        });
    }

    #[inline(always)]
    fn shift<T: Real>(&self, values: &[T], factor: f64, out: &mut [f32]) {
        for ((out, value), centre) in out.iter_mut().zip(values).zip(&self.centres) {
            *out = narrow((value.to_f64() - centre) * factor);
        }
    }
}

/// A fitted [`Autoencoder`]. Its outputs are the middle layer's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoencoderModel {
    units: Units,
    variance_explained: Option<f64>,
    trained: Trained<Stack>,
}

impl AutoencoderModel {
    /// Half the squared error as a share of the total variance, epoch by epoch.
    pub fn history(&self) -> &History {
        &self.trained.history
    }

    /// The share of the training rows' variance that their reconstructions keep, if they have any.
    pub fn variance_explained(&self) -> Option<f64> {
        self.variance_explained
    }

    /// Each row as the decoder rebuilds it.
    pub fn reconstruct<'a>(&self, x: impl Into<Features<'a>>) -> Result<FeatureMatrix> {
        let Units { centres, scale } = &self.units;
        self.dense_outputs(x.into(), centres.len(), |x, out| {
            self.pass(x, 2 * self.depth(), |_, rebuilt| {
                simd::dispatch!(simd::level(), _ => {
                    for (out, row) in out.chunks_exact_mut(centres.len()).zip(rebuilt.iter()) {
                        for ((out, &value), centre) in out.iter_mut().zip(row).zip(centres) {
                            *out = centre + scale * f64::from(value);
                        }
                    }
                });
            });
        })
    }

    /// Each row's squared distance from its reconstruction, as a share of the training rows' total
    /// variance.
    pub fn errors<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        let x = x.into();
        let mut errors = vec![0.0; x.n_rows()];
        self.map_blocks(x, 1, &mut errors, |x, out| self.write_errors(x, out))?;
        Ok(errors)
    }

    pub(super) fn new(
        x: Features<'_>,
        (sizes, activation): (&[usize], Activation),
        n_components: usize,
        seed: u64,
    ) -> Result<Self> {
        let encoder = sizes.iter().map(|&size| (size, activation));
        let hidden =
            encoder.clone().chain([(n_components, Activation::Identity)]).chain(encoder.rev());
        let network = Stack::new(x.n_cols(), hidden, x.n_cols(), &mut Initializer::new(seed))?;
        Ok(Self { units: Units::of(x)?, variance_explained: None, trained: Trained::new(network) })
    }

    pub(super) fn teach(self, plan: &Plan, x: Features<'_>, context: &Context) -> Result<Self> {
        let Self { units, trained, .. } = self;
        let (examples, copy) = (Examples::new(x.n_rows(), None, x.weights()), by_rows(x));
        let x = copy.as_ref().map_or(x, FeatureMatrix::view);
        let forward: &Forward<'_, Stack> = &|network, rows, noise, trace| {
            let dense = &mut trace.batch.dense;
            units.read(x, rows.iter().copied(), dense);
            let rebuilt = network.forward(Input::Dense(dense), noise, &mut trace.layers);
            loss::squared(rebuilt, dense, &|at| examples.weight(rows[at]))
        };
        let trained = trained.train(plan, &examples, forward, context)?;
        let total = (centres_and_spread(x, "the data")?.1 / units.scale).powi(2);
        let mut model = Self { units, variance_explained: None, trained };
        let lost = Moments::of(&model.errors(x)?, x.weights()).mean;
        model.variance_explained = Some(1.0 - lost / total).filter(|share| share.is_finite());
        Ok(model)
    }

    pub(super) fn write_errors(&self, x: Features<'_>, out: &mut [f64]) {
        self.pass(x, 2 * self.depth(), |rows, rebuilt| {
            for ((out, row), rebuilt) in out.iter_mut().zip(rows.iter()).zip(rebuilt.iter()) {
                let squares = row.iter().zip(rebuilt).map(|(a, b)| f64::from(a - b).powi(2));
                *out = squares.sum::<f64>() / row.len() as f64;
            }
        });
    }

    /// The layers of the encoder.
    fn depth(&self) -> usize {
        self.trained.network.layers.len() / 2
    }

    /// Shows `read` the rows as the network sees them, and what `depth` layers make of them.
    fn pass(&self, x: Features<'_>, depth: usize, read: impl FnOnce(&Matrix, &Matrix)) {
        Trace::with_spare(|Trace { batch, layers, .. }| {
            let (network, dense) = (&self.trained.network, &mut batch.dense);
            self.units.read(x, 0..x.n_rows(), dense);
            read(dense, &network.forward_to(depth, Input::Dense(dense), None, layers).values);
        });
    }
}

impl Model for AutoencoderModel {
    fn n_features(&self) -> usize {
        self.units.centres.len()
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn converged(&self) -> bool {
        self.history().converged
    }
}

impl Predictor for AutoencoderModel {
    fn n_outputs(&self) -> usize {
        self.trained.network.layers[self.depth()].linear.n_inputs()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        self.trained.network.block_rows(x.n_cols())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.pass(x, self.depth(), |_, codes| {
            out.iter_mut().zip(codes.iter().flatten()).for_each(|(out, &code)| *out = code.into());
        });
    }
}

impl Transformer for AutoencoderModel {}

impl Saved for AutoencoderModel {
    const KIND: &'static str = "autoencoder";

    fn validate(&self) -> Result<()> {
        let network = &self.trained.network;
        network.validate()?;
        file::check_len("layers", network.layers.len(), 2 * self.depth())?;
        file::check_len("the first layer", network.n_inputs(), self.n_features())?;
        file::check_len("the last layer", network.n_outputs(), self.n_features())
    }
}
