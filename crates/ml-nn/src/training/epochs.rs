//! The training loop: shuffled batches, the schedule, stopping and the history.

use std::f64::consts::PI;

use ml_core::rand::seq::SliceRandom;
use ml_core::{Context, Error, Result, error, seed, settings, split};
use serde::{Deserialize, Serialize};

use crate::loss::Loss;

/// From this many rows, a tenth can be spared for validation and is enough to judge by.
const ROWS_TO_VALIDATE: usize = 2000;
/// How many times [`Schedule::Adaptive`] divides the rate, and by what.
const CUTS: (i32, f64) = (2, 5.0);

/// How the learning rate changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    /// It does not.
    Constant,
    /// The first two times that training would stop, it goes on at a fifth of the rate. Over the
    /// last tenth of the epochs it falls to zero, so that the weights settle.
    Adaptive,
    /// It is divided by the square root of the epoch's number.
    Invscaling,
    /// It falls to zero over the epochs, along half a cosine.
    Cosine,
}

/// The loss as training went on, without any penalty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The mean over each epoch's batches, as they were learnt.
    pub training_loss: Vec<f64>,
    /// On the rows held out, after each epoch. Empty unless every epoch had early stopping.
    pub validation_loss: Vec<f64>,
    /// The epoch, counted from 1, whose weights early stopping restored.
    pub best_epoch: Option<usize>,
    /// False if the epochs ran out while the stopping rule still saw progress.
    pub converged: bool,
}

/// What the loop trains.
pub(crate) trait Learner {
    type Weights: Clone;

    fn weights(&mut self) -> &mut Self::Weights;

    /// Learns from a batch, and returns its loss beforehand. `key` differs from batch to batch.
    fn step(&mut self, batch: &[usize], rate: f64, key: u64) -> Loss;

    fn assess(&mut self, rows: &[usize]) -> Loss;
}

/// The rows that count in a fit.
pub(crate) struct Examples<'a> {
    pub(crate) rows: Vec<usize>,
    /// Each row's class, to hold out the same share of each.
    classes: Option<&'a [u32]>,
    weights: Option<&'a [f64]>,
    mean_weight: f64,
}

impl<'a> Examples<'a> {
    pub(crate) fn new(
        n_rows: usize,
        classes: Option<&'a [u32]>,
        weights: Option<&'a [f64]>,
    ) -> Self {
        let rows: Vec<usize> =
            (0..n_rows).filter(|&row| weights.is_none_or(|w| w[row] > 0.0)).collect();
        let mean_weight = weights.map_or(1.0, |w| w.iter().sum::<f64>() / rows.len() as f64);
        Self { rows, classes, weights, mean_weight }
    }

    /// A row's weight, with 1 as the mean.
    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f32 {
        self.weights.map_or(1.0, |weights| (weights[row] / self.mean_weight) as f32)
    }

    /// The rows to learn from, and those to validate on.
    fn split(&self, course: &Course) -> Result<(Vec<usize>, Vec<usize>)> {
        if !course.early_stopping.unwrap_or(self.rows.len() >= ROWS_TO_VALIDATE) {
            return Ok((self.rows.clone(), Vec::new()));
        }
        let groups: Vec<u32> =
            self.rows.iter().map(|&row| self.classes.map_or(0, |c| c[row])).collect();
        let rows = |places: Vec<usize>| places.into_iter().map(|place| self.rows[place]).collect();
        let parts = split::stratified(&groups, course.validation_fraction, course.seed)
            .map_err(|cause| cause.at("early_stopping"))?;
        Ok((rows(parts.train), rows(parts.test)))
    }
}

/// The settings of the loop.
pub(crate) struct Course {
    pub(crate) epochs: usize,
    pub(crate) learning_rate: f64,
    pub(crate) schedule: Schedule,
    pub(crate) early_stopping: Option<bool>,
    pub(crate) validation_fraction: f64,
    pub(crate) n_iter_no_change: Option<usize>,
    pub(crate) tol: f64,
    pub(crate) seed: u64,
}

