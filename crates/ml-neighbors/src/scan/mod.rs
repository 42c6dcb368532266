//! Searches that look at every row. A cheap lower bound on each distance, with room for all its
//! rounding, turns nearly every row away; the few that pass are measured exactly.

mod dense;
mod projection;
mod sieve;
mod sketch;
mod sparse;

pub(crate) use dense::DenseScan;
use ml_core::Features;
use rayon::prelude::*;
pub(crate) use sieve::Sieve;
pub(crate) use sparse::SparseScan;

use crate::{Distance, Metric};

/// The [`Distance::factor`] of each row.
enum Factors {
    Same(f64),
    Each(Vec<f64>),
}

impl Factors {
    fn new(distance: &Distance, x: Features<'_>) -> Self {
        if distance.metric != Metric::Cosine {
            return Self::Same(distance.scale);
        }
        Self::Each((0..x.n_rows()).into_par_iter().map(|row| distance.factor(x, row)).collect())
    }

    #[inline(always)]
    fn of(&self, row: usize) -> f64 {
        match self {
            Self::Same(factor) => *factor,
            Self::Each(factors) => factors[row],
        }
    }
}
