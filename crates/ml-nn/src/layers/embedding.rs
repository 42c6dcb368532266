//! A vector for each token, and the linear map that the next layer begins with.
//!
//! That map is applied once to each distinct token of a batch and not at every position, which saves
//! half the work on words and nearly all of it on letters.

use ml_core::Result;
use serde::{Deserialize, Serialize};

use super::{Input, Linear, Signal};
use crate::parameter::{Entry, Gradient, Initializer, Parameter, Role};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Embedding {
    /// A row for each code.
    table: Parameter,
    projection: Linear,
}

#[derive(Default)]
pub(crate) struct Lookup {
    /// Each position under its code, for sorting.
    keys: Vec<u64>,
    distinct: Vec<Entry>,
    vectors: Signal,
    /// A row for each distinct code.
    pub(crate) projected: Signal,
    /// The row of `projected` for each position.
    pub(crate) places: Vec<u32>,
}

impl Embedding {
    /// `bounds` are those of the first vectors and of the first weights of the map.
    pub(crate) fn new(
        [n_codes, size, n_outputs]: [usize; 3],
        bounds: [f32; 2],
        first: &mut Initializer,
    ) -> Result<Self> {
        let mut table = first.uniform([n_codes, size], bounds[0])?;
        // Code 0 is the unknown token, which says nothing unless training gives it a meaning.
        table.values.row_mut(0).fill(0.0);
        Ok(Self { table, projection: Linear::new([size, n_outputs], [bounds[1], 0.0], first)? })
    }

    pub(crate) fn validate(&self, n_codes: usize, n_outputs: usize) -> Result<()> {
        self.table.check_shape("the embeddings", [n_codes, self.table.n_cols()])?;
        self.projection.validate([self.table.n_cols(), n_outputs])
    }

    pub(crate) fn forward(&self, codes: &[u32], lookup: &mut Lookup) {
        let Lookup { keys, distinct, vectors, projected, places } = lookup;
        keys.clear();
        keys.extend(codes.iter().zip(0..).map(|(&code, at): (_, u64)| u64::from(code) << 32 | at));
        keys.sort_unstable();
        distinct.clear();
        places.resize(codes.len(), 0);
        for (same, row) in keys.chunk_by(|a, b| a >> 32 == b >> 32).zip(0..) {
            distinct.push(Entry { col: (same[0] >> 32) as u32, row, value: 1.0 });
            same.iter().for_each(|&key| places[key as u32 as usize] = row);
        }
        vectors.values.reshape(distinct.len(), self.table.n_cols());
        for (row, entry) in distinct.iter().enumerate() {
            vectors.values.row_mut(row).copy_from_slice(self.table.row(entry.col as usize));
        }
        self.projection.forward(Input::Dense(&vectors.values), &mut projected.values);
    }

    pub(crate) fn backward(&self, lookup: &mut Lookup) {
        self.projection.backward(&lookup.projected.deltas, &mut lookup.vectors.deltas);
    }

    pub(crate) fn parameters(&mut self) -> [(&mut Parameter, Role); 3] {
        let [weights, bias] = self.projection.parameters(Role::Weights);
        [(&mut self.table, Role::Table), weights, bias]
    }
}

impl Lookup {
    pub(crate) fn gradients(&self) -> [Gradient<'_>; 3] {
        let [weights, bias] =
            Linear::gradients(Input::Dense(&self.vectors.values), &self.projected.deltas);
        [Gradient::Sparse(&self.distinct, &self.vectors.deltas), weights, bias]
    }
}
