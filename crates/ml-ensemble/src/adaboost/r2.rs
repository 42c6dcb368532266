//! AdaBoost for numbers: AdaBoost.R2 (Drucker).

use ml_core::{
    Accepts, Context, Estimator, Features, Predictor, Result, ValueModel, file, scratch,
};
use serde::{Deserialize, Serialize};

use super::median::write_medians;
use super::{Booster, Rounds, Rule, round_methods};
use crate::committee::{Committee, Member, committee_model};
use crate::parallel::for_blocks;
use crate::settings::ensemble_settings;

/// The members' predictions for a run of rows are held at once, up to this many.
const HELD_VALUES: usize = 1 << 14;

/// How a row's error, as a share of the round's largest, becomes its loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AdaBoostLoss {
    /// The share itself.
    #[default]
    Linear,
    /// Its square.
    Square,
    /// `1 - exp(-share)`.
    Exponential,
}

ensemble_settings! {
    /// AdaBoost over a weak regressor, such as a tree of depth 3. It predicts the weighted median.
    pub struct AdaBoostRegressor<E> {
        with {
            /// What each member is.
            estimator: E,
        }
        /// The most members.
        n_estimators: usize = 50,
        /// The factor on each member's weight.
        learning_rate: f64 = 1.0,
        /// How an error becomes a loss: `linear`, `square` or `exponential`.
        loss: AdaBoostLoss = AdaBoostLoss::Linear,
        /// The seed of every random choice, the members' included.
        seed: u64 = 0,
    }
}

impl<E: Estimator<Target = [f64], Model: ValueModel> + Clone> AdaBoostRegressor<E> {
    /// An ensemble of `estimator`.
    pub fn new(estimator: E) -> Self {
        Self::with(estimator)
    }

    ml_core::fit_methods!(regressor);
}

impl<E: Estimator<Target = [f64], Model: ValueModel> + Clone> Estimator for AdaBoostRegressor<E> {
    type Target = [f64];
    type Model = AdaBoostRegressorModel<E::Model>;

    fn accepts(&self) -> Accepts {
        Accepts { weights: true, ..self.estimator.accepts() }
    }

    fn check_settings(&self) -> Result<()> {
        super::check_settings(&self.estimator, self.n_estimators, self.learning_rate)
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        let Self { n_estimators: n_rounds, learning_rate, loss, seed, .. } = *self;
        let booster = Booster { n_rounds, learning_rate, resample: true, seed };
        let (committee, rounds) = booster.fit(&self.estimator, &R2 { y, loss }, x, y, context)?;
        Ok(AdaBoostRegressorModel { rounds, committee })
    }
}

struct R2<'a> {
    y: &'a [f64],
    loss: AdaBoostLoss,
}

impl<M: ValueModel> Rule<M> for R2<'_> {
    fn write_losses(&self, member: &Member<M>, x: Features<'_>, losses: &mut [f64]) {
        for_blocks(x, losses, &|block, _, out| member.write_outputs(block, out));
        self.turn_into_losses(x, losses);
    }

    fn chance(&self) -> f64 {
        0.5
    }
}

impl R2<'_> {
    fn turn_into_losses(&self, x: Features<'_>, values: &mut [f64]) {
        let mut largest = f64::MIN_POSITIVE;
        for (row, (value, y)) in values.iter_mut().zip(self.y).enumerate() {
            // Halves cannot overflow.
            *value = if x.weight(row) > 0.0 { (*value / 2.0 - y / 2.0).abs() } else { 0.0 };
            largest = if *value > largest { *value } else { largest };
        }
        for value in values {
            let share = *value / largest;
            *value = match self.loss {
                AdaBoostLoss::Linear => share,
                AdaBoostLoss::Square => share * share,
                AdaBoostLoss::Exponential => -(-share).exp_m1(),
            };
        }
    }
}

/// A fitted [`AdaBoostRegressor`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdaBoostRegressorModel<M> {
    rounds: Rounds,
    committee: Committee<M>,
}

committee_model!(AdaBoostRegressorModel<M>: ValueModel, "adaboost-regressor");

impl<M: ValueModel> AdaBoostRegressorModel<M> {
    round_methods!();

    /// After each round, the value of each row.
    pub fn staged_predict<'a>(
        &'a self,
        x: impl Into<Features<'a>>,
    ) -> Result<impl Iterator<Item = Vec<f64>>> {
        let x = x.into();
        self.check_input(x)?;
        let (weights, mut values) = (self.committee.weights(), Vec::new());
        Ok(self.committee.members.iter().enumerate().map(move |(round, member)| {
            let mut out = vec![0.0; x.n_rows()];
            for_blocks(x, &mut out, &|block, _, out| member.write_outputs(block, out));
            values.extend_from_slice(&out);
            write_medians(&values, &weights[..=round], &mut out);
            out
        }))
    }

    fn write(&self, x: Features<'_>, out: &mut [f64]) {
        let members = &self.committee.members;
        let mut weights = scratch::zeros(members.len());
        weights.iter_mut().zip(members).for_each(|(weight, member)| *weight = member.weight);
        let run_rows = (HELD_VALUES / members.len()).next_power_of_two().max(64);
        for (run, out) in out.chunks_mut(run_rows).enumerate() {
            let rows = x.rows(run * run_rows..run * run_rows + out.len());
            let mut values = scratch::zeros(out.len() * members.len());
            for (member, values) in members.iter().zip(values.chunks_exact_mut(out.len())) {
                member.write_outputs(rows, values);
            }
            write_medians(&values, &weights, out);
        }
    }

    fn check(&self) -> Result<()> {
        let mut widths = self.committee.members.iter().map(Member::n_outputs);
        widths.try_for_each(|width| file::check_len("a prediction", width, self.n_outputs()))?;
        file::check_len("a prediction", self.n_outputs(), 1)
    }
}

impl<M: ValueModel> ValueModel for AdaBoostRegressorModel<M> {}
