//! AdaBoost for classes: SAMME (Zhu, Zou, Rosset and Hastie).

use ml_core::{
    Accepts, ClassModel, Classes, Context, Estimator, Features, Predictor, Result, ensure, file,
    math, scratch,
};
use serde::{Deserialize, Serialize};

use super::{Booster, Rounds, Rule, round_methods};
use crate::committee::{Committee, Member, committee_model};
use crate::parallel::for_blocks;
use crate::settings::ensemble_settings;

ensemble_settings! {
    /// AdaBoost over a weak classifier, such as a tree of depth 1.
    pub struct AdaBoostClassifier<E> {
        with {
            /// What each member is.
            estimator: E,
        }
        /// The most members.
        n_estimators: usize = 50,
        /// The factor on each member's weight.
        learning_rate: f64 = 1.0,
        /// The seed of every random choice, the members' included.
        seed: u64 = 0,
    }
}

impl<E: Estimator<Target = Classes, Model: ClassModel> + Clone> AdaBoostClassifier<E> {
    /// An ensemble of `estimator`. One that takes no weights gets rows drawn by their weights.
    pub fn new(estimator: E) -> Self {
        Self::with(estimator)
    }

    ml_core::fit_methods!(classifier);
}

impl<E: Estimator<Target = Classes, Model: ClassModel> + Clone> Estimator
    for AdaBoostClassifier<E>
{
    type Target = Classes;
    type Model = AdaBoostClassifierModel<E::Model>;

    fn accepts(&self) -> Accepts {
        Accepts { weights: true, ..self.estimator.accepts() }
    }

    fn check_settings(&self) -> Result<()> {
        super::check_settings(&self.estimator, self.n_estimators, self.learning_rate)
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let present: Vec<bool> = y.totals(x.weights()).iter().map(|&total| total > 0.0).collect();
        let n_present = present.iter().filter(|&&present| present).count();
        let Self { n_estimators: n_rounds, learning_rate, seed, .. } = *self;
        let resample = !self.estimator.accepts().weights;
        let booster = Booster { n_rounds, learning_rate, resample, seed };
        let rule = Samme { truth: y.codes(), chance: 1.0 - 1.0 / n_present as f64 };
        let (committee, rounds) = booster.fit(&self.estimator, &rule, x, y, context)?;
        ensure!(
            super::beats(rounds.errors[0], rule.chance),
            Data,
            "the first member is no better than chance, so there is nothing to boost; \
             use a stronger one, such as a deeper tree"
        );
        Ok(AdaBoostClassifierModel { present, rounds, committee })
    }
}

struct Samme<'a> {
    truth: &'a [u32],
    chance: f64,
}

impl<M: ClassModel> Rule<M> for Samme<'_> {
    fn write_losses(&self, member: &Member<M>, x: Features<'_>, losses: &mut [f64]) {
        for_blocks(x, losses, &|block, first, losses| {
            let mut classes = scratch::zeros(losses.len());
            member.write_classes(block, &mut classes);
            for (loss, (class, truth)) in
                losses.iter_mut().zip(classes.iter().zip(&self.truth[first..]))
            {
                *loss = f64::from(class != truth);
            }
        });
    }

    fn chance(&self) -> f64 {
        self.chance
    }
}

/// A fitted [`AdaBoostClassifier`].
///
/// A class's probability is in proportion to the exponential of the weight that voted for it, which
/// is the link under which AdaBoost minimises its loss.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdaBoostClassifierModel<M> {
    /// Whether each class had training rows.
    present: Vec<bool>,
    rounds: Rounds,
    committee: Committee<M>,
}

committee_model!(AdaBoostClassifierModel<M>: ClassModel, "adaboost-classifier");

impl<M: ClassModel> AdaBoostClassifierModel<M> {
    round_methods!();

    /// After each round, the class number of each row, which indexes the classifier's `labels`.
    pub fn staged_classes<'a>(
        &'a self,
        x: impl Into<Features<'a>>,
    ) -> Result<impl Iterator<Item = Vec<usize>>> {
        self.staged(x.into(), |votes| {
            votes.chunks_exact(self.n_outputs()).map(math::argmax).collect()
        })
    }

    /// After each round, the probability of each class, in columns, for each row.
    pub fn staged_proba<'a>(
        &'a self,
        x: impl Into<Features<'a>>,
    ) -> Result<impl Iterator<Item = ml_core::DMatrix<f64>>> {
        self.staged(x.into(), |votes| {
            let (mut rows, width) = (votes.to_vec(), self.n_outputs());
            rows.chunks_exact_mut(width).for_each(|row| _ = math::softmax(row));
            ml_core::DMatrix::from_row_slice(rows.len() / width, width, &rows)
        })
    }

    fn staged<T>(
        &self,
        x: Features<'_>,
        finish: impl Fn(&[f64]) -> T,
    ) -> Result<impl Iterator<Item = T>> {
        self.check_input(x)?;
        let mut votes = vec![0.0; x.n_rows() * self.n_outputs()];
        self.clear(&mut votes);
        Ok(self.committee.members.iter().map(move |member| {
            for_blocks(x, &mut votes, &|block, _, out| member.add_vote(block, member.weight, out));
            finish(&votes)
        }))
    }

    /// No votes yet, and no chance for a class without rows.
    fn clear(&self, votes: &mut [f64]) {
        for (vote, &present) in votes.iter_mut().zip(self.present.iter().cycle()) {
            *vote = if present { 0.0 } else { f64::NEG_INFINITY };
        }
    }

    fn write_votes(&self, x: Features<'_>, votes: &mut [f64]) {
        self.clear(votes);
        self.committee.members.iter().for_each(|member| member.add_vote(x, member.weight, votes));
    }

    fn write(&self, x: Features<'_>, out: &mut [f64]) {
        self.write_votes(x, out);
        out.chunks_exact_mut(self.n_outputs()).for_each(|row| _ = math::softmax(row));
    }

    fn check(&self) -> Result<()> {
        file::check_len("present", self.present.len(), self.n_outputs())
    }
}

impl<M: ClassModel> ClassModel for AdaBoostClassifierModel<M> {
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        let mut votes = scratch::zeros(x.n_rows() * self.n_outputs());
        self.write_votes(x, &mut votes);
        math::argmax_of_rows(&votes, out);
    }
}
