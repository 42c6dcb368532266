//! Drawing each tree's rows.

use ml_core::rand::distr::weighted::WeightedIndex;
use ml_core::rand::distr::{Distribution, Uniform};
use ml_core::{Features, seed};

pub(super) struct Bootstrap {
    n_rows: usize,
    n_draws: usize,
    /// The rows that have weight.
    rows: Vec<usize>,
    /// Their chances, unless all are equal.
    chances: Option<WeightedIndex<f64>>,
}

impl Bootstrap {
    pub(super) fn new(x: Features<'_>, share: f64) -> Self {
        let rows = x.counted_rows();
        let weights = || rows.iter().map(|&row| x.weight(row));
        let is_uneven = weights().any(|weight| weight != x.weight(rows[0]));
        let chances = is_uneven.then(|| WeightedIndex::new(weights()).expect("checked weights"));
        let n_draws = ((share * rows.len() as f64).round() as usize).max(1);
        Self { n_rows: x.n_rows(), n_draws, rows, chances }
    }

    /// How often each row is drawn.
    pub(super) fn draw(&self, seed: u64) -> Vec<u32> {
        // Stream 0 of the seed belongs to the tree's own choices.
        let random = seed::stream(seed, 1);
        let mut counts = vec![0; self.n_rows];
        let all_count = self.rows.len() == self.n_rows;
        let mut count = |at: usize| counts[if all_count { at } else { self.rows[at] }] += 1;
        match &self.chances {
            Some(chances) => chances.sample_iter(random).take(self.n_draws).for_each(count),
            None => {
                let places = Uniform::new(0, self.rows.len() as u32).expect("at least one row");
                places.sample_iter(random).take(self.n_draws).for_each(|at| count(at as usize));
            }
        }
        counts
    }
}

/// Which rows a tree drew, a bit each.
pub(super) struct Bag(Vec<u64>);

impl Bag {
    pub(super) fn new(counts: &[u32]) -> Self {
        let word =
            |counts: &[u32]| counts.iter().rev().fold(0, |word, &n| word << 1 | u64::from(n > 0));
        Self(counts.chunks(64).map(word).collect())
    }

    pub(super) fn holds(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }
}
