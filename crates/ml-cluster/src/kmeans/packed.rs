//! The nearest centre of dense rows.
//!
//! The tile gives every distance in the rows' own precision, with a known relative error. A row
//! whose two nearest centres are within that error is settled in double precision, so its label
//! does not depend on which kernel saw it.

use ml_core::simd::{self, Level, Select, Simd, SimdBase, SimdMask};
use ml_core::tile::{self, Lanes, Pairing, Panels};
use ml_core::{Precision, Real, math, scratch};

/// From this many columns, the centres lie across the vector lanes. Below it the rows do, which
/// costs a transposition and saves a search across lanes.
pub(super) const WIDE: usize = 32;
/// The rows that lie across lanes at once, and the centres that they meet at once.
const RUN: usize = 64;
const CENTRES_AT_ONCE: usize = 66;

/// The squared distance of two rows, in double precision.
#[inline(always)]
pub(super) fn square<T: Real>(a: &[T], b: &[T]) -> f64 {
    let ((a_lines, a_rest), (b_lines, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut total = 0.0;
    if !a_lines.is_empty() {
        let mut sums = [0.0; 16];
        for (a, b) in a_lines.iter().zip(b_lines) {
            for lane in 0..16 {
                let gap = a[lane].to_f64() - b[lane].to_f64();
                sums[lane] += gap * gap;
            }
        }
        total = sums.iter().sum();
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        let gap = a.to_f64() - b.to_f64();
        total += gap * gap;
    }
    total
}

/// Turns a squared distance that was summed in `T` into bounds on the true distance.
#[derive(Clone, Copy)]
pub(super) struct Slack {
    pub(super) relative: f64,
    /// What underflow can hide.
    pub(super) absolute: f64,
    /// The largest square that has not overflowed.
    pub(super) largest: f64,
}

impl Slack {
    fn of<T: Real>(n_cols: usize) -> Self {
        let (least, largest) = match T::PRECISION {
            Precision::F32 => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
            Precision::F64 => (f64::MIN_POSITIVE, f64::MAX),
        };
        let terms = n_cols as f64 + 8.0;
        Self { relative: terms * T::EPSILON / 2.0, absolute: (terms * least).sqrt(), largest }
    }

    #[inline(always)]
    pub(super) fn upper(self, square: f64) -> f64 {
        square.sqrt() * (1.0 + self.relative) + self.absolute
    }

    #[inline(always)]
    pub(super) fn lower(self, square: f64) -> f64 {
        let square = if square < self.largest { square } else { self.largest };
        square.sqrt() * (1.0 - self.relative) - self.absolute
    }
}

/// The two smallest squares in each lane, and where the smallest was seen.
#[derive(Clone, Copy)]
struct Best<V> {
    first: V,
    second: V,
    place: V,
}

impl<V> Best<V> {
    #[inline(always)]
    fn new<S: Simd, T: Real>(simd: S) -> Self
    where
        V: SimdBase<S, Element = T>,
    {
        let far = V::splat(simd, T::from_f64(f64::INFINITY));
        Self { first: far, second: far, place: V::splat(simd, T::ZERO) }
    }

    #[inline(always)]
    fn see<S: Simd>(&mut self, squares: V, place: V)
    where
        V: SimdBase<S>,
    {
        self.second = self.second.min(self.first.max(squares));
        self.place = squares.simd_lt(self.first).select(place, self.place);
        self.first = self.first.min(squares);
    }
}

/// Shows `N` vectors of rows each line of a tile, whose first is the centre `start`. Several vectors
/// hide each other's latency. Returns the number of rows.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn see_centres<S: Simd, T: Lanes, const N: usize>(
    simd: S,
    tile: &[T],
    stride: usize,
    start: usize,
    [first, second, place]: [&mut [T]; 3],
) -> usize {
    let (lanes, mut bests) = (<T::Vector<S>>::LEN, [Best::<T::Vector<S>>::new(simd); N]);
    let span = |at: usize| at * lanes..(at + 1) * lanes;
    for at in 0..N {
        bests[at].first = <T::Vector<S>>::from_slice(simd, &first[span(at)]);
        bests[at].second = <T::Vector<S>>::from_slice(simd, &second[span(at)]);
        bests[at].place = <T::Vector<S>>::from_slice(simd, &place[span(at)]);
    }
    let mut centre = <T::Vector<S>>::splat(simd, T::from_f64(start as f64));
    for squares in tile.chunks(stride) {
        let squares = &squares[..N * lanes];
        for at in 0..N {
            bests[at].see(<T::Vector<S>>::from_slice(simd, &squares[span(at)]), centre);
        }
        centre += T::from_f64(1.0);
    }
    for at in 0..N {
        bests[at].first.store_slice(&mut first[span(at)]);
        bests[at].second.store_slice(&mut second[span(at)]);
        bests[at].place.store_slice(&mut place[span(at)]);
    }
    N * lanes
}

/// Centres in the precision of the rows.
pub(super) struct Packed<T> {
    pub(super) n_cols: usize,
    pub(super) slack: Slack,
    pub(super) level: Level,
    /// Padded with centres at infinity.
    pub(super) panels: Panels<T>,
    values: Vec<T>,
}

impl<T: Lanes> Packed<T> {
    pub(super) fn new(centres: &[f64], n_cols: usize) -> Self {
        let padded = (centres.len() / n_cols).next_multiple_of(T::LINE) * n_cols;
        let mut values = Vec::with_capacity(padded);
        values.extend(centres.iter().map(|&value| T::from_f64(value)));
        values.resize(padded, T::from_f64(f64::INFINITY));
        let panels = Panels::pack(&values, n_cols);
        values.truncate(centres.len());
        Self { n_cols, slack: Slack::of::<T>(n_cols), level: simd::level(), panels, values }
    }

    #[inline(always)]
    pub(super) fn centre(&self, label: usize) -> &[T] {
        &self.values[label * self.n_cols..][..self.n_cols]
    }

    /// Writes each row's nearest centre, and at least how much farther the next one is. Returns
    /// whether the rows are finite: one that is not has no lead.
    pub(super) fn scan(&self, rows: &[T], labels: &mut [i32], leads: &mut [f64]) -> bool {
        let n_cols = self.n_cols;
        if n_cols < WIDE && labels.len() >= 8 {
            let mut tile = scratch::zeros(RUN * CENTRES_AT_ONCE.min(self.values.len() / n_cols));
            let outputs = labels.chunks_mut(RUN).zip(leads.chunks_mut(RUN));
            for (rows, (labels, leads)) in rows.chunks(RUN * n_cols).zip(outputs) {
                let rows = Panels::pack(rows, n_cols);
                simd::dispatch!(self.level, simd => self.scan_run(simd, &rows, &mut tile, labels, leads));
            }
        } else {
            tile::sweep(Pairing::SquaredGap, rows, &self.panels, |run, tile| {
                simd::dispatch!(self.level, simd => {
                    for (row, squares) in run.zip(tile.chunks_exact(self.panels.stride())) {
                        (labels[row], leads[row]) = self.pick(simd, squares);
                    }
                })
            });
        }
        let mut finite = true;
        for (row, lead) in leads.iter_mut().enumerate().filter(|(_, l)| **l <= 0.0 || l.is_nan()) {
            let row_values = &rows[row * n_cols..][..n_cols];
            (labels[row], *lead) = (self.settle(row_values), 0.0);
            finite &= math::all_finite(row_values);
        }
        finite
    }

    #[inline(always)]
    fn scan_run<S: Simd>(
        &self,
        simd: S,
        rows: &Panels<T>,
        tile: &mut [T],
        labels: &mut [i32],
        leads: &mut [f64],
    ) {
        let (stride, lanes) = (rows.stride(), <T::Vector<S>>::LEN);
        let (mut first, mut place) = ([T::from_f64(f64::INFINITY); RUN], [T::ZERO; RUN]);
        let mut second = first;
        for (part, centres) in self.values.chunks(CENTRES_AT_ONCE * self.n_cols).enumerate() {
            let tile = &mut tile[..centres.len() / self.n_cols * stride];
            tile::fill(Pairing::SquaredGap, centres, rows, tile);
            let (start, mut lane) = (part * CENTRES_AT_ONCE, 0);
            while lane < stride {
                let known = [&mut first[lane..], &mut second[lane..], &mut place[lane..]];
                lane += match stride - lane >= 4 * lanes {
                    true => see_centres::<S, T, 4>(simd, &tile[lane..], stride, start, known),
                    false => see_centres::<S, T, 1>(simd, &tile[lane..], stride, start, known),
                };
            }
        }
        let slack = self.slack;
        for ((lead, first), second) in leads.iter_mut().zip(&first).zip(&second) {
            *lead = slack.lower(second.to_f64()) - slack.upper(first.to_f64());
        }
        for (label, place) in labels.iter_mut().zip(&place) {
            // A small whole number lands in the low bits of this sum; a cast would not vectorise.
            *label = (place.to_f64() + (1u64 << 52) as f64).to_bits() as i32;
        }
    }

    /// The nearest centre in one row of a tile, and its lead. A lead that is not above zero leaves
    /// the row to be [settled](Self::settle).
    #[inline(always)]
    pub(super) fn pick<S: Simd>(&self, simd: S, squares: &[T]) -> (i32, f64) {
        let lanes = <T::Vector<S>>::LEN;
        let mut best = Best::<T::Vector<S>>::new(simd);
        let (far, mut start) = (best.first, best.place);
        let step = <T::Vector<S>>::splat(simd, T::from_f64(lanes as f64));
        for squares in squares.chunks_exact(lanes) {
            best.see(<T::Vector<S>>::from_slice(simd, squares), start);
            start += step;
        }
        let first = best.first.reduce_min();
        let is_first = best.first.simd_eq(<T::Vector<S>>::splat(simd, first));
        let second = is_first.select(far, best.first).min(best.second).reduce_min();
        let bits = is_first.to_bitmask();
        if !bits.is_power_of_two() {
            return (0, 0.0);
        }
        let lane = bits.trailing_zeros() as usize;
        let lead = self.slack.lower(second.to_f64()) - self.slack.upper(first.to_f64());
        (best.place[lane].to_f64() as i32 + lane as i32, lead)
    }

    /// The nearest centre in double precision; of equals, the first.
    #[inline(never)]
    pub(super) fn settle(&self, row: &[T]) -> i32 {
        let mut best = (0, f64::INFINITY);
        simd::dispatch!(self.level, _ => {
            for (label, centre) in self.values.chunks_exact(self.n_cols).enumerate() {
                let square = square(row, centre);
                if square < best.1 {
                    best = (label as i32, square);
                }
            }
        });
        best.0
    }
}

#[cfg(test)]
mod tests {
    use ml_core::rand::RngExt;

    use super::*;

    #[test]
    fn every_instruction_set_finds_the_nearest_centre() {
        let mut random = ml_core::seed::stream(0, 0);
        for (n_cols, k) in [(1, 1), (3, 70), (40, 5), (33, 37)] {
            // Whole numbers make ties.
            let mut draw = |n| (0..n * n_cols).map(|_| random.random_range(0..4)).collect();
            let (rows, centres): (Vec<u8>, Vec<u8>) = (draw(150), draw(k));
            let rows: Vec<f32> = rows.into_iter().map(f32::from).collect();
            let centres: Vec<f64> = centres.into_iter().map(f64::from).collect();
            for level in simd::levels() {
                let packed = Packed { level, ..Packed::new(&centres, n_cols) };
                let (mut labels, mut leads) = ([0; 150], [0.0; 150]);
                assert!(packed.scan(&rows, &mut labels, &mut leads));
                assert!(rows.chunks(n_cols).map(|row| packed.settle(row)).eq(labels));
                for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
                    let mut rows = rows.clone();
                    rows[100 * n_cols] = bad;
                    assert!(!packed.scan(&rows, &mut labels, &mut leads));
                }
            }
        }
    }
}
