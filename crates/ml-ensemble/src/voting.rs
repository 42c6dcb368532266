//! Voting and averaging among different estimators, or among models that are already fitted.

use std::collections::BTreeSet;

use ml_core::settings::not_negative;
use ml_core::tasks::in_parallel;
use ml_core::{
    Accepts, ClassModel, Classes, Classifier, Context, Estimator, Features, Fitted, Label,
    Predictor, Result, ValueModel, ensure, file,
};
use serde::{Deserialize, Serialize};

use crate::committee::{Committee, Member, Voice, committee_model};
use crate::settings::{accepted_by_all, at_member, check_each, ensemble_settings, reseed_each};
use crate::{FittedMember, Members};

/// How the members of a vote are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Voting {
    /// Soft if every member gives probabilities, otherwise hard.
    #[default]
    Auto,
    /// Each member votes for one class. The outputs are shares of the vote, not probabilities.
    Hard,
    /// The members' probabilities are averaged.
    Soft,
}

impl Voting {
    fn is_soft(self, mut has_probabilities: impl Iterator<Item = bool>) -> Result<bool> {
        let without = has_probabilities.position(|has| !has);
        ensure!(
            self != Self::Soft || without.is_none(),
            Unsupported,
            "soft voting needs probabilities, which member {} does not give; \
             turn them on there, or vote hard",
            without.unwrap_or_default()
        );
        Ok(self != Self::Hard && without.is_none())
    }
}

ensemble_settings! {
    /// A vote among classifiers.
    pub struct VotingClassifier<E> {
        with {
            /// The members.
            estimators: Vec<E>,
        }
        /// `soft` averages probabilities, `hard` counts votes, and `auto` is soft where it can be.
        voting: Voting = Voting::Auto,
        /// The weight of each member; without any, all are equal.
        weights: Option<Vec<f64>> = None,
    }
}

ensemble_settings! {
    /// The mean of several regressors.
    pub struct VotingRegressor<E> {
        with {
            /// The members.
            estimators: Vec<E>,
        }
        /// The weight of each member; without any, all are equal.
        weights: Option<Vec<f64>> = None,
    }
}

impl<E> VotingClassifier<E> {
    /// A vote among `estimators`: settings to [`fit`](Self::fit), or models to [`join`](Self::join).
    pub fn new(estimators: impl Members<Member = E>) -> Self {
        Self::with(estimators.into_members())
    }

    /// The vote of classifiers that are already fitted. Its labels are all of theirs, sorted, and a
    /// member gives 0 to those that it does not know.
    pub fn join<L: Label>(self) -> Result<Classifier<VotingClassifierModel<E::Model>, L>>
    where
        E: FittedMember<Model: ClassModel, Labels = Vec<L>>,
    {
        let (models, own_labels): (Vec<_>, Vec<_>) =
            self.estimators.into_iter().map(E::into_parts).unzip();
        let soft = self.voting.is_soft(models.iter().map(ClassModel::has_probabilities))?;
        let labels = Vec::from_iter(BTreeSet::from_iter(own_labels.iter().flatten().cloned()));
        let (n_features, mut members) = weighted(models, self.weights.as_deref())?;
        for (member, own) in members.iter_mut().zip(&own_labels) {
            let class = |label| labels.partition_point(|other| other < label);
            member.classes = (*own != labels).then(|| own.iter().map(class).collect());
        }
        let committee = Committee::new(n_features, labels.len(), members)?;
        Classifier::new(VotingClassifierModel { soft, committee }, labels)
    }
}

impl<E> VotingRegressor<E> {
    /// The mean of `estimators`: settings to [`fit`](Self::fit), or models to [`join`](Self::join).
    pub fn new(estimators: impl Members<Member = E>) -> Self {
        Self::with(estimators.into_members())
    }

    /// The mean of regressors that are already fitted.
    pub fn join(self) -> Result<Fitted<VotingRegressorModel<E::Model>>>
    where
        E: FittedMember<Model: ValueModel>,
    {
        let models = self.estimators.into_iter().map(|member| member.into_parts().0).collect();
        let (n_features, members) = weighted(models, self.weights.as_deref())?;
        Ok(Fitted::new(VotingRegressorModel { committee: Committee::new(n_features, 1, members)? }))
    }
}

impl<E: Estimator<Target = Classes, Model: ClassModel>> VotingClassifier<E> {
    ml_core::fit_methods!(classifier);

    fn is_soft(&self) -> Result<bool> {
        self.voting.is_soft(self.estimators.iter().map(E::gives_probabilities))
    }
}

impl<E: Estimator<Target = [f64], Model: ValueModel>> VotingRegressor<E> {
    ml_core::fit_methods!(regressor);
}

