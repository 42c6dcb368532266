//! The rows from which a Hessian is estimated.
//!
//! A sample is enough, if it favours the rows that bend the loss most: those near the boundary, and
//! those far from the centre, such as the few that have some rare level.

use ml_core::linalg::sum;
use ml_core::scratch::{self, Scratch};
use ml_core::tile::add_times;
use ml_core::{Dense, blocks};

use super::loss::Loss;
use crate::passes::{block_rows, pack};

const TURN: f64 = (1u64 << 32) as f64;

/// The rows for one block of the Hessian.
#[derive(Clone, Default)]
pub(super) struct Sample {
    /// Each with the root of its weight.
    pub(super) rows: Vec<(usize, f64)>,
    /// For each row, its probability of each class in the block.
    pub(super) shares: Vec<f64>,
}

/// A sample for each run of `span` classes: all the rows that count or, given a size and the rows'
/// [`reaches`], about that many.
pub(super) fn draw(
    loss: &Loss<'_>,
    coefficients: &[f64],
    span: usize,
    limit: Option<(usize, &[f32])>,
) -> Vec<Sample> {
    let (x, n_samples) = (loss.operator.x, loss.width / span);
    let odds =
        limit.map(|(size, reaches)| (odds(loss, coefficients, span, size, reaches), reaches));
    let parts = loss.map_probabilities(coefficients, |rows, shares| {
        let (mut chosen, mut kept, first) = (Vec::new(), Vec::new(), rows.start);
        let mut choose = |row: usize, sample: usize, chance: f64| {
            chosen.push((sample, (row, (x.weight(row) / chance.min(1.0)).sqrt())));
            kept.extend(&shares[((row - first) * n_samples + sample) * span..][..span]);
        };
        if let Some((odds, reaches)) = &odds {
            for (row, bends) in rows.zip(bends(shares, span).chunks_exact(n_samples)) {
                // Multiples of the golden ratio cover the unit interval evenly, and keep no period.
                let draw = (f64::from((row as u32).wrapping_mul(0x9E37_79B9)) + 0.5) / TURN;
                let reach = x.weight(row) * f64::from(reaches[row]);
                for (sample, (bend, Odds { rate, floor })) in bends.iter().zip(odds).enumerate() {
                    let chance = reach * rate * (bend + floor);
                    if draw < chance {
                        choose(row, sample, chance);
                    }
                }
            }
        } else {
            for row in rows.filter(|&row| x.weight(row) > 0.0) {
                (0..n_samples).for_each(|sample| choose(row, sample, 1.0));
            }
        }
        (chosen, kept)
    });
    let mut samples = vec![Sample::default(); n_samples];
    for (chosen, kept) in parts {
        for ((sample, row), shares) in chosen.into_iter().zip(kept.chunks_exact(span)) {
            samples[sample].rows.push(row);
            samples[sample].shares.extend(shares);
        }
    }
    samples
}

/// A row's chance is its weight and reach, times `rate * (bend + floor)`.
#[derive(Clone, Copy)]
struct Odds {
    rate: f64,
    floor: f64,
}

fn odds(
    loss: &Loss<'_>,
    coefficients: &[f64],
    span: usize,
    size: usize,
    reaches: &[f32],
) -> Vec<Odds> {
    let (x, n_samples) = (loss.operator.x, loss.width / span);
    let parts = loss.map_probabilities(coefficients, |rows, shares| {
        let mut own = scratch::zeros::<f64>(rows.len());
        own.iter_mut()
            .zip(rows)
            .for_each(|(own, row)| *own = x.weight(row) * f64::from(reaches[row]));
        let (bends, mut merits) = (bends(shares, span), vec![0.0; n_samples]);
        let by_sample = Dense::from_rows(&bends, own.len(), n_samples).transpose();
        add_times(by_sample.into(), &[], &own, &mut merits);
        (merits, sum(&own))
    });
    let add = |(left, a), (right, b)| (blocks::add(left, right), a + b);
    let (merits, all) = parts.into_iter().fold((vec![0.0; n_samples], 0.0), add);
    // Rows that have stopped bending may still be the only ones with some level.
    let idle = if n_samples == 1 { 0.5 } else { 0.0 };
    let odds =
        |sum: f64| Odds { rate: size as f64 / (sum * (1.0 + idle)), floor: idle * sum / all };
    merits.into_iter().map(odds).collect()
}

/// How much each run of `span` probabilities bends the loss.
fn bends(shares: &[f64], span: usize) -> Scratch<f64> {
    let bend = |share: &f64| share * (1.0 - share);
    let mut bends = scratch::zeros(shares.len() / span);
    if span == 1 {
        bends.iter_mut().zip(shares).for_each(|(out, share)| *out = bend(share));
    } else {
        let runs = bends.iter_mut().zip(shares.chunks_exact(span));
        runs.for_each(|(out, shares)| *out = shares.iter().map(bend).sum());
    }
    bends
}

/// One more than each row's squared distance from the centre, in standard deviations.
pub(super) fn reaches(loss: &Loss<'_>) -> Vec<f32> {
    let (x, weight) = (loss.operator.x, loss.totals.iter().sum::<f64>());
    let precision =
        |&squares: &f64| if squares > 0.0 { weight / (squares + 4.0 * loss.l2) } else { 0.0 };
    let precisions: Vec<f64> = loss.squares.iter().map(precision).collect();
    let mut reaches = vec![0.0; x.n_rows()];
    blocks::share(&mut reaches, block_rows(x), &|first, reaches| {
        let len = reaches.len();
        let (mut values, mut sums) = (scratch::zeros(len * x.n_cols()), scratch::zeros(len));
        pack(x.rows(first..first + len), None, &loss.operator.centre, &mut values, x.n_cols());
        values.iter_mut().for_each(|value| *value *= *value);
        add_times(Dense::from_rows(&values, len, x.n_cols()).into(), &[], &precisions, &mut sums);
        for (reach, sum) in reaches.iter_mut().zip(sums.iter()) {
            *reach = (1.0 + *sum as f32).min(f32::MAX);
        }
    });
    reaches
}
