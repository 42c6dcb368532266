//! An estimator together with the preprocessing that it needs.
//!
//! The pair is an estimator itself, over numbers and category codes. So each member of an ensemble
//! gets its own preprocessing, and a fold learns it from its own training rows.

mod needs;
mod steps;

use std::borrow::Borrow;

use ml_core::{
    Accepts, ClassModel, Context, Estimator, Features, Model, OutlierModel, Predictor, Refit,
    Result, Saved, Transformer, ValueModel, refit_afresh,
};
pub use needs::{Needs, Scalable, Scale, Scaling, Units};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub use steps::Steps;

use crate::Family;

/// An estimator behind scaling, one-hot encoding and imputing, as far as it needs them.
/// Sparse input counts as prepared already, and reaches it unchanged.
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared<E> {
    estimator: E,
    needs: Needs,
}

/// A fitted [`Prepared`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreparedModel<M> {
    steps: Steps,
    target_units: Option<Units>,
    model: M,
}

impl<E: Estimator<Target: Scalable>> Prepared<E> {
    /// Wraps any estimator, such as one of your own.
    pub fn new(estimator: E, needs: Needs) -> Self {
        Self { estimator, needs }
    }

    /// The estimator inside.
    pub fn inner(&self) -> &E {
        &self.estimator
    }

    /// What the estimator is given without preprocessing.
    fn native(&self) -> Accepts {
        if self.needs.plain { Accepts::PLAIN } else { self.estimator.accepts() }
    }

    /// Whether no weights could make any step necessary.
    fn passes_through(&self, x: Features<'_>) -> bool {
        let native = self.native();
        let encodes = !native.categorical && !x.categorical().is_empty();
        x.is_sparse() || (self.needs.scaling == Scaling::Never && native.missing && !encodes)
    }

    /// Learns the preprocessing from checked rows.
    pub(crate) fn learn_steps(&self, x: Features<'_>, context: &Context) -> Result<Steps> {
        if self.passes_through(x) {
            Ok(Steps::none(x))
        } else {
            Steps::learn(x, self.native(), self.needs, context)
        }
    }

    /// Fits rows that have been through `steps`.
    pub(crate) fn fit_prepared(
        &self,
        steps: Steps,
        x: Features<'_>,
        y: &E::Target,
        context: &Context,
    ) -> Result<PreparedModel<E::Model>> {
        let scaled = if self.needs.scaled_target { y.standardized(x.weights())? } else { None };
        let y = scaled.as_ref().map_or(y, |(y, _)| y.borrow());
        let model = self.estimator.train(x, y, context)?;
        Ok(PreparedModel { steps, target_units: scaled.map(|(_, units)| units), model })
    }
}

impl<F: Family> Prepared<F> {
    /// Any listed model, with the preprocessing that its entry asks for.
    pub fn of(settings: impl Into<F>) -> Self {
        let estimator = settings.into();
        Self { needs: estimator.needs(), estimator }
    }

    /// Overrides the scaling, for an ensemble's members too.
    pub fn set_scale(&mut self, scale: Scale) {
        self.needs = self.estimator.needs().under(scale);
        self.estimator.scale_members(scale);
    }

    /// Learns the preprocessing of columns that will stand beside text.
    pub(crate) fn learn_beside_text(mut self, x: Features<'_>, scale: Scale) -> Result<Steps>
    where
        F::Target: Scalable,
    {
        if self.estimator.has_members() {
            // Sparse rows reach the members unchanged, so they must suit every one.
            self.needs = Needs::SCALED.plain().under(scale);
        } else if self.needs.scaling == Scaling::IfUneven {
            // A text is a vector of length 1, whatever the units of the other columns.
            self.needs.scaling = Scaling::Always;
        }
        self.learn_steps(x, &Context::new())
    }
}

impl<F: Family + Default> Default for Prepared<F> {
    fn default() -> Self {
        Self::of(F::default())
    }
}

impl<F: Family> Serialize for Prepared<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.estimator.serialize(serializer)
    }
}

impl<'de, F: Family + Deserialize<'de>> Deserialize<'de> for Prepared<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        F::deserialize(deserializer).map(Self::of)
    }
}

impl<E: Estimator<Target: Scalable> + Clone> Estimator for Prepared<E> {
    type Target = E::Target;
    type Model = PreparedModel<E::Model>;

    fn accepts(&self) -> Accepts {
        Accepts { missing: true, categorical: true, ..self.estimator.accepts() }
    }

    fn check_settings(&self) -> Result<()> {
        self.estimator.check_settings()
    }

    fn gives_probabilities(&self) -> bool {
        self.estimator.gives_probabilities()
    }

    fn reseed(&mut self, seed: u64) {
        self.estimator.reseed(seed);
    }

    fn learn(&self, x: Features<'_>, y: &E::Target, context: &Context) -> Result<Self::Model> {
        let steps = self.learn_steps(x, context)?;
        let prepared = steps.apply(x)?;
        self.fit_prepared(steps, prepared.as_ref().map_or(x, Into::into), y, context)
    }

    fn refitter<'a>(&'a self, x: Features<'a>, y: &'a E::Target) -> Result<Refit<'a, Self::Model>> {
        if self.passes_through(x) && !self.needs.scaled_target {
            let refit = self.estimator.refitter(x, y)?;
            return Ok(Box::new(move |weights, seed, context| {
                let model = refit(weights, seed, context)?;
                Ok(PreparedModel { steps: Steps::none(x), target_units: None, model })
            }));
        }
        // Each fit learns its own steps, so that they know nothing of its out-of-bag rows.
        refit_afresh(self, x, y)
    }
}

impl<M> PreparedModel<M> {
    /// The model inside, which sees prepared features.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The preprocessing.
    pub fn steps(&self) -> &Steps {
        &self.steps
    }

    /// The units of the target, if the model learnt it standardised.
    pub fn target_units(&self) -> Option<Units> {
        self.target_units
    }

    /// Brings the inner model's outputs back to the target's units.
    pub(crate) fn restore(&self, outputs: &mut [f64]) {
        if let Some(Units { centre, scale }) = self.target_units {
            outputs.iter_mut().for_each(|value| *value = centre + scale * *value);
        }
    }
}

impl<M: Model> Model for PreparedModel<M> {
    fn n_features(&self) -> usize {
        self.steps.n_features()
    }

    fn accepts(&self) -> Accepts {
        let inner = self.model.accepts();
        let (sparse, missing) = (inner.sparse, inner.missing || self.steps.imputes());
        Accepts { sparse, missing, ..Accepts::ALL }
    }

    fn converged(&self) -> bool {
        self.model.converged()
    }
}

impl<M: Predictor> Predictor for PreparedModel<M> {
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        self.model.block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.steps.with_prepared(x, |x| self.model.write_outputs(x, out));
        self.restore(out);
    }
}

impl<M: ClassModel> ClassModel for PreparedModel<M> {
    fn has_probabilities(&self) -> bool {
        self.model.has_probabilities()
    }

    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        self.steps.with_prepared(x, |x| self.model.write_classes(x, out));
    }
}

impl<M: ValueModel> ValueModel for PreparedModel<M> {}

impl<M: Transformer> Transformer for PreparedModel<M> {}

impl<M: OutlierModel> OutlierModel for PreparedModel<M> {
    fn threshold(&self) -> f64 {
        self.model.threshold()
    }
}

impl<M: Model + Saved> Saved for PreparedModel<M> {
    const KIND: &'static str = "prepared";

    fn validate(&self) -> Result<()> {
        self.model.validate()?;
        self.steps.validate(&self.model)
    }
}
