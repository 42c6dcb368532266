//! The multilayer perceptron, for numbers.

use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Fitted, Model, Predictor, Result, Saved,
    ValueModel,
};
use serde::{Deserialize, Serialize};

use crate::layers::Stack;
use crate::rows::{ACCEPTS, by_rows, centres_and_spread, narrow};
use crate::training::{Examples, Forward, Trained, check_sizes, network_settings};
use crate::{Activation, History, Schedule, Solver, loss};

network_settings! {
    /// A multilayer perceptron trained on the squared error of the standardised target.
    pub struct MlpRegressor {
        /// The units in each hidden layer.
        hidden_layer_sizes: Vec<usize> = vec![100],
        /// `relu`, `tanh`, `sigmoid` or `identity`.
        activation: Activation = Activation::Relu,
    }
    defaults {
        dropout: 0.0,
        solver: Solver::Adam,
        learning_rate: 0.002,
        schedule: Schedule::Adaptive,
        epochs: 200,
        usual_batch: [200, 200],
        early_stopping: None,
        n_iter_no_change: Some(20),
    }
}

impl MlpRegressor {
    ml_core::fit_methods!(regressor);

    /// Trains a copy of `model` for `epochs` more, on the same rows or new ones. It keeps its layers.
    pub fn resume<'a>(
        &self,
        model: &MlpRegressorModel,
        x: impl Into<Features<'a>>,
        y: &[f64],
        context: &Context,
    ) -> Result<Fitted<MlpRegressorModel>> {
        let x = x.into();
        self.check(x, y)?;
        model.check_input(x)?;
        self.teach(model.clone(), x, y, context).map(Fitted::new)
    }

    fn teach(
        &self,
        MlpRegressorModel { centre, scale, trained }: MlpRegressorModel,
        x: Features<'_>,
        y: &[f64],
        context: &Context,
    ) -> Result<MlpRegressorModel> {
        let (examples, copy) = (Examples::new(x.n_rows(), None, x.weights()), by_rows(x));
        let x = copy.as_ref().map_or(x, FeatureMatrix::view);
        let forward: &Forward<'_, Stack> = &|network, rows, noise, trace| {
            let (outputs, targets) = network.pass(x, rows, noise, trace);
            targets.reset(rows.len(), 1);
            for (at, &row) in rows.iter().enumerate() {
                targets.row_mut(at)[0] = narrow((y[row] - centre) / scale);
            }
            loss::squared(outputs, targets, &|at| examples.weight(rows[at]))
        };
        let trained = trained.train(&self.plan(), &examples, forward, context)?;
        Ok(MlpRegressorModel { centre, scale, trained })
    }
}

impl Estimator for MlpRegressor {
    type Target = [f64];
    type Model = MlpRegressorModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        check_sizes("hidden_layer_sizes", &self.hidden_layer_sizes)?;
        self.plan().check()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        let target = Features::row_major(y, y.len(), 1)?.with_optional_weights(x.weights());
        let (centres, spread) = centres_and_spread(target, "the target")?;
        let hidden = &self.hidden_layer_sizes;
        let mut network = Stack::multilayer([x.n_cols(), 1], hidden, self.activation, self.seed)?;
        // A line needs no chance to start from, and a constant target is then met exactly.
        if hidden.is_empty() || spread == 0.0 {
            network.layers[hidden.len()].linear.weights.values.values_mut().fill(0.0);
        }
        let (centre, scale) = (centres[0], if spread > 0.0 { spread } else { 1.0 });
        let trained = Trained::new(network);
        self.teach(MlpRegressorModel { centre, scale, trained }, x, y, context)
    }
}

/// A fitted [`MlpRegressor`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MlpRegressorModel {
    /// A prediction is `centre + scale * output`.
    centre: f64,
    scale: f64,
    trained: Trained<Stack>,
}

impl MlpRegressorModel {
    /// Half the squared error as a share of the target's variance, epoch by epoch.
    pub fn history(&self) -> &History {
        &self.trained.history
    }
}

impl Model for MlpRegressorModel {
    fn n_features(&self) -> usize {
        self.trained.network.n_inputs()
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn converged(&self) -> bool {
        self.history().converged
    }
}

impl Predictor for MlpRegressorModel {
    fn block_rows(&self, x: Features<'_>) -> usize {
        self.trained.network.block_rows(x.n_stored() / x.n_rows().max(1))
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.trained.network.predict(x, |outputs| {
            for (out, output) in out.iter_mut().zip(outputs.iter()) {
                *out = self.centre + self.scale * f64::from(output[0]);
            }
        });
    }
}

impl ValueModel for MlpRegressorModel {}

impl Saved for MlpRegressorModel {
    const KIND: &'static str = "mlp-regressor";

    fn validate(&self) -> Result<()> {
        self.trained.network.validate()?;
        ml_core::file::check_len("the last layer", self.trained.network.n_outputs(), 1)
    }
}