impl<E: Estimator<Target = Classes, Model: ClassModel>> Estimator for VotingClassifier<E> {
    type Target = Classes;
    type Model = VotingClassifierModel<E::Model>;

    fn accepts(&self) -> Accepts {
        accepted_by_all(&self.estimators)
    }

    fn check_settings(&self) -> Result<()> {
        check_each(&self.estimators)?;
        check_member_weights(self.weights.as_deref(), self.estimators.len())?;
        self.is_soft().map(drop)
    }

    fn gives_probabilities(&self) -> bool {
        self.is_soft().unwrap_or(true)
    }

    fn reseed(&mut self, seed: u64) {
        reseed_each(&mut self.estimators, seed);
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let models = fit_each(&self.estimators, x, y, context)?;
        let soft = self.voting.is_soft(models.iter().map(ClassModel::has_probabilities))?;
        let (_, members) = weighted(models, self.weights.as_deref())?;
        let committee = Committee::new(x.n_cols(), y.n_classes(), members)?;
        Ok(VotingClassifierModel { soft, committee })
    }
}

impl<E: Estimator<Target = [f64], Model: ValueModel>> Estimator for VotingRegressor<E> {
    type Target = [f64];
    type Model = VotingRegressorModel<E::Model>;

    fn accepts(&self) -> Accepts {
        accepted_by_all(&self.estimators)
    }

    fn check_settings(&self) -> Result<()> {
        check_each(&self.estimators)?;
        check_member_weights(self.weights.as_deref(), self.estimators.len())
    }

    fn reseed(&mut self, seed: u64) {
        reseed_each(&mut self.estimators, seed);
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        let models = fit_each(&self.estimators, x, y, context)?;
        let (_, members) = weighted(models, self.weights.as_deref())?;
        Ok(VotingRegressorModel { committee: Committee::new(x.n_cols(), 1, members)? })
    }
}

fn check_member_weights(weights: Option<&[f64]>, n_members: usize) -> Result<()> {
    let Some(weights) = weights else { return Ok(()) };
    let got = weights.len();
    ensure!(got == n_members, Setting, "expected {n_members} weights, one a member, got {got}");
    weights.iter().try_for_each(|&weight| not_negative("a member's weight", weight))?;
    ml_core::settings::positive("the sum of the members' weights", weights.iter().sum())
}

/// The members of a vote among `models`, and the number of columns that the first one reads.
fn weighted<M: Predictor>(
    models: Vec<M>,
    weights: Option<&[f64]>,
) -> Result<(usize, Vec<Member<M>>)> {
    ensure!(!models.is_empty(), Setting, "a vote needs at least 1 member, got 0");
    check_member_weights(weights, models.len())?;
    let member = |(at, model)| Member::new(Voice::Model(model), weights.map_or(1.0, |w| w[at]));
    Ok((models[0].n_features(), models.into_iter().enumerate().map(member).collect()))
}

fn fit_each<E: Estimator>(
    estimators: &[E],
    x: Features<'_>,
    y: &E::Target,
    context: &Context,
) -> Result<Vec<E::Model>> {
    let (stage, quiet) = (context.stage("members", estimators.len()), context.quiet());
    in_parallel(estimators.len(), &|index| {
        let model = estimators[index].learn(x, y, &quiet).map_err(at_member(index))?;
        stage.advance(1).map(|()| model)
    })
}

/// A fitted [`VotingClassifier`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VotingClassifierModel<M> {
    soft: bool,
    committee: Committee<M>,
}

committee_model!(VotingClassifierModel<M>: ClassModel, "voting-classifier");

impl<M: ClassModel> VotingClassifierModel<M> {
    fn write(&self, x: Features<'_>, out: &mut [f64]) {
        self.committee.write_mean(x, Member::counter(self.soft), out);
    }

    fn check(&self) -> Result<()> {
        self.committee.check_soft(self.soft)
    }
}

impl<M: ClassModel> ClassModel for VotingClassifierModel<M> {
    fn has_probabilities(&self) -> bool {
        self.soft
    }
}

/// A fitted [`VotingRegressor`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VotingRegressorModel<M> {
    committee: Committee<M>,
}

committee_model!(VotingRegressorModel<M>: ValueModel, "voting-regressor");

impl<M: ValueModel> VotingRegressorModel<M> {
    fn write(&self, x: Features<'_>, out: &mut [f64]) {
        self.committee.write_mean(x, Member::add_outputs, out);
    }

    fn check(&self) -> Result<()> {
        file::check_len("a prediction", self.committee.n_outputs, 1)
    }
}

impl<M: ValueModel> ValueModel for VotingRegressorModel<M> {}
