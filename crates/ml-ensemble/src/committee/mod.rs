//! Weighted members over the same rows: what every fitted ensemble here is made of.
//!
//! A block of rows is checked once and then visits the members in order while it is in the cache, so
//! the sums do not depend on the threads.

mod member;

pub use member::MemberView;
pub(crate) use member::{Add, Member, Voice};
use ml_core::{
    Accepts, ClassModel, Features, Predictor, Result, Saved, check_weights, ensure, math,
};
use serde::{Deserialize, Serialize};

use crate::settings::at_member;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Committee<M> {
    pub(crate) n_features: usize,
    pub(crate) n_outputs: usize,
    pub(crate) members: Vec<Member<M>>,
}

impl<M: Predictor> Committee<M> {
    pub(crate) fn new(
        n_features: usize,
        n_outputs: usize,
        members: Vec<Member<M>>,
    ) -> Result<Self> {
        let committee = Self { n_features, n_outputs, members };
        committee.check().map(|()| committee)
    }

    fn check(&self) -> Result<()> {
        for (index, member) in self.members.iter().enumerate() {
            member.check(self.n_features, self.n_outputs).map_err(at_member(index))?;
        }
        let most = self.members.iter().map(Member::n_outputs).sum();
        ensure!((1..=most).contains(&self.n_outputs), Shape, "the members lack some outputs");
        check_weights(&self.weights(), self.members.len())
    }

    pub(crate) fn validate(&self) -> Result<()>
    where
        M: Saved,
    {
        self.members.iter().try_for_each(Member::validate)?;
        self.check()
    }

    pub(crate) fn models(&self) -> impl Iterator<Item = &M> {
        self.members.iter().filter_map(Member::model)
    }

    pub(crate) fn weights(&self) -> Vec<f64> {
        self.members.iter().map(|member| member.weight).collect()
    }

    pub(crate) fn accepts(&self) -> Accepts {
        self.models().map(M::accepts).fold(Accepts::ALL, Accepts::and)
    }

    /// Writes the weighted mean of what `add` gives for each member.
    pub(crate) fn write_mean(&self, x: Features<'_>, add: Add<M>, out: &mut [f64]) {
        let total: f64 = self.members.iter().map(|member| member.weight).sum();
        // Weights that sum to less than 1 cannot overflow, and a power of two rounds nothing.
        let unit = 0.5 / math::power_of_two_below(total);
        out.fill(0.0);
        for member in self.members.iter().filter(|member| member.weight > 0.0) {
            add(member, x, member.weight * unit, out);
        }
        out.iter_mut().for_each(|sum| *sum /= total * unit);
    }
}

impl<M: ClassModel> Committee<M> {
    pub(crate) fn has_probabilities(&self) -> bool {
        self.members.iter().all(Member::has_probabilities)
    }

    pub(crate) fn check_soft(&self, soft: bool) -> Result<()> {
        let fine = !soft || self.has_probabilities();
        ensure!(fine, ModelFile, "it averages probabilities that a member does not give");
        Ok(())
    }
}

/// Implements the model traits for a type with a `committee`, a method `write` for its outputs and
/// a method `check` for whatever else it saves.
macro_rules! committee_model {
    ($name:ident<$($generic:ident),+>: $task:ident, $kind:literal $(, and $last:ident)?) => {
        impl<$($generic: $task),+> $name<$($generic),+> {
            /// The fitted members, in order. One whose rows were all of a single class has no
            /// model, and is left out.
            pub fn estimators(&self) -> impl Iterator<Item = &M> {
                self.committee.models()
            }

            /// As [`estimators`](Self::estimators), with each one's weight and columns.
            pub fn members(&self) -> impl Iterator<Item = $crate::MemberView<'_, M>> {
                self.committee.members.iter().filter_map($crate::committee::Member::view)
            }
        }

        impl<$($generic: $task),+> ml_core::Model for $name<$($generic),+> {
            fn n_features(&self) -> usize {
                self.committee.n_features
            }

            fn accepts(&self) -> ml_core::Accepts {
                self.committee.accepts()$(.and(self.$last.accepts()))?
            }

            fn converged(&self) -> bool {
                self.committee.models().all(M::converged) $(&& self.$last.converged())?
            }
        }

        impl<$($generic: $task),+> ml_core::Predictor for $name<$($generic),+> {
            fn n_outputs(&self) -> usize {
                self.committee.n_outputs
            }

            fn block_rows(&self, x: ml_core::Features<'_>) -> usize {
                $crate::parallel::block_rows(x)
            }

            fn write_outputs(&self, x: ml_core::Features<'_>, out: &mut [f64]) {
                if !out.is_empty() {
                    self.write(x, out);
                }
            }
        }

        impl<$($generic: $task + ml_core::Saved),+> ml_core::Saved for $name<$($generic),+> {
            const KIND: &'static str = $kind;

            fn validate(&self) -> ml_core::Result<()> {
                self.committee.validate()?;
                $(self.$last.validate()?;)?
                self.check()
            }
        }
    };
}

pub(crate) use committee_model;
