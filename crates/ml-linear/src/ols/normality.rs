//! Tests of whether a sample is normal.

use std::f64::consts::{FRAC_PI_3, PI};

use ml_core::Moments;
use ml_core::distributions::{chi_squared_above, normal_above, normal_critical};

use super::Statistic;

/// The skewness and the kurtosis, which is 3 for a normal distribution.
pub(super) fn shape(values: &[f64]) -> (f64, f64) {
    let moments = Moments::of(values, None);
    let standard = |value: &f64| (value - moments.mean) / moments.variance().sqrt();
    let mean_power =
        |power| values.iter().map(|v| standard(v).powi(power)).sum::<f64>() / moments.weight;
    (mean_power(3), mean_power(4))
}

pub(super) fn jarque_bera(values: &[f64]) -> Option<Statistic> {
    let (skewness, kurtosis) = shape(values);
    let value = values.len() as f64 / 6.0 * (skewness.powi(2) + (kurtosis - 3.0).powi(2) / 4.0);
    Statistic::new(value, chi_squared_above(value, 2.0))
}

/// Shapiro and Wilk's W, by Royston's approximations (1992), which hold for 3 to 5,000 values.
pub(super) fn shapiro_wilk(values: &[f64]) -> Option<Statistic> {
    if !(3..=5000).contains(&values.len()) {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let ranges = sorted.iter().rev().zip(&sorted).map(|(high, low)| high - low);
    let slope: f64 = weights(values.len()).iter().zip(ranges).map(|(a, range)| a * range).sum();
    let w = (slope * slope / Moments::of(values, None).squares).clamp(0.0, 1.0);
    let (n, misfit) = (values.len() as f64, (1.0 - w).ln());
    let p = match values.len() {
        3 => (6.0 / PI * (w.sqrt().asin() - FRAC_PI_3)).max(0.0),
        4..=11 => {
            let value = -(0.459 * n - 2.273 - misfit).max(0.0).ln();
            let mean = polynomial(&[0.544, -0.39978, 0.025054, -6.714e-4], n);
            normal_above(
                (value - mean) / polynomial(&[1.3822, -0.77857, 0.062767, -0.0020322], n).exp(),
            )
        }
        _ => {
            let mean = polynomial(&[-1.5861, -0.31082, -0.083751, 0.0038915], n.ln());
            normal_above(
                (misfit - mean) / polynomial(&[-0.4803, -0.082676, 0.0030302], n.ln()).exp(),
            )
        }
    };
    Statistic::new(w, p)
}

/// The weights of the upper half of the sorted values, from the largest down.
fn weights(len: usize) -> Vec<f64> {
    const CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    if len == 3 {
        return vec![0.5f64.sqrt()];
    }
    let n = len as f64;
    let score = |rank: usize| normal_critical((rank as f64 + 0.625) / (n + 0.25));
    let mut weights: Vec<f64> = (0..len / 2).map(score).collect();
    let squares = |weights: &[f64]| 2.0 * weights.iter().map(|a| a * a).sum::<f64>();
    let norm = squares(&weights).sqrt();
    let (outer, inner) = weights.split_at_mut(if len > 5 { 2 } else { 1 });
    for (weight, correction) in outer.iter_mut().zip(&CORRECTIONS) {
        *weight = *weight / norm + polynomial(correction, n.sqrt().recip());
    }
    let scale = ((1.0 - squares(outer)) / squares(inner)).sqrt();
    inner.iter_mut().for_each(|weight| *weight *= scale);
    weights
}

fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}
