//! Metrics of how scores order the rows of one class against the rest.
//!
//! The two sides are sorted apart, as integers, and then merged. So no label or row number travels
//! through the sort, and without weights an item is 8 bytes.

use ml_core::scores::check_pairs;
use ml_core::{Result, bail};

/// The chance that a row of the class `positive` outscores another row, with ties counted half.
/// `None` unless there are rows of both kinds.
pub fn roc_auc<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Option<f64>> {
    Ok(Ranking::of(truth, scores, positive, weights)?.roc_auc())
}

/// The mean precision at the score of each row of the class `positive`; `None` if there is none.
pub fn average_precision<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Option<f64>> {
    Ok(Ranking::of(truth, scores, positive, weights)?.average_precision())
}

/// The positive and the negative rows that have weight, each from the highest score down.
pub(super) enum Ranking {
    Plain([Vec<u64>; 2]),
    /// With the bits of each row's weight.
    Weighted([Vec<(u64, u64)>; 2]),
}

impl Ranking {
    pub(super) fn of<L: PartialEq>(
        truth: &[L],
        scores: &[f64],
        positive: &L,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        check_pairs(truth.len(), scores.len(), weights)?;
        let is_positive: Vec<bool> = truth.iter().map(|label| label == positive).collect();
        Self::new(&is_positive, scores, weights)
    }

    pub(super) fn new(
        is_positive: &[bool],
        scores: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        if let Some(row) = scores.iter().position(|score| score.is_nan()) {
            bail!(Data, "the score of row {row} is NaN");
        }
        let Some(weights) = weights else {
            return Ok(Self::Plain(sorted_sides(is_positive, |row| key(scores[row]))));
        };
        let mut sides = sorted_sides(is_positive, |row| (key(scores[row]), weights[row].to_bits()));
        sides.iter_mut().for_each(|side| side.retain(|item| f64::from_bits(item.1) > 0.0));
        Ok(Self::Weighted(sides))
    }

    pub(super) fn roc_auc(&self) -> Option<f64> {
        let total = match self {
            Self::Plain([positives, _]) => positives.len() as f64,
            Self::Weighted([positives, _]) => positives.iter().map(|p| f64::from_bits(p.1)).sum(),
        };
        let (mut area, mut above, mut width) = (0.0, 0.0, 0.0);
        self.for_each_score(|_, positives, negatives| {
            area += negatives * ((above + positives / 2.0) / total);
            (above, width) = (above + positives, width + negatives);
        });
        (total > 0.0 && width > 0.0).then(|| (area / width).min(1.0))
    }

    pub(super) fn average_precision(&self) -> Option<f64> {
        let (mut sum, mut found, mut wrong) = (0.0, 0.0, 0.0);
        self.for_each_score(|_, positives, negatives| {
            (found, wrong) = (found + positives, wrong + negatives);
            sum += positives * (found / (found + wrong));
        });
        (found > 0.0).then(|| sum / found)
    }

    /// Gives each distinct score, from the highest down, with its positive and its negative weight.
    pub(super) fn for_each_score(&self, visit: impl FnMut(f64, f64, f64)) {
        match self {
            Self::Plain(sides) => merge(sides, |key| (key, 1.0), visit),
            Self::Weighted(sides) => merge(sides, |(key, bits)| (key, f64::from_bits(bits)), visit),
        }
    }
}

/// An integer that rises as the score falls. No score has the key `u64::MAX`, which is a NaN's.
fn key(score: f64) -> u64 {
    // Adding zero turns -0.0 into 0.0.
    flipped((score + 0.0).to_bits())
}

/// Turns a score's bits into its key, and a key back into them.
fn flipped(bits: u64) -> u64 {
    bits ^ (!((bits as i64 >> 63) as u64) >> 1)
}

fn sorted_sides<T: Ord + Send>(is_positive: &[bool], item: impl Fn(usize) -> T) -> [Vec<T>; 2] {
    let n_positive = is_positive.iter().filter(|&&positive| positive).count();
    let mut sides = [n_positive, is_positive.len() - n_positive].map(Vec::with_capacity);
    for (row, &positive) in is_positive.iter().enumerate() {
        sides[usize::from(!positive)].push(item(row));
    }
    let n_items = is_positive.len();
    let sort = |side: &mut Vec<_>| {
        let n_threads = (rayon::current_num_threads() * side.len()).div_ceil(n_items.max(1));
        ml_core::tasks::sort(side, n_threads);
    };
    let [positives, negatives] = &mut sides;
    if n_items < 1 << 14 {
        [positives, negatives].into_iter().for_each(sort);
    } else {
        rayon::join(|| sort(positives), || sort(negatives));
    }
    sides
}

fn merge<T: Copy>(
    sides: &[Vec<T>; 2],
    parts: impl Fn(T) -> (u64, f64),
    mut visit: impl FnMut(f64, f64, f64),
) {
    let head = |side: usize, at: usize| sides[side].get(at).map_or((u64::MAX, 0.0), |&i| parts(i));
    let (mut at, mut tied, mut current) = ([0, 0], [0.0, 0.0], head(0, 0).0.min(head(1, 0).0));
    while current != u64::MAX {
        // Which side is next is a coin toss, so both are advanced by arithmetic and not by a branch.
        for side in 0..2 {
            let (key, weight) = head(side, at[side]);
            tied[side] += f64::from(key == current) * weight;
            at[side] += usize::from(key == current);
        }
        let next = head(0, at[0]).0.min(head(1, at[1]).0);
        if next != current {
            visit(f64::from_bits(flipped(current)), tied[0], tied[1]);
            (tied, current) = ([0.0, 0.0], next);
        }
    }
}
