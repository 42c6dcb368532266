//! Histogram gradient boosting (Friedman; Ke and others, "LightGBM").
//!
//! The rows are [`binned`] once, in blocks. In each of the [`rounds`], the [`loss`] gives every row a
//! gradient and a Hessian, and the [`grower`] builds a tree: each block's [`shard`] adds its rows to a
//! [`histogram`] of [`rounding`]'s integers, from which the best [`split`] is read.

mod binned;
mod grower;
mod histogram;
mod loss;
mod rounding;
mod rounds;
mod scores;
mod settings;
mod shard;
mod split;
mod target;

use std::marker::PhantomData;

use ml_core::{
    Accepts, ClassModel, Features, Model, Predictor, Result, Saved, ValueModel, ensure, file, math,
    scratch,
};
use serde::{Deserialize, Serialize};

pub use self::settings::{BoostingClassifier, BoostingRegressor, Loss};
use crate::tree::TreeSum;
use crate::{Classification, Explanations, Regression, Task};

/// A fitted [`BoostingClassifier`].
pub type BoostingClassifierModel = BoostingModel<Classification>;
/// A fitted [`BoostingRegressor`].
pub type BoostingRegressorModel = BoostingModel<Regression>;

/// Fitted gradient-boosted trees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct BoostingModel<T> {
    booster: Booster,
    #[serde(skip)]
    task: PhantomData<T>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Booster {
    link: Link,
    base: Vec<f64>,
    sum: TreeSum,
    importances: Vec<f64>,
    curves: Curves,
}

/// How raw scores become outputs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Link {
    Identity,
    Log,
    Logit,
    Softmax,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Curves {
    #[serde(with = "file::exact")]
    training: Vec<f64>,
    #[serde(with = "file::exact")]
    validation: Vec<f64>,
}

impl<T: Task> BoostingModel<T> {
    fn new(booster: Booster) -> Self {
        Self { booster, task: PhantomData }
    }

    /// The rounds that the model kept.
    pub fn n_rounds(&self) -> usize {
        self.booster.sum.trees.len() / self.booster.base.len()
    }

    /// The loss on the training rows before the first round and after each, discarded rounds included:
    /// log loss, mean squared or absolute error, Huber or pinball loss, or Poisson deviance.
    pub fn training_losses(&self) -> &[f64] {
        &self.booster.curves.training
    }

    /// The same on the rows that early stopping held out; empty without it.
    pub fn validation_losses(&self) -> &[f64] {
        &self.booster.curves.validation
    }

    /// Each column's share of the loss that the splits removed.
    pub fn feature_importances(&self) -> &[f64] {
        &self.booster.importances
    }

    /// The raw scores, row after row: the value, the logarithm of a Poisson mean, the log odds of the
    /// second of two classes, or one score for each of more classes.
    pub fn raw_scores<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        let (x, width) = (x.into(), self.booster.base.len());
        let mut scores = vec![0.0; x.n_rows() * width];
        self.map_blocks(x, width, &mut scores, |block, out| self.write_raw(block, out))?;
        Ok(scores)
    }

    /// After each round, the outputs row after row: the value, or the probability of each class.
    pub fn staged_outputs<'a>(
        &'a self,
        x: impl Into<Features<'a>>,
    ) -> Result<impl Iterator<Item = Vec<f64>> + 'a> {
        let (x, Booster { base, sum, .. }) = (x.into(), &self.booster);
        self.check_input(x)?;
        let mut scores = base.repeat(x.n_rows());
        Ok(sum.trees.chunks(base.len()).map(move |round| {
            TreeSum::new(sum.n_features, sum.n_outputs, round.to_vec())
                .add_in_parallel(x, &mut scores);
            let mut outputs = vec![0.0; x.n_rows() * self.n_outputs()];
            self.write_linked(&scores, &mut outputs);
            outputs
        }))
    }

    /// What each column adds to each row's [`raw_scores`](Self::raw_scores).
    pub fn explain<'a>(&self, x: impl Into<Features<'a>>) -> Result<Explanations> {
        Explanations::new(self, &self.booster.sum, x.into(), 1.0, &self.booster.base)
    }

    fn write_raw(&self, x: Features<'_>, scores: &mut [f64]) {
        let Booster { base, sum, .. } = &self.booster;
        scores.iter_mut().zip(base.iter().cycle()).for_each(|(score, base)| *score = *base);
        sum.add_outputs(x, scores);
    }

    fn write_linked(&self, scores: &[f64], out: &mut [f64]) {
        match self.booster.link {
            Link::Identity => out.copy_from_slice(scores),
            Link::Log => out.iter_mut().zip(scores).for_each(|(mean, score)| *mean = score.exp()),
            Link::Logit => {
                for (pair, &score) in out.as_chunks_mut().0.iter_mut().zip(scores) {
                    *pair = [0.0, score];
                    math::softmax(pair);
                }
            }
            Link::Softmax => {
                out.copy_from_slice(scores);
                out.chunks_mut(self.booster.base.len()).for_each(|row| _ = math::softmax(row));
            }
        }
    }
}

impl<T: Task> Model for BoostingModel<T> {
    fn n_features(&self) -> usize {
        self.booster.sum.n_features
    }

    fn accepts(&self) -> Accepts {
        Accepts::ALL
    }
}

impl<T: Task> Predictor for BoostingModel<T> {
    fn n_outputs(&self) -> usize {
        if self.booster.link == Link::Logit { 2 } else { self.booster.base.len() }
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        self.booster.sum.block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let mut scores = scratch::zeros(x.n_rows() * self.booster.base.len());
        self.write_raw(x, &mut scores);
        self.write_linked(&scores, out);
    }
}

impl ValueModel for BoostingRegressorModel {}

impl ClassModel for BoostingClassifierModel {
    /// The highest score has the highest probability, so no exponential is needed.
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        let width = self.booster.base.len();
        let mut scores = scratch::zeros(x.n_rows() * width);
        self.write_raw(x, &mut scores);
        for (class, scores) in out.iter_mut().zip(scores.chunks_exact(width)) {
            *class = match self.booster.link {
                Link::Logit => (scores[0] > 0.0).into(),
                _ => math::argmax(scores) as u32,
            };
        }
    }
}

impl<T: Task> Saved for BoostingModel<T> {
    const KIND: &'static str =
        if T::CLASSIFIES { "boosting-classifier" } else { "boosting-regressor" };

    fn validate(&self) -> Result<()> {
        let Booster { link, base, sum, importances, .. } = &self.booster;
        sum.validate(1)?;
        let fits = T::CLASSIFIES == matches!(link, Link::Logit | Link::Softmax);
        ensure!(
            fits && (*link == Link::Softmax || sum.n_outputs == 1),
            ModelFile,
            "its link is {link:?}"
        );
        ensure!(sum.trees.len() % sum.n_outputs == 0, ModelFile, "its last round is incomplete");
        file::check_len("base", base.len(), sum.n_outputs)?;
        file::check_len("importances", importances.len(), sum.n_features)
    }
}
