//! The Mann-Whitney test, with the Hodges-Lehmann estimate of the shift.

use ml_core::distributions::{normal_above, normal_critical};
use ml_core::{Result, ensure};

use super::{Outcome, Test, check_samples, least_where};

/// The p-value is exact when there are no ties and a sample is no larger than this, as in SciPy.
const EXACT: usize = 8;

impl Test {
    /// Whether a value from `first` is as likely to be above one from `second` as below it. The
    /// statistic is the number of pairs in which it is above, with ties as halves.
    pub fn mann_whitney(&self, first: &[f64], second: &[f64]) -> Result<Outcome> {
        self.check()?;
        check_samples(first, second, 1)?;
        let [first, second, all] =
            [first.to_vec(), second.to_vec(), [first, second].concat()].map(|mut values| {
                values.sort_unstable_by(f64::total_cmp);
                values
            });
        let (n, pairs) = (all.len() as f64, first.len() as f64 * second.len() as f64);
        ensure!(
            all[0] < all[all.len() - 1],
            Data,
            "the values are all equal, so the test is undefined"
        );
        let up_to = |shift: f64| pairs_up_to(&first, &second, shift);
        let u = pairs - (up_to(0.0) + up_to(0f64.next_down())) / 2.0;
        let ties: f64 =
            all.chunk_by(|a, b| a == b).map(|run| run.len() as f64).map(|t| t * t * t - t).sum();

        // The chances of a statistic as low and as high, and how many differences an interval omits.
        let (below, above, omitted) = if ties == 0.0 && first.len().min(second.len()) <= EXACT {
            let lower = exact_lower_tail(first.len(), second.len());
            let at_most = |u: f64| match lower.get(u as usize) {
                Some(chance) => *chance,
                None if u == pairs => 1.0,
                None => 1.0 - lower[(pairs - u) as usize - 1],
            };
            (at_most(u), at_most(pairs - u), lower.partition_point(|&p| p <= self.tail()) as f64)
        } else {
            let spread = (pairs / 12.0 * (n + 1.0 - ties / (n * (n - 1.0)))).sqrt();
            let at_most = |u: f64| normal_above((pairs / 2.0 - u - 0.5) / spread);
            let omitted = (pairs / 2.0 + 0.5 - normal_critical(self.tail()) * spread).floor();
            (at_most(u), at_most(pairs - u), omitted)
        };
        let difference = |rank: f64| match rank {
            ..1.0 => f64::NEG_INFINITY,
            _ if rank > pairs => f64::INFINITY,
            _ => least_where(f64::MIN, f64::MAX, |shift| up_to(shift) >= rank),
        };
        let median =
            difference((pairs / 2.0).ceil()).midpoint(difference((pairs / 2.0).floor() + 1.0));
        let ends = [difference(omitted), difference(pairs + 1.0 - omitted)];
        let estimate = Some(self.estimate("shift", median, ends, f64::NEG_INFINITY));
        let null = "neither sample tends to be the higher";
        Ok(Outcome {
            estimate,
            ..self.outcome("Mann-Whitney U test", null, u, self.p(below, above))
        })
    }
}

/// How many differences between two sorted samples are at most `shift`.
fn pairs_up_to(first: &[f64], second: &[f64], shift: f64) -> f64 {
    let mut beyond = 0;
    let within = |value: &f64| {
        beyond += second[beyond..].iter().take_while(|&other| value - other > shift).count();
        (second.len() - beyond) as f64
    };
    first.iter().map(within).sum()
}

/// The chance that the statistic is at most each whole number up to its mean. The numbers of ways are
/// the coefficients of a Gaussian binomial.
fn exact_lower_tail(m: usize, n: usize) -> Vec<f64> {
    let (short, long) = (m.min(n), m.max(n));
    let mut chances = vec![0.0; m * n / 2 + 1];
    chances[0] = 1.0;
    for i in 1..=short {
        (long + i..chances.len()).rev().for_each(|u| chances[u] -= chances[u - long - i]);
        (i..chances.len()).for_each(|u| chances[u] += chances[u - i]);
        chances.iter_mut().for_each(|chance| *chance *= i as f64 / (long + i) as f64);
    }
    (1..chances.len()).for_each(|u| chances[u] += chances[u - 1]);
    chances
}
