//! Whether things that are given a probability happen that often.

use ml_core::math::weighted_quantile;
use ml_core::scores::{check_pairs, weighted_mean};
use ml_core::{Result, bail, settings};

const MAX_BINS: usize = 1_000;

/// How many bins to sort the probabilities into, and where to cut them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bins {
    /// Bins of equal width.
    Uniform(usize),
    /// Bins of about equal weight.
    Quantile(usize),
}

/// The rows that were given about the same probability.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that are positive.
    pub observed: f64,
    /// Their weight; without weights, their number.
    pub weight: f64,
}

/// The bins that have rows, in rising order. A bin includes its upper edge.
pub fn calibration_curve<L: PartialEq>(
    truth: &[L],
    probabilities: &[f64],
    positive: &L,
    bins: Bins,
    weights: Option<&[f64]>,
) -> Result<Vec<CalibrationBin>> {
    check(truth.len(), probabilities, weights)?;
    let (Bins::Uniform(n_bins) | Bins::Quantile(n_bins)) = bins;
    settings::between("the number of bins", n_bins, 1, MAX_BINS)?;
    let weighted = || {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        probabilities.iter().enumerate().map(move |(row, &p)| (p, weight(row)))
    };
    let mut edges: Vec<f64> = (1..n_bins).map(|edge| edge as f64 / n_bins as f64).collect();
    if let Bins::Quantile(_) = bins {
        let mut sorted: Vec<(f64, f64)> = weighted().collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        edges = edges.into_iter().filter_map(|share| weighted_quantile(&sorted, share)).collect();
    }
    let mut bins = vec![CalibrationBin::default(); n_bins];
    for (label, (probability, weight)) in truth.iter().zip(weighted()) {
        let bin = &mut bins[edges.partition_point(|&edge| edge < probability)];
        bin.predicted += weight * probability;
        bin.observed += weight * f64::from(label == positive);
        bin.weight += weight;
    }
    bins.retain(|bin| bin.weight > 0.0);
    for bin in &mut bins {
        bin.predicted /= bin.weight;
        bin.observed /= bin.weight;
    }
    Ok(bins)
}

/// The mean squared gap between the probability of the class `positive` and what happened.
pub fn brier_score<L: PartialEq>(
    truth: &[L],
    probabilities: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<f64> {
    check(truth.len(), probabilities, weights)?;
    let gap = |row: usize| probabilities[row] - f64::from(truth[row] == *positive);
    Ok(weighted_mean(truth.len(), weights, |row| gap(row).powi(2)))
}

fn check(n_rows: usize, probabilities: &[f64], weights: Option<&[f64]>) -> Result<()> {
    check_pairs(n_rows, probabilities.len(), weights)?;
    if let Some(row) = probabilities.iter().position(|p| !(0.0..=1.0).contains(p)) {
        bail!(Data, "the probability of row {row} is {}, not from 0 to 1", probabilities[row]);
    }
    Ok(())
}
