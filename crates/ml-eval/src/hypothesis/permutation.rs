//! Permutation tests: the statistic against its values when the samples' labels are shuffled.

use std::ops::Range;

use ml_core::rand::seq::SliceRandom;
use ml_core::{Moments, Result, blocks, ensure, seed};

use super::{Outcome, Test, check_samples};

/// Shuffles are drawn in runs of this many, each from a stream of its own.
const RUN: usize = 64;

impl Test {
    /// Whether two samples come from one distribution, judged by the difference of their means.
    pub fn permutation(&self, first: &[f64], second: &[f64]) -> Result<Outcome> {
        check_samples(first, second, 1)?;
        // Centred, so that a large offset cannot blur ties between shuffles.
        let centre = Moments::of(first, None).mean;
        let [first, second] =
            [first, second].map(|values| values.iter().map(|v| v - centre).collect::<Vec<_>>());
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        self.permutation_of(&first, &second, |first, second| mean(first) - mean(second))
    }

    /// As [`permutation`](Self::permutation), with a statistic of your own.
    pub fn permutation_of(
        &self,
        first: &[f64],
        second: &[f64],
        statistic: impl Fn(&[f64], &[f64]) -> f64 + Sync,
    ) -> Result<Outcome> {
        self.check()?;
        check_samples(first, second, 1)?;
        let (observed, all, size) =
            (statistic(first, second), [first, second].concat(), first.len());
        let of = |order: &[f64]| statistic(&order[..size], &order[size..]);
        let smaller = size.min(second.len());
        let n_splits =
            (0..smaller).fold(1.0, |ways, i| ways * (all.len() - i) as f64 / (i + 1) as f64);
        let is_exact = n_splits <= self.n_resamples as f64;
        let values = if is_exact {
            every_split(&all, size, &of)
        } else {
            let run = |draws: Range<usize>| {
                let (mut order, mut random) =
                    (all.clone(), seed::stream(self.seed, draws.start as u64));
                let mut draw = || {
                    order.shuffle(&mut random);
                    of(&order)
                };
                draws.map(|_| draw()).collect()
            };
            let join = |mut left: Vec<f64>, right: Vec<f64>| {
                left.extend(right);
                left
            };
            // The observed split is one of those that could have been drawn.
            join(blocks::reduce(self.n_resamples, RUN, run, join), vec![observed])
        };
        let finite = values.iter().all(|value| value.is_finite());
        ensure!(finite, Numerical, "the statistic is not finite for every shuffle");
        // Equal statistics differ by the order of their sums.
        let slack = 1e-10 * values.iter().fold(0.0, |top, value| value.abs().max(top));
        let share = |side: f64| {
            let as_far = values.iter().filter(|&value| side * (value - observed) >= -slack);
            as_far.count() as f64 / values.len() as f64
        };
        let test = if is_exact { "exact permutation test" } else { "permutation test" };
        let (p, least) = (self.p(share(-1.0), share(1.0)), 1.0 / values.len() as f64);
        let caution =
            format!("no shuffle of {} was as extreme, so p may be smaller", self.n_resamples);
        let caution = (!is_exact && share(-1.0).min(share(1.0)) <= least && p <= 2.0 * least)
            .then_some(caution);
        Ok(Outcome {
            caution,
            ..self.outcome(test, "the samples come from one distribution", observed, p)
        })
    }
}

/// The statistic for each way to put `size` of the values first.
fn every_split(all: &[f64], size: usize, of: &dyn Fn(&[f64]) -> f64) -> Vec<f64> {
    let (mut chosen, mut values) = ((0..size).collect::<Vec<usize>>(), Vec::new());
    loop {
        let mut order = all.to_vec();
        chosen.iter().enumerate().for_each(|(place, &from)| order.swap(place, from));
        values.push(of(&order));
        let Some(at) = (0..size).rfind(|&at| chosen[at] < all.len() - size + at) else {
            return values;
        };
        let next = chosen[at] + 1;
        chosen[at..].iter_mut().zip(next..).for_each(|(place, value)| *place = value);
    }
}
