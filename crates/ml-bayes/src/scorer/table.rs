//! A column of categories or flags: one row of log-probabilities for each value.

use crate::tally::{category, entry};

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) col: usize,
    /// For each category, each class. Zeros for one that was never seen, which then says nothing.
    pub(crate) logs: Vec<f64>,
    pub(crate) seen: Vec<bool>,
}

impl Table {
    /// `by_class` holds the weight of each category in each class.
    pub(crate) fn new(col: usize, by_class: &[&[f64]], alpha: f64) -> Self {
        let n_categories = by_class.iter().map(|weights| weights.len()).max().unwrap_or(0);
        let is_seen = |category| by_class.iter().any(|weights| entry(weights, category) > 0.0);
        let seen: Vec<bool> = (0..n_categories).map(is_seen).collect();
        let added = alpha * seen.iter().filter(|&&seen| seen).count() as f64;
        let totals: Vec<f64> = by_class.iter().map(|w| w.iter().sum::<f64>() + added).collect();
        let mut logs = Vec::with_capacity(n_categories * by_class.len());
        for (category, &seen) in seen.iter().enumerate() {
            logs.extend(by_class.iter().zip(&totals).map(|(weights, total)| {
                if seen { (entry(weights, category) + alpha).ln() - total.ln() } else { 0.0 }
            }));
        }
        Self { col, logs, seen }
    }

    #[inline]
    pub(crate) fn add(&self, value: f64, out: &mut [f64]) {
        if let Some(category) = category(value).filter(|&category| category < self.seen.len()) {
            let logs = &self.logs[category * out.len()..];
            out.iter_mut().zip(logs).for_each(|(sum, log)| *sum += log);
        }
    }
}
