//! Predicting each training row with the trees that did not draw it.

use ml_core::sample::{Bag, OutOfBag};
use ml_core::{Features, Result};

use crate::cart::Goal;
use crate::tree::TreeSum;

pub(super) fn predict(
    sum: &TreeSum,
    bags: &[Bag],
    x: Features<'_>,
    goal: Goal<'_>,
) -> Result<OutOfBag> {
    let width = sum.n_outputs;
    let mut outputs = vec![0.0; x.n_rows() * width];
    sum.for_each_block(x, &mut outputs, |first, block, out| {
        let is_out = |tree: usize, row: usize| !bags[tree].holds(first + row);
        sum.add_some(block, is_out, out);
        OutOfBag::average(out, width, first, bags);
    });
    match goal {
        Goal::Values(y) => OutOfBag::of_values(outputs, x, y),
        Goal::Classes(y, _) => OutOfBag::of_classes(outputs, x, y),
    }
}
