//! Drawing the rows of an ensemble's members, and scoring them on the rows that they did not draw.

use rand::RngExt;
use rand::distr::{Distribution, Uniform};
use serde::{Deserialize, Serialize};

use crate::{Classes, Features, Result, Target, math, scores, seed};

/// Draws rows with replacement, each with a chance in proportion to its weight.
pub struct Bootstrap {
    n_rows: usize,
    n_draws: usize,
    /// The rows that have weight.
    rows: Vec<usize>,
    /// Their chances, unless all are equal.
    chances: Option<Chances>,
}

impl Bootstrap {
    /// Samples of `share` times the rows of `x` that have weight, of which there must be one.
    pub fn new(x: Features<'_>, share: f64) -> Self {
        let rows = x.counted_rows();
        let weights = || rows.iter().map(|&row| x.weight(row));
        let is_uneven = weights().any(|weight| weight != x.weight(rows[0]));
        let chances = is_uneven.then(|| Chances::new(weights().collect()));
        let n_draws = ((share * rows.len() as f64).round() as usize).max(1);
        Self { n_rows: x.n_rows(), n_draws, rows, chances }
    }

    /// How often each row is drawn.
    pub fn draw(&self, seed: u64) -> Vec<u32> {
        // Stream 0 of the seed belongs to the member's own choices.
        let mut random = seed::stream(seed, 1);
        let places = Uniform::new(0, self.rows.len() as u32).expect("at least one row");
        let mut counts = vec![0; self.n_rows];
        let all_count = self.rows.len() == self.n_rows;
        for _ in 0..self.n_draws {
            let mut at = places.sample(&mut random) as usize;
            if let Some(Chances(slots)) = &self.chances {
                let (kept, alias) = slots[at];
                at = std::hint::select_unpredictable(random.random::<u32>() < kept, at, alias as _);
            }
            counts[if all_count { at } else { self.rows[at] }] += 1;
        }
        counts
    }
}

/// Walker's alias table: a slot is drawn evenly, and is kept with a chance out of 2³² or else gives
/// way to its alias. So a draw takes constant time.
struct Chances(Vec<(u32, u32)>);

impl Chances {
    fn new(mut sizes: Vec<f64>) -> Self {
        let (len, total) = (sizes.len(), sizes.iter().sum::<f64>());
        sizes.iter_mut().for_each(|size| *size = *size / total * len as f64);
        // The slots below the mean fill this from the front, the others from the back.
        let (mut order, mut n_small) = (vec![0; len], 0);
        for (slot, &size) in sizes.iter().enumerate() {
            order[if size < 1.0 { n_small } else { len - 1 - (slot - n_small) }] = slot as u32;
            n_small += usize::from(size < 1.0);
        }
        let mut slots: Vec<_> = (0..len as u32).map(|slot| (0, slot)).collect();
        let (mut next, mut donor) = (0, n_small);
        while next < donor && donor < len {
            let (small, large) = (order[next] as usize, order[donor] as usize);
            slots[small] = ((sizes[small] * 2f64.powi(32)) as u32, large as u32);
            sizes[large] -= 1.0 - sizes[small];
            // A donor that has become small is now the last of the small ones.
            (next, donor) = (next + 1, donor + usize::from(sizes[large] < 1.0));
        }
        Self(slots)
    }
}

/// Which rows a member drew, a bit each.
pub struct Bag(Vec<u64>);

impl Bag {
    /// The rows whose count is not zero.
    pub fn new(counts: &[u32]) -> Self {
        let word =
            |counts: &[u32]| counts.iter().rev().fold(0, |word, &n| word << 1 | u64::from(n > 0));
        Self(counts.chunks(64).map(word).collect())
    }

    /// Whether the row was drawn.
    #[inline]
    pub fn holds(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }
}

/// What the members that did not draw a training row predict for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutOfBag {
    score: Option<f64>,
    /// Row after row; NaN for a row that every member drew.
    #[serde(with = "crate::file::exact")]
    outputs: Vec<f64>,
}

impl OutOfBag {
    /// Turns the `sums` over those members, for a block that starts at `first_row`, into means.
    pub fn average(sums: &mut [f64], width: usize, first_row: usize, bags: &[Bag]) {
        for (row, sums) in (first_row..).zip(sums.chunks_mut(width)) {
            let n_members = bags.iter().filter(|bag| !bag.holds(row)).count();
            sums.iter_mut().for_each(|sum| *sum /= n_members as f64);
        }
    }

    /// Scores mean probabilities by accuracy, under the weights of `x`.
    pub fn of_classes(outputs: Vec<f64>, x: Features<'_>, y: &Classes) -> Result<Self> {
        let width = y.n_classes();
        Self::new(outputs, x, width, |outputs, rows, weights| {
            let class = |&row: &usize| math::argmax(&outputs[row * width..][..width]) as u32;
            let predicted: Vec<u32> = rows.iter().map(class).collect();
            scores::accuracy(y.select(rows).codes(), &predicted, weights).map(Some)
        })
    }

    /// Scores mean values by R², under the weights of `x`.
    pub fn of_values(outputs: Vec<f64>, x: Features<'_>, y: &[f64]) -> Result<Self> {
        Self::new(outputs, x, 1, |outputs, rows, weights| {
            scores::r2(&y.select(rows), &outputs.select(rows), weights)
        })
    }

    fn new(
        outputs: Vec<f64>,
        x: Features<'_>,
        width: usize,
        score: impl Fn(&[f64], &[usize], Option<&[f64]>) -> Result<Option<f64>>,
    ) -> Result<Self> {
        let mut rows = x.counted_rows();
        rows.retain(|&row| !outputs[row * width].is_nan());
        let weights = x.weights().map(|weights| weights.select(&rows));
        let score =
            if rows.is_empty() { None } else { score(&outputs, &rows, weights.as_deref())? };
        Ok(Self { score, outputs })
    }

    /// The accuracy or R² of the rows that some member did not draw, where it is defined.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// The `width` outputs of each training row, unless every member drew it.
    pub fn predictions(&self, width: usize) -> Vec<Option<&[f64]>> {
        self.outputs.chunks(width).map(|row| Some(row).filter(|row| !row[0].is_nan())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_drawn_in_proportion_to_their_weights() {
        let weights = [3.0, 0.0, 0.25, 10.0, 1.0, 1e-9, 4.0, 1.75];
        let x = Features::from(&[[0.0]; 8]).with_weights(&weights);
        let counts = Bootstrap::new(x, 20_000.0).draw(1);
        for (count, weight) in counts.into_iter().zip(weights) {
            let expected = 140_000.0 * weight / 20.0;
            assert!((f64::from(count) - expected).abs() <= 4.0 * expected.sqrt(), "{count}");
        }
    }
}
