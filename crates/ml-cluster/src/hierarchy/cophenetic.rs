//! The cophenetic correlation: how well the heights at which rows meet follow their distances.

use ml_core::{Result, blocks};
use ml_neighbors::Leaves;

use super::Dendrogram;
use crate::graph::{LEAF, under_own_distance};

impl Dendrogram {
    /// The correlation, over all pairs of rows, of `distance` with the height at which they meet;
    /// `None` if either is constant. It takes quadratic time, but linear memory.
    pub fn cophenetic_correlation_by(
        &self,
        distance: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Option<f64>> {
        under_own_distance(self.n_rows(), &distance, |leaves| Ok(self.cophenetic(leaves)))
    }

    pub(super) fn cophenetic(&self, leaves: &Leaves<'_>) -> Option<f64> {
        let (n_rows, heights, starts) = (self.n_rows(), self.heights(), self.starts());
        // Two rows meet at the latest of the merges that part neighbours between them in leaf order.
        let mut seams = vec![0; n_rows];
        self.merges().enumerate().for_each(|(at, merge)| seams[starts[merge.right]] = at);
        let ranks: Vec<usize> = leaves.rows().iter().map(|&row| starts[row as usize]).collect();
        let unit = ml_core::math::power_of_two_below(heights.iter().copied().reduce(f64::max)?);
        // Sums are taken from one real pair, so that constant values give exactly no variance.
        let mut first = Vec::new();
        leaves.fill(&[1], 1, &mut first);
        let (origin, top, shrink) = (first[0], heights[n_rows - 2], unit.recip());
        let partial = |positions: std::ops::Range<usize>| {
            let (mut sums, mut distances, mut meets) = ([0.0; 5], Vec::new(), vec![0.0; n_rows]);
            for position in positions {
                leaves.fill(&[position], position / LEAF + 1, &mut distances);
                let (rank, mut before, mut after) = (ranks[position], 0, 0);
                for other in (0..rank).rev() {
                    before = before.max(seams[other + 1]);
                    meets[other] = heights[before];
                }
                for other in rank + 1..n_rows {
                    after = after.max(seams[other]);
                    meets[other] = heights[after];
                }
                for (distance, &rank) in distances.iter().zip(&ranks[..position]) {
                    let (a, b) = ((distance - origin) * shrink, (meets[rank] - top) * shrink);
                    let terms = [a, b, a * a, b * b, a * b];
                    sums = std::array::from_fn(|at| sums[at] + terms[at]);
                }
            }
            sums.to_vec()
        };
        let sums = blocks::reduce(n_rows, 2 * LEAF, partial, blocks::add);
        let n_pairs = n_rows as f64 * (n_rows - 1) as f64 / 2.0;
        let [a, b, aa, bb, ab] = std::array::from_fn(|at| sums[at] / n_pairs);
        let correlation = (ab - a * b) / ((aa - a * a) * (bb - b * b)).sqrt();
        correlation.is_finite().then_some(correlation.clamp(-1.0, 1.0))
    }
}
