//! Weighted sums of dense or sparse inputs.

use std::ops::Range;

use ml_core::linalg::add_product;
use ml_core::{Dense, Result};
use serde::{Deserialize, Serialize};

use crate::matrix::Matrix;
use crate::parameter::{Entry, Gradient, Initializer, Parameter, Role};
use crate::vectors::*;

#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Dense(&'a Matrix),
    /// The entries, and the number of rows.
    Sparse(&'a [Entry], usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Linear {
    /// A row for each input.
    pub(crate) weights: Parameter,
    pub(crate) bias: Parameter,
}

impl Linear {
    /// `bounds` are those of the first weights and of the first biases.
    pub(crate) fn new(
        shape: [usize; 2],
        bounds: [f32; 2],
        first: &mut Initializer,
    ) -> Result<Self> {
        Ok(Self {
            weights: first.uniform(shape, bounds[0])?,
            bias: first.uniform([1, shape[1]], bounds[1])?,
        })
    }

    pub(crate) fn n_inputs(&self) -> usize {
        self.weights.n_rows()
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.weights.n_cols()
    }

    pub(crate) fn validate(&self, shape: [usize; 2]) -> Result<()> {
        self.weights.check_shape("a layer's weights", shape)?;
        self.bias.check_shape("a layer's bias", [1, shape[1]])
    }

    pub(crate) fn forward(&self, input: Input<'_>, out: &mut Matrix) {
        match input {
            Input::Dense(input) => {
                out.reshape(input.n_rows(), self.n_outputs());
                self.forward_rows(input, 0..input.n_rows(), out);
            }
            Input::Sparse(entries, n_rows) => {
                out.reshape(n_rows, self.n_outputs());
                self.fill_with_bias(out.values_mut());
                vectorised!(gather(entries, &self.weights, out));
            }
        }
    }

    pub(crate) fn forward_rows(&self, input: &Matrix, rows: Range<usize>, out: &mut Matrix) {
        let out = out.rows_mut(rows.clone());
        self.fill_with_bias(out);
        add_product(out, input.left().rows(rows), self.weights.right());
    }

    pub(crate) fn fill_with_bias(&self, out: &mut [f32]) {
        vectorised!(repeat(self.bias.values(), out));
    }

    pub(crate) fn backward(&self, deltas: &Matrix, input_deltas: &mut Matrix) {
        input_deltas.reset(deltas.n_rows(), self.n_inputs());
        self.add_backward(deltas.left(), input_deltas.values_mut());
    }

    pub(crate) fn add_backward(&self, deltas: Dense<'_, f32>, input_deltas: &mut [f32]) {
        add_product(input_deltas, deltas, self.weights.transposed.right());
    }

    pub(crate) fn parameters(&mut self, role: Role) -> [(&mut Parameter, Role); 2] {
        [(&mut self.weights, role), (&mut self.bias, Role::Bias)]
    }

    pub(crate) fn gradients<'a>(input: Input<'a>, deltas: &'a Matrix) -> [Gradient<'a>; 2] {
        let weights = match input {
            Input::Dense(input) => Gradient::Dense(input, deltas),
            Input::Sparse(entries, _) => Gradient::Sparse(entries, deltas),
        };
        [weights, Gradient::Sum(deltas)]
    }
}

#[inline(always)]
fn repeat<S: Simd>(simd: S, row: &[f32], out: &mut [f32]) {
    for out in out.chunks_exact_mut(row.len()) {
        for at in starts(simd, row.len()) {
            store(simd, out, at, load(simd, row, at));
        }
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, entries: &[Entry], weights: &Matrix, out: &mut Matrix) {
    for entry in entries {
        let weights = weights.row(entry.col as usize);
        add_scaled(simd, out.row_mut(entry.row as usize), entry.value, weights);
    }
}
