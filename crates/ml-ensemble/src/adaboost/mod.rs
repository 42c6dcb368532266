//! AdaBoost: each member is fitted with more weight on the rows that the last one got wrong.
//!
//! The rounds differ only in their row weights, so a tree ranks its columns once for all of them.
//! Weights are only ever multiplied by numbers up to 1 and then rescaled, so they cannot overflow.

mod median;
mod r2;
mod samme;

use std::fmt;

use ml_core::sample::Bootstrap;
use ml_core::{Context, Estimator, Features, Predictor, Result, seed, settings};
pub use r2::{AdaBoostLoss, AdaBoostRegressor, AdaBoostRegressorModel};
pub use samme::{AdaBoostClassifier, AdaBoostClassifierModel};
use serde::{Deserialize, Serialize};

use crate::committee::{Committee, Member};
use crate::sampled::{SampleFitter, Supervised};
use crate::settings::{at_member, check_copies};

/// Why boosting ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// It has all `n_estimators` members.
    AllRounds,
    /// The last member makes no mistake.
    PerfectFit,
    /// The next member was no better than chance.
    NoBetterThanChance,
    /// The rows that the next member got wrong had lost all their weight.
    WeightsVanished,
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AllRounds => "every round was done",
            Self::PerfectFit => "a member fits the training rows perfectly",
            Self::NoBetterThanChance => "the next member was no better than chance",
            Self::WeightsVanished => "the row weights vanished; lower learning_rate",
        })
    }
}

/// How the rounds went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rounds {
    errors: Vec<f64>,
    stop_reason: StopReason,
}

/// The methods of both fitted models that describe the rounds.
macro_rules! round_methods {
    () => {
        /// The weight of each member in the vote.
        pub fn estimator_weights(&self) -> Vec<f64> {
            self.committee.weights()
        }

        /// The error of each member, from 0 to 1, under the row weights of its round.
        pub fn estimator_errors(&self) -> &[f64] {
            &self.rounds.errors
        }

        /// Why boosting ended.
        pub fn stop_reason(&self) -> super::StopReason {
            self.rounds.stop_reason
        }
    };
}

use round_methods;

fn check_settings(estimator: &impl Estimator, n_rounds: usize, learning_rate: f64) -> Result<()> {
    check_copies(estimator, n_rounds)?;
    settings::positive("learning_rate", learning_rate)?;
    // Far beyond use, and low enough that the members' weights have a finite sum.
    settings::between("learning_rate", learning_rate, 0.0, 1e6)
}

/// A member that repeats the last one is at chance exactly, but for rounding.
fn beats(error: f64, chance: f64) -> bool {
    error <= chance * (1.0 - 1e-10)
}

/// What tells SAMME from R2.
trait Rule<M> {
    /// Writes each row's loss, from 0 to 1.
    fn write_losses(&self, member: &Member<M>, x: Features<'_>, losses: &mut [f64]);

    /// The mean loss of guessing.
    fn chance(&self) -> f64;
}

/// The settings of either task.
struct Booster {
    n_rounds: usize,
    learning_rate: f64,
    /// Whether a member gets rows drawn by their weights, and not the weights themselves.
    resample: bool,
    seed: u64,
}

impl Booster {
    fn fit<E: Estimator<Target: Supervised, Model: Predictor> + Clone>(
        &self,
        estimator: &E,
        rule: &impl Rule<E::Model>,
        x: Features<'_>,
        y: &E::Target,
        context: &Context,
    ) -> Result<(Committee<E::Model>, Rounds)> {
        let fitter = SampleFitter::new(estimator, x, y, true, context)?;
        let stage = context.stage("members", self.n_rounds);
        let mut rows = Rows::new(x);
        let mut members: Vec<Member<E::Model>> = Vec::new();
        let mut rounds = Rounds { errors: Vec::new(), stop_reason: StopReason::AllRounds };
        while members.len() < self.n_rounds && rounds.stop_reason == StopReason::AllRounds {
            let seed = seed::derive(self.seed, members.len() as u64);
            let drawn = self.resample.then(|| rows.draw(x, seed));
            let voice = fitter.fit(drawn.as_ref().unwrap_or(&rows.weights), None, seed);
            let mut member = Member::new(voice.map_err(at_member(members.len()))?, 1.0);
            member.check(x.n_cols(), y.n_outputs()).map_err(at_member(members.len()))?;
            rule.write_losses(&member, x, &mut rows.losses);
            let (error, chance) = (rows.error(), rule.chance());
            stage.advance_with_loss(error)?;

            if !beats(error, chance) {
                rounds.stop_reason = StopReason::NoBetterThanChance;
            } else if error > 0.0 {
                let odds = ((1.0 - error).ln() - error.ln()) + (chance / (1.0 - chance)).ln();
                member.weight = self.learning_rate * odds;
                rows.reweight(member.weight);
            } else if (0..x.n_rows()).any(|row| x.weight(row) > 0.0 && rows.losses[row] > 0.0) {
                rounds.stop_reason = StopReason::WeightsVanished;
            } else {
                // The formula's weight is infinite, which would silence the others.
                let strongest = members.iter().map(|member| member.weight).reduce(f64::max);
                member.weight = strongest.unwrap_or(-f64::EPSILON.ln());
                rounds.stop_reason = StopReason::PerfectFit;
            }
            let is_useful =
                matches!(rounds.stop_reason, StopReason::AllRounds | StopReason::PerfectFit);
            if is_useful || members.is_empty() {
                members.push(member);
                rounds.errors.push(error);
            }
        }
        Ok((Committee::new(x.n_cols(), y.n_outputs(), members)?, rounds))
    }
}

/// The weight of each row, and its loss under the newest member.
struct Rows {
    weights: Vec<f64>,
    losses: Vec<f64>,
    /// The weights keep their first sum, so that a member's penalty means what it would alone.
    total: f64,
}

impl Rows {
    fn new(x: Features<'_>) -> Self {
        let weights: Vec<f64> = (0..x.n_rows()).map(|row| x.weight(row)).collect();
        Self { total: weights.iter().sum(), losses: vec![0.0; weights.len()], weights }
    }

    fn draw(&self, x: Features<'_>, seed: u64) -> Vec<f64> {
        let counts = Bootstrap::new(x.with_weights(&self.weights), 1.0).draw(seed);
        counts.into_iter().map(f64::from).collect()
    }

    fn error(&self) -> f64 {
        let weighted = self.weights.iter().zip(&self.losses).map(|(weight, loss)| weight * loss);
        weighted.sum::<f64>() / self.total
    }

    /// Multiplies each weight by `exp(step * loss)`, and restores their sum.
    fn reweight(&mut self, step: f64) {
        let counted = self.weights.iter().zip(&self.losses).filter(|row| *row.0 > 0.0);
        let worst = counted.fold(0.0, |worst, (_, &loss)| if loss > worst { loss } else { worst });
        // A class is either right or wrong, which needs no exponential for each row.
        let (ends, mut total) = ([(-step * worst).exp(), 1.0], 0.0);
        for (weight, &loss) in self.weights.iter_mut().zip(&self.losses) {
            *weight *= match loss * (worst - loss) > 0.0 {
                true => (step * (loss - worst)).exp(),
                false => ends[usize::from(loss > 0.0)],
            };
            total += *weight;
        }
        self.weights.iter_mut().for_each(|weight| *weight = *weight / total * self.total);
    }
}
