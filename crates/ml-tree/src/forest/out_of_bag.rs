//! Predicting each training row with the trees that did not draw it.

use ml_core::{Features, Result, Target, math, scores};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bootstrap::Bag;
use crate::cart::Goal;
use crate::tree::TreeSum;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct OutOfBag {
    pub(super) score: Option<f64>,
    /// Row after row; NaN for a row that every tree drew.
    #[serde(with = "ml_core::file::exact")]
    pub(super) outputs: Vec<f64>,
}

impl OutOfBag {
    pub(super) fn new(
        sum: &TreeSum,
        bags: &[Bag],
        x: Features<'_>,
        goal: Goal<'_>,
    ) -> Result<Self> {
        let (width, block_rows) = (sum.n_outputs, sum.block_rows(x));
        let mut outputs = vec![0.0; x.n_rows() * width];
        outputs.par_chunks_mut(block_rows * width).enumerate().for_each(|(block, out)| {
            let first = block * block_rows;
            let is_out = |tree: usize, row: usize| !bags[tree].holds(first + row);
            sum.add_some(x.rows(first..first + out.len() / width), Some(&is_out), out);
            for (row, out) in out.chunks_mut(width).enumerate() {
                let n_trees = (0..bags.len()).filter(|&tree| is_out(tree, row)).count();
                out.iter_mut().for_each(|sum| *sum /= n_trees as f64);
            }
        });

        let mut rows = x.counted_rows();
        rows.retain(|&row| !outputs[row * width].is_nan());
        let weights = x.weights().map(|weights| weights.select(&rows));
        let score = match goal {
            _ if rows.is_empty() => None,
            Goal::Values(y) => {
                scores::r2(&y.select(&rows), &outputs.select(&rows), weights.as_deref())?
            }
            Goal::Classes(y, _) => {
                let class = |&row: &usize| math::argmax(&outputs[row * width..][..width]) as u32;
                let predicted: Vec<u32> = rows.iter().map(class).collect();
                Some(scores::accuracy(y.select(&rows).codes(), &predicted, weights.as_deref())?)
            }
        };
        Ok(Self { score, outputs })
    }
}
