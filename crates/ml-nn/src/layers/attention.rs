//! Dot-product attention (Luong, Pham and Manning, 2015).
//!
//! A row of `joined` holds a query and then its context: the mean of some rows of `memory`, weighted
//! by the softmax of their products with the query.

use std::ops::Range;

use ml_core::linalg::padded;

use super::Signal;
use crate::matrix::Matrix;
use crate::vectors::*;

#[derive(Default)]
pub(crate) struct Attention {
    /// The rows of the memory that each query sees.
    spans: Vec<Range<usize>>,
    /// The weights of each query in turn, padded.
    weights: Vec<f32>,
}

impl Attention {
    pub(crate) fn forward(
        &mut self,
        spans: impl Iterator<Item = Range<usize>>,
        memory: &Matrix,
        joined: &mut Matrix,
    ) {
        self.spans.clear();
        self.spans.extend(spans);
        self.weights.resize(self.spans.iter().map(|span| padded::<f32>(span.len())).sum(), 0.0);
        vectorised!(attend(self, memory, joined));
    }

    /// Adds to the deltas of the memory and of the queries.
    pub(crate) fn backward(&self, joined: &mut Signal, memory: &mut Signal) {
        vectorised!(blame(self, joined, memory));
    }
}

#[inline(always)]
fn attend<S: Simd>(simd: S, attention: &mut Attention, memory: &Matrix, joined: &mut Matrix) {
    let mut rest = &mut attention.weights[..];
    for (row, span) in attention.spans.iter().enumerate() {
        let weights;
        (weights, rest) = rest.split_at_mut(padded::<f32>(span.len()));
        let (query, context) = joined.row_mut(row).split_at_mut(memory.n_cols());
        for (weight, key) in weights.iter_mut().zip(span.clone()) {
            *weight = dot(simd, query, memory.row(key));
        }
        softmax(simd, weights, span.len(), 1.0);
        context.fill(0.0);
        for (&weight, key) in weights.iter().zip(span.clone()) {
            add_scaled(simd, context, weight, memory.row(key));
        }
    }
}

#[inline(always)]
fn blame<S: Simd>(simd: S, attention: &Attention, joined: &mut Signal, memory: &mut Signal) {
    let (size, mut weights) = (memory.values.n_cols(), &attention.weights[..]);
    for (row, span) in attention.spans.iter().enumerate() {
        let (query, context) = joined.values.row(row).split_at(size);
        let (of_query, of_context) = joined.deltas.row_mut(row).split_at_mut(size);
        let mean = dot(simd, of_context, context);
        for (&weight, key) in weights.iter().zip(span.clone()) {
            let of_score = weight * (dot(simd, of_context, memory.values.row(key)) - mean);
            add_scaled(simd, of_query, of_score, memory.values.row(key));
            add_scaled(simd, memory.deltas.row_mut(key), of_score, query);
            add_scaled(simd, memory.deltas.row_mut(key), weight, of_context);
        }
        weights = &weights[padded::<f32>(span.len())..];
    }
}
