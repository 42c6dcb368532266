//! The multinomial, complement and Bernoulli likelihoods, whose logarithms are linear in the row.

use ml_core::math::all_finite;
use ml_core::tile::Affine;
use ml_core::{Features, with_values};
use rayon::prelude::*;

use crate::tally::{Count, Role, Tally, columns, entry};
use crate::{Likelihood, NaiveBayesClassifier};

/// Columns whose weights one task works out.
const BAND: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Counts {
    pub(crate) affine: Affine,
    threshold: Option<f64>,
}

impl Counts {
    pub(crate) fn new(settings: &NaiveBayesClassifier, tally: &Tally) -> Self {
        let affine = match settings.likelihood {
            Likelihood::Bernoulli => bernoulli(tally, settings.alpha),
            other => multinomial(tally, settings.alpha, other == Likelihood::Complement),
        };
        Self { affine, threshold: settings.threshold() }
    }

    pub(crate) fn write(&self, x: Features<'_>, out: &mut [f64]) {
        let Some(threshold) = self.threshold else {
            return self.affine.write(x, |value| Count(None).of(value), out);
        };
        self.affine.write(x, move |value| Count(Some(threshold)).of(value), out);
        if with_values!(x, |x| x.with_row_major(all_finite), |x| all_finite(x.stored().1)) {
            return;
        }
        // A missing value was read as absent. The weights are log-odds, which give that term back.
        for (row, out) in out.chunks_exact_mut(self.affine.intercepts().len()).enumerate() {
            x.for_each_in_row(row, |col, value| {
                if value.is_nan() {
                    for (sum, &odds) in out.iter_mut().zip(self.affine.weights_of(col)) {
                        *sum += odds.max(0.0) + (-odds.abs()).exp().ln_1p();
                    }
                }
            });
        }
    }
}

fn multinomial(tally: &Tally, alpha: f64, complement: bool) -> Affine {
    let (roles, classes) = (&tally.roles, &tally.classes);
    let counted = columns(roles, &[Role::Count]);
    let sum = |totals: &[f64]| counted.iter().map(|&col| entry(totals, col)).sum::<f64>();
    let sums: Vec<f64> = classes.par_iter().map(|class| sum(&class.totals)).collect();
    let (all, added) = (sums.iter().sum::<f64>(), alpha * counted.len() as f64);
    let of_class = |own: f64, all: f64| if complement { (all - own).max(0.0) } else { own };
    let log_sums: Vec<f64> = sums.iter().map(|&own| (of_class(own, all) + added).ln()).collect();
    let sign = if complement { -1.0 } else { 1.0 };
    let mut weights = vec![0.0; roles.len() * classes.len()];
    weights.par_chunks_mut(BAND * classes.len()).enumerate().for_each(|(band, weights)| {
        let (mut logs, log_alpha) = (Logs::default(), alpha.ln());
        for (weights, col) in weights.chunks_exact_mut(classes.len()).zip(band * BAND..) {
            if roles[col] != Role::Count {
                continue;
            }
            let totals = || classes.iter().map(|class| entry(&class.totals, col));
            let all = if complement { totals().sum() } else { 0.0 };
            let unseen = if complement { logs.of(all + alpha) } else { log_alpha };
            for ((weight, own), log_sum) in weights.iter_mut().zip(totals()).zip(&log_sums) {
                let log = if own == 0.0 { unseen } else { logs.of(of_class(own, all) + alpha) };
                *weight = sign * (log - log_sum);
            }
        }
    });
    Affine::new(weights, vec![0.0; classes.len()])
}

fn bernoulli(tally: &Tally, alpha: f64) -> Affine {
    let classes = &tally.classes;
    let mut weights = vec![0.0; tally.roles.len() * classes.len()];
    let band = |(band, weights): (usize, &mut [f64])| {
        let (mut logs, mut all_absent) = (Logs::default(), vec![0.0; classes.len()]);
        for (weights, col) in weights.chunks_exact_mut(classes.len()).zip(band * BAND..) {
            for ((weight, sum), class) in weights.iter_mut().zip(&mut all_absent).zip(classes) {
                let known = (class.weight - entry(&class.missing, col)).max(0.0);
                let present = entry(&class.totals, col);
                let log_absent = logs.of((known - present).max(0.0) + alpha);
                *weight = logs.of(present + alpha) - log_absent;
                *sum += log_absent - logs.of(known + 2.0 * alpha);
            }
        }
        all_absent
    };
    let sums: Vec<_> = weights.par_chunks_mut(BAND * classes.len()).enumerate().map(band).collect();
    Affine::new(weights, sums.into_iter().reduce(ml_core::blocks::add).unwrap_or_default())
}

/// Logarithms that remember their latest arguments, since most words have the same few counts.
struct Logs([(f64, f64); 512]);

impl Default for Logs {
    fn default() -> Self {
        Self([(1.0, 0.0); 512])
    }
}

impl Logs {
    #[inline]
    fn of(&mut self, value: f64) -> f64 {
        let hash = (value.to_bits() >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 55;
        let known = &mut self.0[hash as usize];
        if known.0 != value {
            *known = (value, value.ln());
        }
        known.1
    }
}
