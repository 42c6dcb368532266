//! Greedy k-means++: each seed is the best of a few rows drawn by squared distance from the seeds
//! so far. Dense rows are packed once, so that a round is one tile.

use ml_core::seed::Random;
use ml_core::tile::{self, Lanes, Pairing, Panels};
use ml_core::{Context, Dense, Features, Result, scratch, simd, with_values};
use rayon::prelude::*;

use super::{draw, random_rows};
use crate::kmeans::centres::Centres;

/// The rows tried for each seed: as many as the tile holds in registers.
const TRIALS: usize = 6;

/// For some candidate rows, writes the squared distance from each to every row, block by block:
/// a block holds its rows' distances to the first candidate, then to the second, and so on.
type Measure<'a> = Box<dyn Fn(&[usize], &mut [f64]) + 'a>;

/// Up to `count` rows of `x` as seeds, fewer if no other row is left, and each row's nearest seed.
pub(super) fn seeds(
    x: Features<'_>,
    count: usize,
    random: &mut Random,
    context: &Context,
) -> Result<(Vec<usize>, Vec<i32>)> {
    let n_rows = x.n_rows();
    let block =
        ((1 << 17) * n_rows / x.n_stored().max(1)).next_multiple_of(64).clamp(64, n_rows.max(64));
    let measure = with_values!(x, |dense| on_dense(dense, block), |_| on_sparse(x, block));
    let weights: Vec<f64> = (0..n_rows).map(|row| x.weight(row)).collect();
    // Each row's weight times its squared distance to the nearest seed.
    let mut masses = vec![f64::INFINITY; n_rows];
    let (mut seeds, mut labels) = (Vec::new(), vec![0; n_rows]);
    let mut squares = vec![0.0; n_rows * TRIALS];
    let mut candidates = random_rows(x, 1, random);
    while seeds.len() < count && !candidates.is_empty() {
        context.check()?;
        let (n_tried, seed) = (candidates.len(), seeds.len() as i32);
        let squares = &mut squares[..n_rows * n_tried];
        measure(&candidates, squares);
        let blocks = || squares.chunks(block * n_tried).zip(weights.chunks(block));
        let best = simd::dispatch!(simd::level(), _ => {
            let mut gains = [0.0; TRIALS];
            for ((squares, weights), masses) in blocks().zip(masses.chunks(block)) {
                for (gain, squares) in gains.iter_mut().zip(squares.chunks(weights.len())) {
                    *gain -= mass_left(squares, weights, masses);
                }
            }
            let best = ml_core::math::argmax(&gains[..n_tried]);
            let outputs = masses.chunks_mut(block).zip(labels.chunks_mut(block));
            for ((squares, weights), (masses, labels)) in blocks().zip(outputs) {
                let offers = squares[best * weights.len()..].iter().zip(weights);
                for ((square, weight), (mass, label)) in offers.zip(masses.iter_mut().zip(labels)) {
                    let is_nearer = square * weight < *mass;
                    *label = if is_nearer { seed } else { *label };
                    *mass = if is_nearer { square * weight } else { *mass };
                }
            }
            best
        });
        seeds.push(candidates[best]);
        candidates = draw(&masses, TRIALS, random);
    }
    Ok((seeds, labels))
}

/// The total mass if a candidate at these `squares` became a seed.
#[inline(always)]
fn mass_left(squares: &[f64], weights: &[f64], masses: &[f64]) -> f64 {
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let (squares, weights, masses) =
        (squares.as_chunks::<16>(), weights.as_chunks::<16>(), masses.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for ((squares, weights), masses) in squares.0.iter().zip(weights.0).zip(masses.0) {
        for lane in 0..16 {
            sums[lane] += lesser(squares[lane] * weights[lane], masses[lane]);
        }
    }
    let rest = squares.1.iter().zip(weights.1).zip(masses.1);
    sums.iter().sum::<f64>() + rest.map(|((s, w), &mass)| lesser(s * w, mass)).sum::<f64>()
}

fn on_dense<T: Lanes>(x: Dense<'_, T>, block: usize) -> Measure<'_> {
    let (rows, n_cols) = (x.as_row_major().expect("no gaps"), x.n_cols());
    let packed: Vec<_> =
        rows.par_chunks(block * n_cols).map(|rows| Panels::pack(rows, n_cols)).collect();
    Box::new(move |candidates, out| {
        let left: Vec<&[T]> =
            candidates.iter().map(|row| &rows[row * n_cols..][..n_cols]).collect();
        let left = left.concat();
        out.par_chunks_mut(block * candidates.len()).zip(&packed).for_each(|(out, panels)| {
            let mut tile = scratch::zeros(candidates.len() * panels.stride());
            tile::fill(Pairing::SquaredGap, &left, panels, &mut tile);
            simd::dispatch!(simd::level(), _ => {
                for (out, squares) in out.chunks_mut(panels.n_rows()).zip(tile.chunks(panels.stride())) {
                    out.iter_mut().zip(squares).for_each(|(out, square)| *out = square.to_f64());
                }
            });
        });
    })
}

fn on_sparse(x: Features<'_>, block: usize) -> Measure<'_> {
    Box::new(move |candidates, out| {
        let (centres, n_tried) = (Centres::at(x, candidates), candidates.len());
        out.par_chunks_mut(block * n_tried).enumerate().for_each(|(at, out)| {
            let (len, mut by_row) = (out.len() / n_tried, scratch::zeros(out.len()));
            centres.write_squares(x.rows(at * block..at * block + len), &mut by_row);
            Dense::from_rows(&by_row, len, n_tried).transpose().copy_to(out);
        });
    })
}
