//! The fitted logistic regression.

use ml_core::nalgebra::DMatrixView;
use ml_core::{
    Accepts, ClassModel, Features, Model, Predictor, Result, Saved, ensure, math, scratch, simd,
};
use serde::{Deserialize, Serialize};

use super::wald::Inference;
use super::{Separation, softmax};
use crate::passes::LinearMap;

/// A fitted [`LogisticClassifier`](super::LogisticClassifier).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogisticClassifierModel {
    /// The scores of the classes that are present, less the first if that is the reference.
    pub(super) map: LinearMap<'static>,
    /// Whether each class had any weight. The others have probability 0.
    pub(super) present: Vec<bool>,
    pub(super) converged: bool,
    pub(super) separation: Option<Separation>,
    #[serde(default)]
    pub(super) separating: Vec<usize>,
    pub(super) inference: Option<Inference>,
}

impl LogisticClassifierModel {
    /// A row of coefficients for each of [`scored_classes`](Self::scored_classes).
    pub fn coefficients(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(&self.map.weights, self.map.offsets.len(), self.n_features())
    }

    /// The constant term of each row of coefficients.
    pub fn intercepts(&self) -> &[f64] {
        self.map.uncentred_offsets()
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

    /// Under quasi-complete separation, the columns whose coefficients grow without end.
    pub fn separating_columns(&self) -> &[usize] {
        &self.separating
    }

    pub(super) fn present_classes(&self) -> impl Iterator<Item = usize> {
        (0..self.present.len()).filter(|&class| self.present[class])
    }

    fn n_references(&self) -> usize {
        self.present_classes().count() - self.map.offsets.len()
    }

    /// Writes the class of each row, and returns whether all the scores were finite.
    fn classify(&self, x: Features<'_>, out: &mut [u32]) -> bool {
        let (width, first) = (self.map.offsets.len(), self.n_references());
        let mut scores = scratch::zeros(x.n_rows() * width);
        self.map.write(x, &mut scores);
        simd::dispatch!(simd::level(), simd => {
            if width == 1 {
                for (out, &score) in out.iter_mut().zip(scores.iter()) {
                    *out = first as u32 * u32::from(score > 0.0);
                }
            } else {
                for (out, scores) in out.iter_mut().zip(scores.chunks_exact(width)) {
                    let best = softmax::best(simd, scores);
                    *out = (best + first) as u32 * u32::from(first == 0 || scores[best] > 0.0);
                }
            }
        });
        if self.present.contains(&false) {
            let class = |place: u32| self.present_classes().nth(place as usize).unwrap_or(0) as u32;
            out.iter_mut().for_each(|place| *place = class(*place));
        }
        math::all_finite(&scores)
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
        self.map.block_rows(x)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let (width, first) = (self.map.offsets.len(), self.n_references());
        let mut scores = scratch::zeros(x.n_rows() * width);
        self.map.write(x, &mut scores);
        for (out, scores) in
            out.chunks_exact_mut(self.present.len()).zip(scores.chunks_exact(width))
        {
            out[0] = 0.0;
            out[first..][..width].copy_from_slice(scores);
            math::softmax(&mut out[..first + width]);
            // Spreads the probabilities to their classes, from the last.
            let mut next = first + width;
            for class in (0..out.len()).rev().take_while(|_| first + width < self.present.len()) {
                next -= usize::from(self.present[class]);
                out[class] = if self.present[class] { out[next] } else { 0.0 };
            }
        }
    }
}

impl ClassModel for LogisticClassifierModel {
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        self.classify(x, out);
    }

    fn classes_into(&self, x: Features<'_>, out: &mut [u32]) -> Result<()> {
        self.map_unchecked_blocks(x, 1, out, |block, out| self.classify(block, out))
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
