//! What a network learns: its first values, and its gradient.

use std::ops::{Deref, Range};

use ml_core::linalg::add_product;
use ml_core::rand::RngExt;
use ml_core::seed::{self, Random};
use ml_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::matrix::Matrix;
use crate::vectors::*;

/// Training holds about four copies of each: 4 GB at this limit.
const MAX_WEIGHTS: usize = 250_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Parameter {
    pub(crate) values: Matrix,
    /// For the backward pass, so only while training and in the role of [`Role::Weights`].
    #[serde(skip)]
    pub(crate) transposed: Matrix,
}

impl Deref for Parameter {
    type Target = Matrix;

    #[inline(always)]
    fn deref(&self) -> &Matrix {
        &self.values
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Weights that the gradient flows back through.
    Weights,
    /// Weights on the data itself.
    InputWeights,
    /// It does not decay.
    Bias,
    /// Only the rows that a batch uses are updated, and it does not decay.
    Table,
}

/// Draws a network's first weights, and refuses too many.
pub(crate) struct Initializer {
    random: Random,
    n_weights: usize,
}

impl Initializer {
    pub(crate) fn new(seed: u64) -> Self {
        Self { random: seed::stream(seed, 0), n_weights: 0 }
    }

    pub(crate) fn uniform(
        &mut self,
        [n_rows, n_cols]: [usize; 2],
        bound: f32,
    ) -> Result<Parameter> {
        self.n_weights = self.n_weights.saturating_add(n_rows.saturating_mul(n_cols));
        ensure!(
            self.n_weights <= MAX_WEIGHTS,
            Limit,
            "a layer of {n_rows} by {n_cols} takes the network past the limit of {MAX_WEIGHTS} \
             weights; use fewer inputs or smaller layers"
        );
        let mut values = Matrix::zeros(n_rows, n_cols);
        for row in 0..n_rows {
            values.row_mut(row)[..n_cols]
                .fill_with(|| bound * (2.0 * self.random.random::<f32>() - 1.0));
        }
        Ok(Parameter { values, transposed: Matrix::default() })
    }
}

/// One stored value of a sparse input.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) col: u32,
    pub(crate) row: u32,
    pub(crate) value: f32,
}

/// A parameter's gradient, as the factors that the backward pass left. The optimiser multiplies them
/// a few rows at a time and uses those at once, so a whole gradient is never stored.
#[derive(Clone, Copy)]
pub(crate) enum Gradient<'a> {
    /// The inputs, transposed, times the deltas.
    Dense(&'a Matrix, &'a Matrix),
    /// The same for sparse inputs, sorted by column.
    Sparse(&'a [Entry], &'a Matrix),
    /// The sum of the rows of the deltas.
    Sum(&'a Matrix),
}

impl Gradient<'_> {
    /// Adds some of its rows to `out`.
    pub(crate) fn add_to(&self, rows: Range<usize>, out: &mut [f32]) {
        match *self {
            Self::Dense(inputs, deltas) => {
                add_product(out, inputs.left().transpose().rows(rows), deltas.right());
            }
            Self::Sparse(_, deltas) => {
                let entries = self.entries(rows.clone());
                vectorised!(scatter(entries, rows.start, deltas, out));
            }
            Self::Sum(deltas) => vectorised!(sum_rows(deltas, out)),
        }
    }

    /// The sparse inputs that touch `rows` of the parameter.
    pub(crate) fn entries(&self, rows: Range<usize>) -> &[Entry] {
        let Self::Sparse(entries, _) = self else { return &[] };
        let place = |row: usize| entries.partition_point(|entry| (entry.col as usize) < row);
        &entries[place(rows.start)..place(rows.end)]
    }
}

#[inline(always)]
fn scatter<S: Simd>(simd: S, entries: &[Entry], first: usize, deltas: &Matrix, out: &mut [f32]) {
    for entry in entries {
        let out = &mut out[(entry.col as usize - first) * deltas.width()..];
        add_scaled(simd, out, entry.value, deltas.row(entry.row as usize));
    }
}

#[inline(always)]
fn sum_rows<S: Simd>(simd: S, deltas: &Matrix, out: &mut [f32]) {
    for row in 0..deltas.n_rows() {
        add_scaled(simd, out, 1.0, deltas.row(row));
    }
}
