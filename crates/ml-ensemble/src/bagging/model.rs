//! Fitted bagging, with its out-of-bag predictions.

use ml_core::sample::{Bag, OutOfBag};
use ml_core::{ClassModel, Classes, Features, Predictor, Result, ValueModel, file};
use serde::{Deserialize, Serialize};

use crate::committee::{Add, Committee, Member, committee_model};
use crate::parallel::for_blocks;

/// A fitted [`BaggingClassifier`](crate::BaggingClassifier).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaggingClassifierModel<M> {
    soft: bool,
    committee: Committee<M>,
    out_of_bag: Option<OutOfBag>,
}

committee_model!(BaggingClassifierModel<M>: ClassModel, "bagging-classifier");

impl<M: ClassModel> BaggingClassifierModel<M> {
    pub(super) fn new(
        committee: Committee<M>,
        bags: Option<&[Bag]>,
        x: Features<'_>,
        y: &Classes,
    ) -> Result<Self> {
        let soft = committee.has_probabilities();
        let means = bags.map(|bags| out_of_bag_means(&committee, Member::counter(soft), bags, x));
        let out_of_bag = means.map(|means| OutOfBag::of_classes(means, x, y)).transpose()?;
        Ok(Self { soft, committee, out_of_bag })
    }

    /// The accuracy of the out-of-bag predictions. `None` unless `oob_score` was set and some row
    /// was left out.
    pub fn oob_score(&self) -> Option<f64> {
        self.out_of_bag.as_ref()?.score()
    }

    /// For each training row, the probabilities from the members that did not draw it, if there are
    /// any. Empty unless `oob_score` was set.
    pub fn oob_predictions(&self) -> Vec<Option<&[f64]>> {
        self.out_of_bag.iter().flat_map(|rows| rows.predictions(self.n_outputs())).collect()
    }

    fn write(&self, x: Features<'_>, out: &mut [f64]) {
        self.committee.write_mean(x, Member::counter(self.soft), out);
    }

    fn check(&self) -> Result<()> {
        self.committee.check_soft(self.soft)
    }
}

impl<M: ClassModel> ClassModel for BaggingClassifierModel<M> {}

/// A fitted [`BaggingRegressor`](crate::BaggingRegressor).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaggingRegressorModel<M> {
    committee: Committee<M>,
    out_of_bag: Option<OutOfBag>,
}

committee_model!(BaggingRegressorModel<M>: ValueModel, "bagging-regressor");

impl<M: ValueModel> BaggingRegressorModel<M> {
    pub(super) fn new(
        committee: Committee<M>,
        bags: Option<&[Bag]>,
        x: Features<'_>,
        y: &[f64],
    ) -> Result<Self> {
        let means = bags.map(|bags| out_of_bag_means(&committee, Member::add_outputs, bags, x));
        let out_of_bag = means.map(|means| OutOfBag::of_values(means, x, y)).transpose()?;
        Ok(Self { committee, out_of_bag })
    }

    /// R² of the out-of-bag predictions. `None` unless `oob_score` was set and the rows that were
    /// left out differ in their targets.
    pub fn oob_score(&self) -> Option<f64> {
        self.out_of_bag.as_ref()?.score()
    }

    /// For each training row, the mean of the members that did not draw it, if there are any.
    /// Empty unless `oob_score` was set.
    pub fn oob_predictions(&self) -> Vec<Option<f64>> {
        let rows = self.out_of_bag.iter().flat_map(|rows| rows.predictions(1));
        rows.map(|row| Some(row?[0])).collect()
    }

    fn write(&self, x: Features<'_>, out: &mut [f64]) {
        self.committee.write_mean(x, Member::add_outputs, out);
    }

    fn check(&self) -> Result<()> {
        file::check_len("a prediction", self.committee.n_outputs, 1)
    }
}

impl<M: ValueModel> ValueModel for BaggingRegressorModel<M> {}

/// Each member predicts only the rows that it did not draw.
fn out_of_bag_means<M: Predictor>(
    committee: &Committee<M>,
    add: Add<M>,
    bags: &[Bag],
    x: Features<'_>,
) -> Vec<f64> {
    let width = committee.n_outputs;
    let mut means = vec![0.0; x.n_rows() * width];
    for_blocks(x, &mut means, &|block, first, sums| {
        for (member, bag) in committee.members.iter().zip(bags) {
            let rows: Vec<_> = (0..block.n_rows()).filter(|row| !bag.holds(first + row)).collect();
            let mut outputs = vec![0.0; rows.len() * width];
            if !rows.is_empty() {
                add(member, block.select_rows(&rows).view(), 1.0, &mut outputs);
            }
            for (row, outputs) in rows.iter().zip(outputs.chunks_exact(width)) {
                sums[row * width..]
                    .iter_mut()
                    .zip(outputs)
                    .for_each(|(sum, output)| *sum += output);
            }
        }
        OutOfBag::average(sums, width, first, bags);
    });
    means
}
