//! A lower bound for each row and centre (after Elkan, "Using the triangle inequality to accelerate
//! k-means"), for wide rows. A row measures only the centres that its bounds do not rule out; if
//! those are many, it joins a dense tile against all of them.

use ml_core::scratch;
use ml_core::simd::{self, Select, Simd, SimdBase, SimdFloat, SimdMask};
use ml_core::tile::{self, Lanes, Pairing};
use rayon::prelude::*;

use super::{Assign, gather, relabel, rounding};
use crate::kmeans::centres::Centres;
use crate::kmeans::packed::Packed;
use crate::kmeans::sums::{Move, NONE};

/// The rows in one tile.
const BATCH: usize = 48;

/// The most rivals for which pairs are cheaper than a row of a tile.
pub(super) fn most_rivals<T: Lanes>(n_cols: usize, k: usize) -> usize {
    // In rough cycles. About half of the rivals drop out once the row has been fetched and its own
    // centre measured, which costs two pairs.
    let (tiled, pair) = (k.div_ceil(T::LINE) * (n_cols / 2 + 10) + 50, n_cols / T::LINE + 80);
    2 * (tiled / pair).saturating_sub(2)
}

pub(super) struct Elkan<'a, T> {
    rows: &'a [T],
    n_cols: usize,
    /// For each row, the distance to its centre at most, less that centre's travel.
    upper: Vec<f64>,
    /// For each row and other centre, their distance at least, plus that centre's travel.
    lower: Vec<T>,
    /// How far each centre has come, padded as a row of `lower` is.
    travel: Vec<T>,
}

impl<'a, T: Lanes> Elkan<'a, T> {
    pub(super) fn new(rows: &'a [T], n_cols: usize, k: usize) -> Self {
        let (n_rows, stride) = (rows.len() / n_cols, k.next_multiple_of(T::LINE));
        let (upper, lower) = (vec![0.0; n_rows], vec![T::ZERO; n_rows * stride]);
        Self { rows, n_cols, upper, lower, travel: vec![T::ZERO; stride] }
    }
}

impl<T: Lanes> Assign for Elkan<'_, T> {
    fn assign(&mut self, centres: &Centres, drift: &[f64], labels: &mut [i32]) -> Vec<Vec<Move>> {
        for (travel, drift) in self.travel.iter_mut().zip(drift) {
            *travel = T::from_f64((travel.to_f64() + drift) * rounding::<T>().1);
        }
        let (n_cols, stride) = (self.n_cols, self.travel.len());
        let most_rivals = most_rivals::<T>(n_cols, drift.len());
        let centres = &Packed::new(&centres.values, n_cols);
        let step = Step { centres, k: drift.len(), travel: &self.travel, most_rivals };
        let len = ((1 << 18) / n_cols).clamp(4 * BATCH, 20 * BATCH);
        let bounds = self.upper.par_chunks_mut(len).zip(self.lower.par_chunks_mut(len * stride));
        let blocks = self.rows.par_chunks(len * n_cols).zip(labels.par_chunks_mut(len)).zip(bounds);
        let update = |(at, ((rows, labels), (upper, lower)))| {
            let mut block =
                Block { start: at * len, rows, labels, upper, lower, moves: Vec::new() };
            let stale = simd::dispatch!(centres.level, simd => step.prune(simd, &mut block));
            step.refresh(&mut block, &stale);
            block.moves
        };
        blocks.enumerate().map(update).collect()
    }
}

struct Step<'a, T> {
    centres: &'a Packed<T>,
    k: usize,
    travel: &'a [T],
    most_rivals: usize,
}

struct Block<'a, T> {
    start: usize,
    rows: &'a [T],
    labels: &'a mut [i32],
    upper: &'a mut [f64],
    lower: &'a mut [T],
    moves: Vec<Move>,
}

