//! What transformers learn of columns. Only values that are present and have weight count.

use std::ops::Range;

use ml_core::{Features, Real, blocks, math, simd, with_values};

/// What `learn` gives for each column, on all threads if there are enough values to pay for that.
pub(super) fn each_column<T: Default + Send>(
    x: Features<'_>,
    learn: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let mut learnt = Vec::from_iter((0..x.n_cols()).map(|_| T::default()));
    blocks::share(&mut learnt, (1 << 14) / x.n_rows(), &|first, learnt| {
        (first..).zip(learnt).for_each(|(col, out)| *out = learn(col));
    });
    learnt
}

/// The values of a column, with their weights.
pub(super) fn counted(x: Features<'_>, col: usize) -> impl Iterator<Item = (f64, f64)> {
    let cells = (0..x.n_rows()).map(move |row| (x.get(row, col), x.weight(row)));
    cells.filter(|&(value, weight)| weight > 0.0 && !value.is_nan())
}

/// [`counted`], by rising value.
pub(super) fn sorted(x: Features<'_>, col: usize) -> Vec<(f64, f64)> {
    let mut cells: Vec<_> = counted(x, col).collect();
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    cells
}

/// Some quantiles of a column, unless it has no values.
pub(super) fn quantiles<const N: usize>(
    x: Features<'_>,
    col: usize,
    shares: [f64; N],
) -> [Option<f64>; N] {
    if x.weights().is_some() {
        let cells = sorted(x, col);
        return shares.map(|share| math::weighted_quantile(&cells, share));
    }
    let mut values = Vec::with_capacity(x.n_rows());
    with_values!(x, |x| values.extend((0..x.n_rows()).map(|row| x.get(row, col).to_f64())));
    values.retain(|value| !value.is_nan());
    // Without weights, only the two values around each place need to be found.
    shares.map(|share| {
        let place = share * values.len().checked_sub(1)? as f64;
        let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
        let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
        math::weighted_quantile(&[(low, 1.0), (high, 1.0)], place.fract())
    })
}

/// The smallest and the largest value of each column; of none, the two infinities crossed.
pub(super) fn extents(x: Features<'_>) -> [Vec<f64>; 2] {
    let width = x.n_cols();
    // Several short rows are read as one, which then fills whole vectors.
    let together = if x.weights().is_none() && width < 256 { 32 } else { 1 };
    let partial = |rows: Range<usize>| {
        let (x, mut ends, mut folded) = (x.rows(rows), crossed(together * width), crossed(width));
        with_values!(
            x,
            |dense| dense.with_row_major(|values| widen_by_rows(&mut ends, values, x)),
            |_| unreachable!("no transformer takes sparse input")
        );
        for (lows, highs) in ends[0].chunks(width).zip(ends[1].chunks(width)) {
            widen(&mut folded, lows, highs);
        }
        folded
    };
    blocks::reduce(x.n_rows(), ((1 << 17) / width).max(64), partial, |mut ends, [lows, highs]| {
        widen(&mut ends, &lows, &highs);
        ends
    })
}

fn crossed(width: usize) -> [Vec<f64>; 2] {
    [f64::INFINITY, f64::NEG_INFINITY].map(|end| vec![end; width])
}

fn widen_by_rows<T: Real>(ends: &mut [Vec<f64>; 2], values: &[T], x: Features<'_>) {
    simd::dispatch!(simd::level(), _ => {
        for (row, values) in values.chunks(ends[0].len()).enumerate() {
            if x.weight(row) > 0.0 {
                widen(ends, values, values);
            }
        }
    });
}

/// NaN fails both comparisons, and so changes nothing.
#[inline(always)]
fn widen<T: Real>([lows, highs]: &mut [Vec<f64>; 2], lower: &[T], higher: &[T]) {
    for ((low, high), (lower, higher)) in lows.iter_mut().zip(highs).zip(lower.iter().zip(higher)) {
        let (lower, higher) = (lower.to_f64(), higher.to_f64());
        *low = if lower < *low { lower } else { *low };
        *high = if higher > *high { higher } else { *high };
    }
}

/// The weight of each code of a categorical column, and of its missing values.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) codes: Vec<f64>,
    pub(super) missing: f64,
}

/// One for each column; `None` for numbers.
pub(super) fn tallies(x: Features<'_>) -> Vec<Option<Tally>> {
    let mut tallies = Vec::from_iter(x.categorical().iter().map(|&col| (col, Tally::default())));
    let per_thread = tallies.len().div_ceil(rayon::current_num_threads());
    let together = if x.n_stored() < 1 << 15 { tallies.len() } else { per_thread };
    blocks::share(&mut tallies, together, &|_, tallies| {
        for start in (0..x.n_rows()).step_by(256) {
            let x = x.rows(start..x.n_rows().min(start + 256));
            for (col, tally) in tallies.iter_mut() {
                with_values!(x, |values| for row in 0..values.n_rows() {
                    tally.add(values.get(row, *col).to_f64(), x.weight(row));
                });
            }
        }
    });
    let mut columns = vec![None; x.n_cols()];
    tallies.into_iter().for_each(|(col, tally)| columns[col] = Some(tally));
    columns
}

impl Tally {
    #[inline]
    fn add(&mut self, value: f64, weight: f64) {
        let code = value as u32 as usize;
        if value.is_nan() {
            self.missing += weight;
        } else if let Some(total) = self.codes.get_mut(code) {
            *total += weight;
        } else {
            self.codes.resize(code, 0.0);
            self.codes.push(weight);
        }
    }
}
