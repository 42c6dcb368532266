//! The final estimator of a stack, and what it reads.

use ml_core::{Accepts, Dense, Features, Predictor, Result, ensure, file, scratch};
use serde::{Deserialize, Serialize};

use crate::columns;
use crate::committee::Committee;

/// The final estimator's limits on the ensemble's input.
pub(super) fn passed_on(last: Accepts, passthrough: bool) -> Accepts {
    if passthrough { last } else { Accepts { weights: last.weights, ..Accepts::ALL } }
}

/// Of two classes, one number says all.
pub(super) fn member_width(n_outputs: usize) -> usize {
    if n_outputs == 2 { 1 } else { n_outputs }
}

/// Writes what the final estimator reads of each member, side by side.
pub(super) fn write_predictions<M: Predictor>(
    committee: &Committee<M>,
    x: Features<'_>,
    out: &mut [f64],
) {
    let (n_outputs, width) = (committee.n_outputs, member_width(committee.n_outputs));
    let mut outputs = scratch::zeros(x.n_rows() * n_outputs);
    for (index, member) in committee.members.iter().enumerate() {
        member.write_outputs(x, &mut outputs);
        let rows = out.chunks_exact_mut(width * committee.members.len());
        for (out, outputs) in rows.zip(outputs.chunks_exact_mut(n_outputs)) {
            // A class without rows may score minus infinity, which no estimator takes.
            let lowest = outputs.iter().copied().filter(|o| o.is_finite()).fold(0.0, f64::min);
            outputs.iter_mut().for_each(|output| *output = output.max(lowest));
            match *outputs {
                // The second class's probability or, of scores, its lead.
                [first, second] => out[index] = (1.0 + second - first) / 2.0,
                _ => out[index * width..][..width].copy_from_slice(outputs),
            }
        }
    }
}

pub(super) fn with_final_input<R>(
    x: Features<'_>,
    predictions: &[f64],
    passthrough: bool,
    read: impl FnOnce(Features<'_>) -> R,
) -> R {
    let width = predictions.len() / x.n_rows();
    if !passthrough {
        return read(Dense::from_rows(predictions, x.n_rows(), width).into());
    }
    columns::with_appended(x, predictions, width, |all| read(all.with_categorical(x.categorical())))
}

/// The fitted final estimator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Last<F> {
    pub(super) passthrough: bool,
    pub(super) model: F,
}

impl<F: Predictor> Last<F> {
    pub(super) fn accepts(&self) -> Accepts {
        passed_on(self.model.accepts(), self.passthrough)
    }

    pub(super) fn converged(&self) -> bool {
        self.model.converged()
    }

    pub(super) fn validate(&self) -> Result<()>
    where
        F: ml_core::Saved,
    {
        self.model.validate()
    }

    pub(super) fn with_input<M: Predictor>(
        &self,
        committee: &Committee<M>,
        x: Features<'_>,
        read: impl FnOnce(&F, Features<'_>),
    ) {
        let width = committee.members.len() * member_width(committee.n_outputs);
        let mut predictions = scratch::zeros(x.n_rows() * width);
        write_predictions(committee, x, &mut predictions);
        with_final_input(x, &predictions, self.passthrough, |input| read(&self.model, input));
    }

    pub(super) fn check<M: Predictor>(&self, committee: &Committee<M>) -> Result<()> {
        let Committee { n_features, n_outputs, members } = committee;
        let aligned = members.iter().all(|member| member.n_outputs() == *n_outputs);
        ensure!(aligned, ModelFile, "the members differ in their outputs");
        let passed = if self.passthrough { *n_features } else { 0 };
        let expected = passed.saturating_add(members.len() * member_width(*n_outputs));
        file::check_len("the final estimator's input", self.model.n_features(), expected)?;
        file::check_len("the final estimator's output", self.model.n_outputs(), *n_outputs)
    }
}
