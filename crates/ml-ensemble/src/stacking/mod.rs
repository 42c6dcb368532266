//! Stacked generalisation (Wolpert): a final estimator learns from the members' predictions.
//!
//! It only ever sees predictions for rows that the member was not fitted to, so a member that learns
//! its training rows by heart earns no trust by that.

mod last;

use std::borrow::Borrow;

use last::{Last, member_width, passed_on, with_final_input, write_predictions};
use ml_core::split::{self, Partition};
use ml_core::tasks::in_parallel;
use ml_core::{
    Accepts, ClassModel, Classes, Context, Estimator, Features, Predictor, Result, Target,
    ValueModel, seed,
};
use serde::{Deserialize, Serialize};

use crate::Members;
use crate::committee::{Committee, Member, Voice, committee_model};
use crate::parallel::for_blocks;
use crate::sampled::Supervised;
use crate::settings::{accepted_by_all, at_member, check_each, ensemble_settings, reseed_each};

macro_rules! stacking {
    (
        $(#[$doc:meta])*
        $name:ident, $task:ident, $target:ty, $bound:ident, $model:ident, $kind:literal
    ) => {
        ensemble_settings! {
            $(#[$doc])*
            pub struct $name<E, F> {
                with {
                    /// The members.
                    estimators: Vec<E>,
                    /// What learns from the members' predictions.
                    final_estimator: F,
                }
                /// The number of folds that those predictions are made in.
                cv: usize = 5,
                /// Whether the final estimator gets the original columns too.
                passthrough: bool = false,
                /// The seed of the folds.
                seed: u64 = 0,
            }
        }

        impl<E, F> $name<E, F>
        where
            E: Estimator<Target = $target, Model: $bound>,
            F: Estimator<Target = $target, Model: $bound>,
        {
            /// A stack of `estimators` under `final_estimator`, which is best a linear model.
            pub fn new(estimators: impl Members<Member = E>, final_estimator: F) -> Self {
                Self::with(estimators.into_members(), final_estimator)
            }

            ml_core::fit_methods!($task);
        }

        impl<E, F> Estimator for $name<E, F>
        where
            E: Estimator<Target = $target, Model: $bound>,
            F: Estimator<Target = $target, Model: $bound>,
        {
            type Target = $target;
            type Model = $model<E::Model, F::Model>;

            fn accepts(&self) -> Accepts {
                let last = passed_on(self.final_estimator.accepts(), self.passthrough);
                accepted_by_all(&self.estimators).and(last)
            }

            fn check_settings(&self) -> Result<()> {
                check_each(&self.estimators)?;
                self.final_estimator.check_settings().map_err(at_final)?;
                ml_core::settings::at_least("cv", self.cv, 2)
            }

            fn gives_probabilities(&self) -> bool {
                self.final_estimator.gives_probabilities()
            }

            fn reseed(&mut self, seed: u64) {
                self.seed = seed;
                reseed_each(&mut self.estimators, seed);
                self.final_estimator.reseed(seed::derive(seed, self.estimators.len() as u64));
            }

            fn learn(&self, x: Features<'_>, y: &$target, context: &Context) -> Result<Self::Model> {
                let folds = folds(x, y, self.cv, self.seed)?;
                let (committee, predictions) = fit_members(&self.estimators, x, y, &folds, context)?;
                let passthrough = self.passthrough;
                let model = with_final_input(x, &predictions, passthrough, |input| {
                    let input = input.with_optional_weights(x.weights());
                    self.final_estimator.train(input, y, &context.quiet()).map_err(at_final)
                })?;
                let model = $model { committee, last: Last { passthrough, model } };
                model.check().map(|()| model)
            }
        }

        #[doc = concat!("A fitted [`", stringify!($name), "`].")]
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $model<M, F> {
            committee: Committee<M>,
            #[serde(rename = "final")]
            last: Last<F>,
        }

        committee_model!($model<M, F>: $bound, $kind, and last);

        impl<M: $bound, F: $bound> $model<M, F> {
            /// The fitted final estimator. It reads the original columns, if they pass through, and
            /// then each member's outputs; of two classes, one column.
            pub fn final_estimator(&self) -> &F {
                &self.last.model
            }

            fn write(&self, x: Features<'_>, out: &mut [f64]) {
                self.last.with_input(&self.committee, x, |last, input| last.write_outputs(input, out));
            }

            fn check(&self) -> Result<()> {
                self.last.check(&self.committee)
            }
        }
    };
}

stacking! {
    /// Classifiers whose probabilities, or else scores, a final classifier learns from.
    StackingClassifier, classifier, Classes, ClassModel, StackingClassifierModel,
    "stacking-classifier"
}

stacking! {
    /// Regressors whose predictions a final regressor learns from.
    StackingRegressor, regressor, [f64], ValueModel, StackingRegressorModel, "stacking-regressor"
}

impl<M: ClassModel, F: ClassModel> ClassModel for StackingClassifierModel<M, F> {
    fn has_probabilities(&self) -> bool {
        self.last.model.has_probabilities()
    }

    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        if !out.is_empty() {
            self.last.with_input(&self.committee, x, |last, input| last.write_classes(input, out));
        }
    }
}

impl<M: ValueModel, F: ValueModel> ValueModel for StackingRegressorModel<M, F> {}

fn at_final(error: ml_core::Error) -> ml_core::Error {
    error.at("final_estimator")
}

/// Shuffled folds of the rows that have weight, with each class spread evenly.
fn folds<Y: Supervised + ?Sized>(
    x: Features<'_>,
    y: &Y,
    k: usize,
    seed: u64,
) -> Result<Vec<Partition>> {
    let counted = x.counted_rows();
    let groups: Vec<u32> = counted.iter().map(|&row| y.group(row)).collect();
    let mut folds = split::stratified_k_fold(&groups, k, seed).map_err(|error| error.at("cv"))?;
    let places = folds.iter_mut().flat_map(|fold| fold.train.iter_mut().chain(&mut fold.test));
    places.for_each(|place| *place = counted[*place]);
    Ok(folds)
}

/// The members fitted to all the rows, and their out-of-fold predictions, row after row.
fn fit_members<E: Estimator<Target: Supervised, Model: Predictor>>(
    estimators: &[E],
    x: Features<'_>,
    y: &E::Target,
    folds: &[Partition],
    context: &Context,
) -> Result<(Committee<E::Model>, Vec<f64>)> {
    let stage = context.stage("fits", estimators.len() * (folds.len() + 1));
    let quiet = context.quiet();
    let fit = |x: Features<'_>, y: &E::Target| {
        let constant = y.constant(x.counted_rows().into_iter());
        let members = in_parallel(estimators.len(), &|index| {
            let voice = match &constant {
                Some(outputs) => Voice::Constant(outputs.clone()),
                None => {
                    Voice::Model(estimators[index].learn(x, y, &quiet).map_err(at_member(index))?)
                }
            };
            stage.advance(1).map(|()| Member::new(voice, 1.0))
        })?;
        Committee::new(x.n_cols(), y.n_outputs(), members)
    };
    let width = estimators.len() * member_width(y.n_outputs());
    let mut predictions = vec![0.0; x.n_rows() * width];
    // One fold at a time, so that only one copy of the rows and one set of members exist at once.
    for Partition { train, test } in folds {
        let committee = fit(x.select_rows(train).view(), y.select(train).borrow())?;
        let mut held_out = vec![0.0; test.len() * width];
        let write =
            |block: Features<'_>, _, out: &mut [f64]| write_predictions(&committee, block, out);
        for_blocks(x.select_rows(test).view(), &mut held_out, &write);
        for (row, values) in test.iter().zip(held_out.chunks_exact(width)) {
            predictions[row * width..][..width].copy_from_slice(values);
        }
    }
    Ok((fit(x, y)?, predictions))
}
