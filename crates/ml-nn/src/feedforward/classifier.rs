//! The multilayer perceptron, for classes.

use ml_core::{
    Accepts, ClassModel, ClassWeight, Classes, Classifier, Context, Estimator, FeatureMatrix,
    Features, Label, Model, Predictor, Result, Saved,
};
use serde::{Deserialize, Serialize};

use crate::classes::{Unseen, known_classes};
use crate::layers::Stack;
use crate::rows::{ACCEPTS, by_rows};
use crate::training::{Examples, Forward, Trained, check_sizes, network_settings};
use crate::{Activation, History, Schedule, Solver, loss};

network_settings! {
    /// A multilayer perceptron with a softmax output, trained on the cross-entropy.
    pub struct MlpClassifier {
        /// The units in each hidden layer.
        hidden_layer_sizes: Vec<usize> = vec![100],
        /// `relu`, `tanh`, `sigmoid` or `identity`.
        activation: Activation = Activation::Relu,
        /// `none`, `balanced` or a weight for each label.
        class_weight: ClassWeight = ClassWeight::None,
    }
    defaults {
        dropout: 0.0,
        solver: Solver::AdamW,
        learning_rate: 0.001,
        schedule: Schedule::Adaptive,
        epochs: 200,
        usual_batch: [200, 200],
        early_stopping: None,
        n_iter_no_change: Some(10),
    }
}

impl MlpClassifier {
    ml_core::fit_methods!(classifier);

    /// As [`fit_with`](Self::fit_with), with an output for each of `labels` even if `y` lacks some:
    /// for the first of several batches.
    pub fn fit_among<'a, L: Label>(
        &self,
        labels: &[L],
        x: impl Into<Features<'a>>,
        y: &[L],
        context: &Context,
    ) -> Result<Classifier<MlpClassifierModel, L>> {
        let labels = Classes::encode(labels).1;
        Classifier::new(self.train(x.into(), &known_classes(y, &labels)?, context)?, labels)
    }

    /// Trains a copy of `model` for `epochs` more, on the same rows or new ones. It keeps its layers.
    pub fn resume<'a, L: Label>(
        &self,
        model: &Classifier<MlpClassifierModel, L>,
        x: impl Into<Features<'a>>,
        y: &[L],
        context: &Context,
    ) -> Result<Classifier<MlpClassifierModel, L>> {
        let (x, y) = (x.into(), known_classes(y, model.labels())?);
        self.check(x, &y)?;
        model.check_input(x)?;
        Classifier::new(self.teach((**model).clone(), x, &y, context)?, model.labels().to_vec())
    }

    fn teach(
        &self,
        MlpClassifierModel { unseen, trained }: MlpClassifierModel,
        x: Features<'_>,
        y: &Classes,
        context: &Context,
    ) -> Result<MlpClassifierModel> {
        let (weights, copy) = (self.class_weight.apply(y, x.weights())?, by_rows(x));
        let x = copy.as_ref().map_or(x, FeatureMatrix::view);
        let examples = Examples::new(x.n_rows(), Some(y.codes()), weights.as_deref());
        let forward: &Forward<'_, Stack> = &|network, rows, noise, trace| {
            let scores = network.pass(x, rows, noise, trace).0;
            loss::cross_entropy(scores, &|at| (y.codes()[rows[at]], examples.weight(rows[at])))
        };
        let trained = trained.train(&self.plan(), &examples, forward, context)?;
        Ok(MlpClassifierModel { unseen: unseen.after(y, weights.as_deref()), trained })
    }
}

impl Estimator for MlpClassifier {
    type Target = Classes;
    type Model = MlpClassifierModel;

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

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let ends = [x.n_cols(), y.n_classes()];
        let network =
            Stack::multilayer(ends, &self.hidden_layer_sizes, self.activation, self.seed)?;
        let (unseen, trained) = (Unseen::all(y.n_classes()), Trained::new(network));
        self.teach(MlpClassifierModel { unseen, trained }, x, y, context)
    }
}

/// A fitted [`MlpClassifier`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MlpClassifierModel {
    unseen: Unseen,
    trained: Trained<Stack>,
}

impl MlpClassifierModel {
    /// The cross-entropy, epoch by epoch.
    pub fn history(&self) -> &History {
        &self.trained.history
    }
}

impl Model for MlpClassifierModel {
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

impl Predictor for MlpClassifierModel {
    fn n_outputs(&self) -> usize {
        self.trained.network.n_outputs()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        self.trained.network.block_rows(x.n_stored() / x.n_rows().max(1))
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.trained.network.predict(x, |scores| self.unseen.write_probabilities(scores, out));
    }
}

impl ClassModel for MlpClassifierModel {
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        self.trained.network.predict(x, |scores| self.unseen.write_classes(scores, out));
    }
}

impl Saved for MlpClassifierModel {
    const KIND: &'static str = "mlp-classifier";

    fn validate(&self) -> Result<()> {
        self.trained.network.validate()?;
        self.unseen.validate(self.n_outputs())
    }
}
