//! The fitted logistic regression.

use ml_core::nalgebra::DMatrixView;
use ml_core::{
    Accepts, ClassModel, Features, Model, Predictor, Result, Saved, ensure, math, scratch,
};
use serde::{Deserialize, Serialize};

use super::Separation;
use super::wald::Inference;
use crate::passes::{LinearMap, block_rows};

/// A fitted [`LogisticClassifier`](super::LogisticClassifier).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogisticClassifierModel {
    /// The scores of the classes that are present, less the first if that is the reference.
    pub(super) map: LinearMap<'static>,
    /// Whether each class had any weight. The others have probability 0.
    pub(super) present: Vec<bool>,
    pub(super) converged: bool,
    pub(super) separation: Option<Separation>,
    pub(super) inference: Option<Inference>,
}

impl LogisticClassifierModel {
    /// A row of coefficients for each of [`scored_classes`](Self::scored_classes).
    pub fn coefficients(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(&self.map.weights, self.map.offsets.len(), self.n_features())
    }

    /// The constant term of each row of coefficients.
    pub fn intercepts(&self) -> &[f64] {
        &self.map.offsets
    }

    /// The class number of each row of coefficients. Of two classes, or without a penalty, the first
    /// is the reference: it has no row, and the others give log odds against it.
    pub fn scored_classes(&self) -> Vec<usize> {
        self.present_classes().skip(self.n_references()).collect()
    }

    /// How the columns separate the classes, if an unpenalised fit found that they do. The likelihood
    /// then has no maximum: the model predicts, but the sizes of its coefficients mean nothing.
    pub fn separation(&self) -> Option<Separation> {
        self.separation
    }

    pub(super) fn present_classes(&self) -> impl Iterator<Item = usize> {
        (0..self.present.len()).filter(|&class| self.present[class])
    }

    fn n_references(&self) -> usize {
        self.present_classes().count() - self.map.offsets.len()
    }

    /// Calls `visit` with the number of each row and the scores of the classes that are present.
    #[inline(always)]
    fn for_each_row(&self, x: Features<'_>, mut visit: impl FnMut(usize, &mut [f64])) {
        let (width, first) = (self.map.offsets.len(), self.n_references());
        let (mut scores, mut all) =
            (scratch::zeros(x.n_rows() * width), scratch::zeros(first + width));
        self.map.write(x, &mut scores);
        let all = &mut all[..];
        for (row, scores) in scores.chunks_exact(width).enumerate() {
            all[0] = 0.0;
            all[first..].iter_mut().zip(scores).for_each(|(out, score)| *out = *score);
            visit(row, all);
        }
    }
}

impl Model for LogisticClassifierModel {
    fn n_features(&self) -> usize {
        self.map.n_inputs()
    }

    fn accepts(&self) -> Accepts {
        crate::ACCEPTS
    }

    fn converged(&self) -> bool {
        self.converged
    }
}

impl Predictor for LogisticClassifierModel {
    fn n_outputs(&self) -> usize {
        self.present.len()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        out.fill(0.0);
        self.for_each_row(x, |row, scores| {
            math::softmax(scores);
            let out = &mut out[row * self.present.len()..];
            self.present_classes().zip(scores).for_each(|(class, share)| out[class] = *share);
        });
    }
}

impl ClassModel for LogisticClassifierModel {
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        self.for_each_row(x, |row, scores| out[row] = math::argmax(scores) as u32);
        if self.present.contains(&false) {
            let class = |place: u32| self.present_classes().nth(place as usize).unwrap_or(0) as u32;
            out.iter_mut().for_each(|place| *place = class(*place));
        }
    }
}

impl Saved for LogisticClassifierModel {
    const KIND: &'static str = "logistic-classifier";

    fn validate(&self) -> Result<()> {
        self.map.validate()?;
        let (n_present, width) = (self.present_classes().count(), self.map.offsets.len());
        let fits = n_present == width + 1 || (n_present == width && self.inference.is_none());
        ensure!(fits, ModelFile, "it has {width} scores for {n_present} classes");
        self.inference
            .as_ref()
            .map_or(Ok(()), |inference| inference.validate(self.map.weights.len() + width))
    }
}
