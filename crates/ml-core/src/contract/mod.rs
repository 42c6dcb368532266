//! The contract that every estimator keeps, as one seeded property-test suite.
//!
//! `Contract::classifier(ForestClassifier::new()).samples().check()` runs every [`Rule`] on small
//! generated data sets, and panics with the rule and the seed of the first that is broken. The rules
//! that hold only for some mathematics are switched by describing the estimator; any other exception
//! goes through [`Contract::except`], with its reason.

mod damage;
mod data;
mod rules;

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::any;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};

use self::data::Data;
use crate::{
    ClassModel, Classes, Estimator, Features, Predictor, Result, Saved, Target, Transformer,
    ValueModel,
};

/// One promise of the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Row-major, column-major, sparse and `f32` input agree.
    Layouts,
    /// One row and a batch agree; the class is one of highest probability; probabilities sum to 1.
    Batches,
    /// Save, load, then predict: the same bits.
    Saving,
    /// One, two and seven threads: the same bits.
    Threads,
    /// Weight k equals k copies of the row, unless the fit samples; weight 0 is always its absence.
    Weights,
    /// Shifting or rescaling a column or the target changes nothing that it should not.
    Invariance,
    /// Degenerate input gives a result or an error, and malformed input an error.
    Edges,
    /// A warm single-row prediction allocates nothing and does not touch rayon.
    Allocation,
    /// Cancelling stops the fit with the cancelled error.
    Cancelling,
    /// A damaged model file is an error or a working model, never a panic or an endless loop.
    Damage,
}

type Outputs<M> = fn(&M, Features<'_>) -> Result<Vec<f64>>;
type WriteClasses<M> = fn(&M, Features<'_>, &mut [u32]) -> Result<()>;

/// How to test one kind of estimator.
struct Kind<E: Estimator> {
    target: fn(&Data) -> <E::Target as Target>::Owned,
    outputs: Outputs<E::Model>,
    classes: Option<WriteClasses<E::Model>>,
    has_probabilities: fn(&E::Model) -> bool,
    follows_target: bool,
}

/// An estimator under test, with what is known of its mathematics.
pub struct Contract<E: Estimator> {
    estimator: E,
    kind: Kind<E>,
    tolerance: f64,
    samples: bool,
    counts: bool,
    column_offsets: bool,
    column_scales: bool,
    skipped: Vec<Rule>,
}

impl<E: Estimator<Target = Classes, Model: ClassModel + Saved>> Contract<E> {
    /// The contract of a classifier.
    pub fn classifier(estimator: E) -> Self {
        let mut contract = Self::new(estimator, Data::classes);
        contract.kind.classes = Some(E::Model::classes_into);
        contract.kind.has_probabilities = E::Model::has_probabilities;
        contract
    }
}

impl<E: Estimator<Target = [f64], Model: ValueModel + Saved>> Contract<E> {
    /// The contract of a regressor.
    pub fn regressor(estimator: E) -> Self {
        let mut contract = Self::new(estimator, |data| data.values.clone());
        contract.kind.follows_target = true;
        contract
    }
}

impl<E: Estimator<Target = (), Model: Predictor + Saved>> Contract<E> {
    /// The contract of an estimator without a target, such as an outlier detector.
    pub fn unsupervised(estimator: E) -> Self {
        Self::new(estimator, |_| ())
    }

    /// The contract of a transformer.
    pub fn transformer(estimator: E) -> Self
    where
        E::Model: Transformer,
    {
        let mut contract = Self::unsupervised(estimator);
        contract.kind.outputs = |model, x| Ok(model.transformed(x)?.to_vec());
        contract
    }
}

impl<E: Estimator<Model: Predictor + Saved>> Contract<E> {
    fn new(estimator: E, target: fn(&Data) -> <E::Target as Target>::Owned) -> Self {
        let kind = Kind {
            target,
            outputs: E::Model::outputs,
            classes: None,
            has_probabilities: |_| false,
            follows_target: false,
        };
        Self {
            estimator,
            kind,
            tolerance: 1e-9,
            samples: false,
            counts: false,
            column_offsets: true,
            column_scales: true,
            skipped: Vec::new(),
        }
    }

    /// How far outputs that agree in exact arithmetic may differ, relative to the largest: for an
    /// iterative solver, what its stopping rule allows. The default is `1e-9`.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The fit samples, folds or counts rows, so a weight is not the same as copies of the row.
    #[must_use]
    pub fn samples(self) -> Self {
        Self { samples: true, ..self }
    }

    /// The features must be counts: whole numbers, not negative.
    #[must_use]
    pub fn takes_counts(self) -> Self {
        Self { counts: true, ..self.depends_on_column_offsets().depends_on_column_scales() }
    }

    /// The mathematics changes when a column is shifted.
    #[must_use]
    pub fn depends_on_column_offsets(self) -> Self {
        Self { column_offsets: false, ..self }
    }

    /// The mathematics changes when a column is rescaled, as with any penalty or distance.
    #[must_use]
    pub fn depends_on_column_scales(self) -> Self {
        Self { column_scales: false, ..self }
    }

    /// The predictions do not simply follow when the target is shifted and rescaled.
    #[must_use]
    pub fn depends_on_target_units(mut self) -> Self {
        self.kind.follows_target = false;
        self
    }

    /// Leaves out a rule that this estimator cannot keep, for the reason given.
    #[must_use]
    pub fn except(mut self, rule: Rule, reason: &str) -> Self {
        assert!(!reason.is_empty(), "an exception needs its reason");
        self.skipped.push(rule);
        self
    }

    /// Runs the rules.
    ///
    /// # Panics
    /// At the first rule that is broken.
    pub fn check(&self) {
        type Test<E> = fn(&Contract<E>, u64);
        let rules: [(Rule, u32, Test<E>); 10] = [
            (Rule::Layouts, 6, Self::layouts_agree),
            (Rule::Batches, 4, Self::rows_and_batches_agree),
            (Rule::Saving, 4, Self::saving_keeps_the_bits),
            (Rule::Threads, 1, Self::threads_keep_the_bits),
            (Rule::Weights, 6, Self::weights_are_copies),
            (Rule::Invariance, 4, Self::units_do_not_matter),
            (Rule::Edges, 2, Self::edges_are_handled),
            (Rule::Allocation, 1, Self::one_row_allocates_nothing),
            (Rule::Cancelling, 1, Self::cancelling_stops_the_fit),
            (Rule::Damage, 1, Self::damage_is_noticed),
        ];
        for (rule, cases, test) in rules.into_iter().filter(|(r, ..)| !self.skipped.contains(r)) {
            let rng_seed = RngSeed::Fixed(rule as u64);
            let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
            let outcome = TestRunner::new(config).run(&any::<u64>().no_shrink(), |seed| {
                catch_unwind(AssertUnwindSafe(|| test(self, seed)))
                    .map_err(|_| TestCaseError::fail("see the panic above"))
            });
            if let Err(failure) = outcome {
                panic!("{} breaks the rule {rule:?}: {failure}", E::Model::KIND);
            }
        }
    }
}
