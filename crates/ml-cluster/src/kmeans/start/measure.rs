//! Distances from a few rows to all. Dense rows are packed once, so that a round is one tile a block.

use std::ops::Range;

use ml_core::tile::{self, Lanes, Pairing, Panels};
use ml_core::{Dense, Features, scratch};
use rayon::prelude::*;

use crate::kmeans::centres::Centres;

/// The blocks that are worth a parallel task.
pub(super) const PER_TASK: usize = 8;

/// The squared distances from candidate rows to blocks of rows.
pub(super) trait Measure: Sync {
    type Square: Lanes;
    type Candidates: Sync;

    fn load(&self, candidates: &[usize]) -> Self::Candidates;

    /// Writes a line for each candidate, padded to a cache line.
    fn write(
        &self,
        from: &Self::Candidates,
        block: usize,
        rows: Range<usize>,
        out: &mut [Self::Square],
    );
}

pub(super) struct OnDense<'a, T> {
    rows: &'a [T],
    n_cols: usize,
    blocks: Vec<Panels<T>>,
}

impl<'a, T: Lanes> OnDense<'a, T> {
    pub(super) fn new(x: Dense<'a, T>, block_rows: usize) -> Self {
        let (rows, n_cols) = (x.as_row_major().expect("no gaps"), x.n_cols());
        let blocks = rows
            .par_chunks(block_rows * n_cols)
            .with_min_len(PER_TASK)
            .map(|rows| Panels::pack(rows, n_cols));
        Self { rows, n_cols, blocks: blocks.collect() }
    }
}

impl<T: Lanes> Measure for OnDense<'_, T> {
    type Square = T;
    type Candidates = Vec<T>;

    fn load(&self, candidates: &[usize]) -> Vec<T> {
        let mut values = Vec::with_capacity(candidates.len() * self.n_cols);
        for row in candidates {
            values.extend_from_slice(&self.rows[row * self.n_cols..][..self.n_cols]);
        }
        values
    }

    fn write(&self, from: &Vec<T>, block: usize, _: Range<usize>, out: &mut [T]) {
        tile::fill(Pairing::SquaredGap, from, &self.blocks[block], out);
    }
}

/// For sparse rows.
impl Measure for Features<'_> {
    type Square = f64;
    type Candidates = Centres;

    fn load(&self, candidates: &[usize]) -> Centres {
        Centres::at(*self, candidates)
    }

    fn write(&self, from: &Centres, _: usize, rows: Range<usize>, out: &mut [f64]) {
        let mut by_row = scratch::zeros(out.len());
        from.write_squares(self.rows(rows.clone()), &mut by_row[..rows.len() * from.len()]);
        Dense::from_rows(&by_row, out.len() / from.len(), from.len()).transpose().copy_to(out);
    }
}
