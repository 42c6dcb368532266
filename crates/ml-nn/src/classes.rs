//! What the classifiers share.

use ml_core::{Classes, Label, Result, ensure, error};
use serde::{Deserialize, Serialize};

use crate::matrix::Matrix;
use crate::vectors::*;

/// The classes of `y` among `labels`, of which it may lack some.
pub(crate) fn known_classes<L: Label>(y: &[L], labels: &[L]) -> Result<Classes> {
    let code = |(row, label): (usize, &L)| {
        let found = labels.binary_search(label).map(|code| code as u32);
        found.map_err(|_| error!(Data, "row {row} has the label {label}, which the model lacks"))
    };
    let codes = y.iter().enumerate().map(code).collect::<Result<_>>()?;
    Classes::new(codes, labels.iter().map(L::to_string).collect::<Vec<_>>())
}

/// The classes that have had no row yet. They keep their outputs, but are never predicted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Unseen(Vec<usize>);

impl Unseen {
    pub(crate) fn all(n_classes: usize) -> Self {
        Self((0..n_classes).collect())
    }

    /// Those that are still unseen after these rows.
    pub(crate) fn after(mut self, y: &Classes, weights: Option<&[f64]>) -> Self {
        let totals = y.totals(weights);
        self.0.retain(|&class| totals[class] == 0.0);
        self
    }

    pub(crate) fn validate(&self, n_classes: usize) -> Result<()> {
        let fine = self.0.iter().all(|&class| class < n_classes);
        ensure!(fine, ModelFile, "it names a class past its {n_classes}");
        Ok(())
    }

    pub(crate) fn hide(&self, scores: &mut [f64]) {
        self.0.iter().for_each(|&class| scores[class] = f64::MIN);
    }

    /// Writes the softmax of each row of scores, in double precision.
    pub(crate) fn write_probabilities(&self, scores: &Matrix, out: &mut [f64]) {
        for (scores, out) in scores.iter().zip(out.chunks_exact_mut(scores.n_cols())) {
            out.iter_mut().zip(scores).for_each(|(out, &score)| *out = score.into());
            self.hide(out);
            ml_core::math::softmax(out);
        }
    }

    /// Writes the place of each row's highest score; of equals, the first.
    pub(crate) fn write_classes(&self, scores: &mut Matrix, out: &mut [u32]) {
        #[inline(always)]
        fn kernel<S: Simd>(simd: S, unseen: &[usize], scores: &mut Matrix, out: &mut [u32]) {
            let n_classes = scores.n_cols();
            for (row, out) in out.iter_mut().enumerate() {
                let scores = scores.row_mut(row);
                unseen.iter().for_each(|&class| scores[class] = f32::NEG_INFINITY);
                *out = argmax(simd, scores, n_classes);
            }
        }
        vectorised!(kernel(&self.0, scores, out));
    }
}
