//! Predicting each training row with the trees that did not draw it.

use ml_core::sample::{Bag, OutOfBag};
use ml_core::{Features, Result};
use rayon::prelude::*;

use crate::cart::Goal;
use crate::tree::TreeSum;

pub(super) fn predict(
    sum: &TreeSum,
    bags: &[Bag],
    x: Features<'_>,
    goal: Goal<'_>,
) -> Result<OutOfBag> {
    let (width, block_rows) = (sum.n_outputs, sum.block_rows(x));
    let mut outputs = vec![0.0; x.n_rows() * width];
    outputs.par_chunks_mut(block_rows * width).enumerate().for_each(|(block, out)| {
        let first = block * block_rows;
        let is_out = |tree: usize, row: usize| !bags[tree].holds(first + row);
        sum.add_some(x.rows(first..first + out.len() / width), Some(&is_out), out);
        OutOfBag::average(out, width, first, bags);
    });
    match goal {
        Goal::Values(y) => OutOfBag::of_values(outputs, x, y),
        Goal::Classes(y, _) => OutOfBag::of_classes(outputs, x, y),
    }
}