impl Course {
    pub(crate) fn check(&self) -> Result<()> {
        settings::at_least("epochs", self.epochs, 1)?;
        settings::positive("learning_rate", self.learning_rate)?;
        settings::proper_share("validation_fraction", self.validation_fraction)?;
        settings::at_least("n_iter_no_change", self.n_iter_no_change.unwrap_or(1), 1)?;
        settings::not_negative("tol", self.tol)
    }

    /// Trains on from the end of `history`. Random choices are keyed by the epoch's place in it, so
    /// a resumed fit makes those that a longer one would have.
    pub(crate) fn run(
        &self,
        learner: &mut impl Learner,
        (examples, batch_size): (&Examples<'_>, usize),
        history: &mut History,
        context: &Context,
    ) -> Result<()> {
        let (train, held_out) = examples.split(self)?;
        let (stage, earlier) = (context.stage("epochs", self.epochs), history.training_loss.len());
        let (mut order, n_batches) = (train.clone(), train.len().div_ceil(batch_size));
        let (mut least, mut best, mut stale, mut cuts) = (f64::INFINITY, None, 0, 0);
        history.best_epoch = None;
        history.converged = self.n_iter_no_change.is_none() || self.schedule == Schedule::Cosine;
        for done in 0..self.epochs {
            let epoch = earlier + done + 1;
            order.copy_from_slice(&train);
            order.shuffle(&mut seed::stream(self.seed, epoch as u64));
            let mut loss = Loss::default();
            for (at, batch) in order.chunks(batch_size).enumerate() {
                context.check()?;
                let progress = (done as f64 + at as f64 / n_batches as f64) / self.epochs as f64;
                let rate = self.rate(epoch, progress, cuts);
                loss = loss.plus(learner.step(batch, rate, (epoch as u64) << 32 | at as u64));
                finite(loss.sum, epoch)?;
            }
            let mut watched = loss.mean();
            history.training_loss.push(watched);
            if !held_out.is_empty() {
                watched = finite(learner.assess(&held_out).mean(), epoch)?;
                history.validation_loss.push(watched);
                if watched < least {
                    drop(best.take());
                    (best, history.best_epoch) = (Some(learner.weights().clone()), Some(epoch));
                }
            }
            stage.advance_with_loss(loss.mean())?;
            stale = if watched < least - self.tol { 0 } else { stale + 1 };
            least = least.min(watched);
            let Some(patience) = self.n_iter_no_change else { continue };
            if stale >= patience || loss.sum == 0.0 {
                history.converged = true;
                if self.schedule != Schedule::Adaptive || cuts == CUTS.0 || loss.sum == 0.0 {
                    break;
                }
                (cuts, stale) = (cuts + 1, 0);
                best.iter().for_each(|best| learner.weights().clone_from(best));
            }
        }
        best.into_iter().for_each(|best| *learner.weights() = best);
        if history.validation_loss.len() != history.training_loss.len() {
            history.validation_loss.clear();
        }
        Ok(())
    }

    fn rate(&self, epoch: usize, progress: f64, cuts: i32) -> f64 {
        self.learning_rate
            * match self.schedule {
                Schedule::Constant => 1.0,
                Schedule::Adaptive => CUTS.1.powi(-cuts) * (10.0 * (1.0 - progress)).min(1.0),
                Schedule::Invscaling => (epoch as f64).sqrt().recip(),
                Schedule::Cosine => 0.5 + 0.5 * (PI * progress).cos(),
            }
    }
}

fn finite(loss: f64, epoch: usize) -> Result<f64> {
    if loss.is_finite() { Ok(loss) } else { Err(diverged(epoch)) }
}

pub(super) fn diverged(epoch: usize) -> Error {
    error!(
        Numerical,
        "training diverged by epoch {epoch}; scale the features or lower learning_rate"
    )
}
