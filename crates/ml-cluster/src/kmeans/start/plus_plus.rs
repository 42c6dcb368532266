//! Greedy k-means++: each seed is the best of a few rows drawn by squared distance from the seeds
//! so far. A round is one pass over the rows: a block learns of a new seed only when it is next used.

use std::ops::Range;

use ml_core::scratch::{self, Scratch};
use ml_core::seed::Random;
use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::tile::Lanes;
use ml_core::{Context, Features, Real, Result, blocks, math, with_values};

use super::measure::{Measure, OnDense, PER_TASK};
use super::{locate, random_rows, targets};

/// The rows tried for each seed: as many as the tile holds in registers.
const TRIALS: usize = 6;

/// Eight rows.
#[derive(Clone, Copy)]
struct Eight {
    /// Zero past the last row.
    weights: [f64; 8],
    /// Each row's nearest seed.
    labels: [f64; 8],
}

/// Some rows, and how they stand to the candidates of a round.
struct Block<T> {
    rows: Range<usize>,
    eights: Vec<Eight>,
    /// Each row's weight times its squared distance to the nearest seed.
    masses: Vec<[f64; 8]>,
    /// How many seeds the masses and labels know of.
    n_seeds: usize,
    /// For each candidate, a line of its squared distances to the rows.
    squares: Scratch<T>,
    /// For each candidate, the mass that the rows would be left with.
    left: [f64; TRIALS],
}

impl<T: Lanes> Block<T> {
    fn new(x: Features<'_>, rows: Range<usize>) -> Self {
        let weight = |row| if row < rows.end { x.weight(row) } else { 0.0 };
        let eight = |first| Eight {
            weights: std::array::from_fn(|at| weight(first + at)),
            labels: [0.0; 8],
        };
        let eights = rows.clone().step_by(8).map(eight).collect();
        let squares = scratch::zeros(TRIALS * rows.len().next_multiple_of(T::LINE));
        let mut masses = vec![[0.0; 8]; rows.len().div_ceil(8)];
        masses.as_flattened_mut()[..rows.len()].fill(f64::INFINITY);
        Self { rows, eights, masses, n_seeds: 0, squares, left: [0.0; TRIALS] }
    }

    /// Finds what each candidate would leave of the masses.
    #[inline(always)]
    fn try_all<S: Simd>(&mut self, simd: S) {
        let (squares, mut sums) =
            (self.squares.as_chunks::<8>().0, [f64x8::splat(simd, 0.0); TRIALS]);
        let stride = squares.len() / TRIALS;
        for (at, (eight, masses)) in self.eights.iter().zip(&self.masses).enumerate() {
            let masses = f64x8::load_array_ref(simd, masses);
            for (candidate, sum) in sums.iter_mut().enumerate() {
                let offers = eight.offers(simd, &squares[candidate * stride + at]);
                *sum += offers.simd_lt(masses).select(offers, masses);
            }
        }
        self.left.iter_mut().zip(&sums).for_each(|(left, sum)| *left = sum.reduce_sum());
    }

    /// Gives the last of `n_seeds`, which was this `candidate`, the rows to which it is nearest.
    fn adopt(&mut self, candidate: usize, n_seeds: usize) {
        if std::mem::replace(&mut self.n_seeds, n_seeds) == n_seeds {
            return;
        }
        let squares = self.squares.as_chunks::<8>().0;
        let line = &squares[candidate * (squares.len() / TRIALS)..];
        simd::dispatch!(simd::level(), simd => {
            let seed = f64x8::splat(simd, (n_seeds - 1) as f64);
            for ((eight, masses), squares) in self.eights.iter_mut().zip(&mut self.masses).zip(line) {
                let offers = eight.offers(simd, squares);
                let before = f64x8::load_array_ref(simd, masses);
                let is_nearer = offers.simd_lt(before);
                eight.labels = is_nearer.select(seed, f64x8::load_array(simd, eight.labels)).to_array();
                *masses = is_nearer.select(offers, before).to_array();
            }
        });
    }
}

impl Eight {
    /// The masses that the rows would have at these squared distances.
    #[inline(always)]
    fn offers<S: Simd, T: Real>(&self, simd: S, squares: &[T; 8]) -> f64x8<S> {
        f64x8::from_fn(simd, |at| squares[at].to_f64()) * f64x8::load_array_ref(simd, &self.weights)
    }
}

/// Up to `count` rows of `x` as seeds, fewer if no other row is left, and each row's nearest seed.
pub(super) fn seeds(
    x: Features<'_>,
    count: usize,
    random: &mut Random,
    context: &Context,
) -> Result<(Vec<usize>, Vec<i32>)> {
    let n_rows = x.n_rows();
    let block = ((1 << 14) * n_rows / x.n_stored().max(1)).next_multiple_of(64).clamp(64, 2048);
    with_values!(
        x,
        |dense| choose(x, count, block, &OnDense::new(dense, block), random, context),
        |_| choose(x, count, block, &x, random, context)
    )
}

fn choose<M: Measure>(
    x: Features<'_>,
    count: usize,
    block_rows: usize,
    measure: &M,
    random: &mut Random,
    context: &Context,
) -> Result<(Vec<usize>, Vec<i32>)> {
    let n_rows = x.n_rows();
    let block = |start: usize| Block::new(x, start..n_rows.min(start + block_rows));
    let mut blocks: Vec<Block<M::Square>> = (0..n_rows).step_by(block_rows).map(block).collect();
    let (mut seeds, mut candidates) = (Vec::with_capacity(count), random_rows(x, 1, random));
    let (mut best, mut marks) = (0, Vec::with_capacity(TRIALS));
    while seeds.len() < count && !candidates.is_empty() {
        context.check()?;
        let (n_tried, tried) = (candidates.len(), measure.load(&candidates));
        blocks::share(&mut blocks, PER_TASK, &|first, blocks| {
            for (block, number) in blocks.iter_mut().zip(first..) {
                block.adopt(best, seeds.len());
                let len = block.squares.len() / TRIALS * n_tried;
                measure.write(&tried, number, block.rows.clone(), &mut block.squares[..len]);
                simd::dispatch!(simd::level(), simd => block.try_all(simd));
            }
        });
        let mut gains = [0.0; TRIALS];
        for block in &blocks {
            gains.iter_mut().zip(block.left).for_each(|(gain, left)| *gain -= left);
        }
        best = math::argmax(&gains[..n_tried]);
        seeds.push(candidates[best]);
        candidates.clear();
        marks.clear();
        marks.extend(targets(-gains[best], TRIALS, random));
        let (mut rest, mut before) = (&marks[..], 0.0);
        for block in &mut blocks {
            let (after, first) = (before + block.left[best], block.rows.start);
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|&mark| mark < after));
            if !own.is_empty() {
                block.adopt(best, seeds.len());
                let own = own.iter().map(|mark| mark - before);
                locate(block.masses.as_flattened(), own, |place| candidates.push(first + place));
            }
            before = after;
        }
    }
    let mut labels = Vec::with_capacity(n_rows.next_multiple_of(8));
    for block in &mut blocks {
        block.adopt(best, seeds.len());
        labels.extend(block.eights.iter().flat_map(|eight| eight.labels).map(|label| label as i32));
    }
    labels.truncate(n_rows);
    Ok((seeds, labels))
}
