//! Splitting a cluster by k-means.
//!
//! Nearly all the splits of a hierarchy are of a few rows, where setting up [`KMeans`] would take
//! longer than its work. With two centres there is a shorter way: a row's side is the sign of one
//! product, and about the mean, the sum of one side gives both centres.

use ml_core::rand::RngExt;
use ml_core::seed::{self, Random};
use ml_core::tile::{self, Pairing, Panels};
use ml_core::{Context, Estimator, Features, Result, ensure, math, scratch, simd};

use super::Divisive;
use super::divisive::Split;
use crate::KMeans;
use crate::graph::places;

/// From this many rows, the better starts and the threads of [`KMeans`] repay their cost.
const MANY: usize = 2048;
const MAX_ITER: usize = 300;

/// Splits the rows `members` of `x`. The height is the root of twice their sum of squares.
pub(super) fn split(
    settings: &Divisive,
    x: Features<'_>,
    members: &[usize],
    context: &Context,
) -> Result<Split> {
    // From the first member and in units of their spread, any cluster is as easy as another.
    let (len, n_cols) = (members.len(), x.n_cols());
    let (mut origin, mut values) = (scratch::zeros::<f64>(n_cols), vec![0.0; len * n_cols]);
    let origin = &mut *origin;
    x.for_each_in_row(members[0], |col, value| origin[col] = value);
    for (out, &row) in values.chunks_exact_mut(n_cols).zip(members) {
        x.for_each_in_row(row, |col, value| out[col] = value - origin[col]);
    }
    let largest = simd::dispatch!(simd::level(), _ => {
        f64::from_bits(values.iter().fold(0, |bits, value| value.abs().to_bits().max(bits)))
    });
    ensure!(largest.is_finite(), Numerical, "the distances overflow; rescale the data");
    let unit = math::power_of_two_below(largest);
    let squares = simd::dispatch!(simd::level(), simd => {
        values.iter_mut().for_each(|value| *value /= unit);
        origin.fill(0.0);
        values.chunks_exact(n_cols).for_each(|row| add(origin, row, 1.0));
        values.chunks_exact_mut(n_cols).for_each(|row| add(row, origin, -1.0 / len as f64));
        tile::dot(simd, &values, &values)
    });
    let task = (len as u64) << 32 | members[0] as u64;
    let sides = if len == 2 || largest == 0.0 {
        vec![false; len]
    } else if len < MANY {
        halves(&values, n_cols, settings.n_init, &mut seed::stream(settings.seed, task), context)?
    } else {
        let seed = seed::derive(settings.seed, task);
        let halves = KMeans::new().n_clusters(2).n_init(settings.n_init).seed(seed);
        let model =
            halves.learn(Features::row_major(&values, len, n_cols)?, &(), &context.quiet())?;
        model.labels().iter().map(|&label| label == 1).collect()
    };
    Ok(Split { height: (2.0 * squares).sqrt() * unit, sides })
}

#[inline(always)]
fn add(sum: &mut [f64], row: &[f64], times: f64) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += times * value);
}

/// The sides of centred rows, from the best of some k-means++ starts.
fn halves(
    values: &[f64],
    n_cols: usize,
    n_starts: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Vec<bool>> {
    let (len, panels) = (values.len() / n_cols, Panels::pack(values, n_cols));
    let row = |at: usize| &values[at * n_cols..][..n_cols];
    let mut room = scratch::zeros::<f64>(panels.stride() + n_cols);
    let (line, direction) = room.split_at_mut(panels.stride());
    let (mut best, mut best_gain, mut sides) = (vec![false; len], 0.0, vec![false; len]);
    for _ in 0..n_starts {
        context.check()?;
        let first = row(random.random_range(0..len));
        tile::fill(Pairing::SquaredGap, first, &panels, line);
        let mut left = random.random::<f64>() * line[..len].iter().sum::<f64>();
        let drawn = line[..len].iter().position(|square| {
            left -= square;
            left < 0.0
        });
        let second = row(drawn.unwrap_or(0));
        direction.copy_from_slice(second);
        add(direction, first, -1.0);
        let gain = simd::dispatch!(simd::level(), simd => {
            let mut middle = (tile::dot(simd, direction, first) + tile::dot(simd, direction, second)) / 2.0;
            let (mut count, mut gain) = (0.0, 0.0);
            tile::fill(Pairing::Product, direction, &panels, line);
            // From here on the direction is the sum of the second side.
            direction.fill(0.0);
            sides.fill(false);
            for _ in 0..MAX_ITER {
                let mut moved = false;
                for (run, (sides, line)) in sides.chunks_mut(32).zip(line.chunks(32)).enumerate() {
                    let mut movers = 0;
                    for (at, (&side, &product)) in sides.iter().zip(line).enumerate() {
                        movers |= u32::from(side != (product > middle)) << at;
                    }
                    for at in places(movers) {
                        sides[at] ^= true;
                        let sign = if sides[at] { 1.0 } else { -1.0 };
                        add(direction, row(32 * run + at), sign);
                        count += sign;
                    }
                    moved |= movers != 0;
                }
                if !moved {
                    break;
                }
                let (square, rest) = (tile::dot(simd, direction, direction), len as f64 - count);
                (middle, gain) = ((square / count - square / rest) / 2.0, square / count + square / rest);
                tile::fill(Pairing::Product, direction, &panels, line);
            }
            if count > 0.0 && count < len as f64 { gain } else { 0.0 }
        });
        if gain > best_gain {
            best_gain = gain;
            std::mem::swap(&mut best, &mut sides);
        }
    }
    Ok(best)
}