impl<T: Lanes> Step<'_, T> {
    /// Settles the rows that have few rival centres, and returns the places of the others.
    #[inline(always)]
    fn prune<S: Simd>(&self, simd: S, block: &mut Block<'_, T>) -> Vec<u32> {
        let (n_cols, stride, slack) = (self.centres.n_cols, self.travel.len(), self.centres.slack);
        let (mut stale, mut doubtful) = (Vec::new(), Vec::with_capacity(block.labels.len()));
        for (place, lower) in block.lower.chunks_exact(stride).enumerate() {
            let label = block.labels[place];
            if label == NONE {
                stale.push(place as u32);
                continue;
            }
            let upper = block.upper[place] + self.travel[label as usize].to_f64();
            match self.count_rivals(simd, lower, upper) {
                0 => {}
                count if count > self.most_rivals => stale.push(place as u32),
                _ => doubtful.push(place),
            }
        }
        for place in doubtful {
            let row = &block.rows[place * n_cols..][..n_cols];
            let lower = &mut block.lower[place * stride..][..stride];
            let own = block.labels[place] as usize;
            let own_square = square(simd, row, self.centres.centre(own));
            let (mut best, mut first, mut second) = (own, own_square, f64::INFINITY);
            let mut upper = slack.upper(first);
            for start in (0..stride).step_by(T::LINE) {
                let mut rivals = self.rivals(simd, lower, start, upper);
                while rivals != 0 {
                    let rival = start + rivals.trailing_zeros() as usize;
                    rivals &= rivals - 1;
                    if rival >= self.k || rival == own {
                        continue;
                    }
                    let square = square(simd, row, self.centres.centre(rival));
                    lower[rival] = self.stored_lower(rival, square);
                    second = second.min(first.max(square));
                    if square < first {
                        (best, first, upper) = (rival, square, slack.upper(square));
                    }
                }
            }
            if slack.lower(second) <= upper {
                stale.push(place as u32);
                continue;
            }
            if best != own {
                lower[own] = self.stored_lower(own, own_square);
            }
            self.adopt(block, place, best, first);
        }
        stale.sort_unstable();
        stale
    }

    /// Measures the rows at `stale` against every centre.
    fn refresh(&self, block: &mut Block<'_, T>, stale: &[u32]) {
        let (centres, n_cols, stride) = (self.centres, self.centres.n_cols, self.travel.len());
        let mut room = scratch::zeros(stale.len().min(BATCH) * n_cols);
        let mut tile = scratch::zeros(stale.len().min(BATCH) * stride);
        for places in stale.chunks(BATCH) {
            let rows = gather(block.rows, n_cols, places, &mut room);
            let tile = &mut tile[..places.len() * stride];
            tile::fill(Pairing::SquaredGap, rows, &centres.panels, tile);
            simd::dispatch!(centres.level, simd => {
                for (at, squares) in tile.chunks_exact(stride).enumerate() {
                    let place = places[at] as usize;
                    self.store_all_lower(simd, squares, &mut block.lower[place * stride..]);
                    let best = match centres.pick(simd, squares) {
                        (best, lead) if lead > 0.0 => best,
                        _ => centres.settle(&rows[at * n_cols..][..n_cols]),
                    } as usize;
                    self.adopt(block, place, best, squares[best].to_f64());
                }
            });
        }
    }

    /// [`stored_lower`](Self::stored_lower) for a row of a tile.
    #[inline(always)]
    fn store_all_lower<S: Simd>(&self, simd: S, squares: &[T], lower: &mut [T]) {
        let slack = self.centres.slack;
        let [largest, shrink, absolute, down] =
            [slack.largest, 1.0 - slack.relative, slack.absolute, rounding::<T>().0]
                .map(T::from_f64);
        let lines = squares.chunks_exact(T::LINE).zip(self.travel.chunks_exact(T::LINE));
        for (lower, (squares, travel)) in lower.chunks_exact_mut(T::LINE).zip(lines) {
            let squares = <T::Line<S>>::from_slice(simd, squares).min(largest);
            let travel = <T::Line<S>>::from_slice(simd, travel);
            ((squares.sqrt() * shrink - absolute + travel) * down).store_slice(lower);
        }
    }

    /// Puts a row in the cluster `best`, whose centre is at the squared distance `square`.
    #[inline(always)]
    fn adopt(&self, block: &mut Block<'_, T>, place: usize, best: usize, square: f64) {
        let travel = self.travel[best].to_f64() * rounding::<T>().0;
        block.upper[place] = self.centres.slack.upper(square) - travel;
        block.lower[place * self.travel.len() + best] = T::from_f64(f64::INFINITY);
        relabel(block.start + place, &mut block.labels[place], best as i32, &mut block.moves);
    }

    #[inline(always)]
    fn stored_lower(&self, centre: usize, square: f64) -> T {
        let sum = self.centres.slack.lower(square) + self.travel[centre].to_f64();
        T::from_f64(sum * rounding::<T>().0)
    }

    /// A bit for each centre, of the line at `start`, that may be within `upper` of the row.
    #[inline(always)]
    fn rivals<S: Simd>(&self, simd: S, lower: &[T], start: usize, upper: f64) -> u64 {
        let lower = <T::Line<S>>::from_slice(simd, &lower[start..start + T::LINE]);
        let travel = <T::Line<S>>::from_slice(simd, &self.travel[start..start + T::LINE]);
        lower.simd_le(travel + T::from_f64(upper)).to_bitmask()
    }

    #[inline(always)]
    fn count_rivals<S: Simd>(&self, simd: S, lower: &[T], upper: f64) -> usize {
        let mut count = 0;
        for line in 0..lower.len() / T::LINE {
            count += self.rivals(simd, lower, line * T::LINE, upper).count_ones() as usize;
        }
        count
    }
}

/// The squared distance of two rows of at least a cache line, summed in their own precision.
#[inline(always)]
fn square<S: Simd, T: Lanes>(simd: S, a: &[T], b: &[T]) -> f64 {
    let zero = <T::Line<S>>::splat(simd, T::ZERO);
    // Four sums hide the latency of an addition.
    let mut sums = [zero; 4];
    let (a_fours, b_fours) = (a.chunks_exact(4 * T::LINE), b.chunks_exact(4 * T::LINE));
    let (a_rest, b_rest) = (a_fours.remainder(), b_fours.remainder());
    for (a, b) in a_fours.zip(b_fours) {
        for (line, sum) in sums.iter_mut().enumerate() {
            let gap = gaps(simd, a, b, line * T::LINE);
            *sum = gap.mul_add(gap, *sum);
        }
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for line in 0..a_rest.len() / T::LINE {
        let gap = gaps(simd, a_rest, b_rest, line * T::LINE);
        sum = gap.mul_add(gap, sum);
    }
    let n_left = a.len() % T::LINE;
    if n_left > 0 {
        let bits = u64::MAX << (T::LINE - n_left);
        let is_new = <T::Line<S> as SimdBase<S>>::Mask::from_bitmask(simd, bits);
        let gap = is_new.select(gaps(simd, a, b, a.len() - T::LINE), zero);
        sum = gap.mul_add(gap, sum);
    }
    sum.reduce_sum().to_f64()
}

#[inline(always)]
fn gaps<S: Simd, T: Lanes>(simd: S, a: &[T], b: &[T], start: usize) -> T::Line<S> {
    <T::Line<S>>::from_slice(simd, &a[start..start + T::LINE])
        - <T::Line<S>>::from_slice(simd, &b[start..start + T::LINE])
}
